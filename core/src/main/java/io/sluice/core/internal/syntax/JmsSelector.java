package io.sluice.core.internal.syntax;

import java.util.Locale;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Rewrites a JMS selector as the filter that means the same. */
public final class JmsSelector {
    /** Quoted text, a name, or a number. The groups are the digits of those that Java writes and filters do not. */
    private static final Pattern WORD = Pattern.compile("'[^']*+'|\"[^\"]*+\""
            + "|(?:0([0-7]{1,21}+)[lL]?+|0[xX](\\p{XDigit}{1,16}+)[lL]?+)(?![.\\p{javaJavaIdentifierPart}])"
            + "|[0-9.]++[eE][-+][0-9]++|[.\\p{javaJavaIdentifierPart}]++");

    private JmsSelector() {}

    /** Throws {@link io.sluice.core.FilterSyntaxException}, with a place in the selector. */
    public static String toFilter(String selector) {
        if (selector.isBlank()) {
            return "";
        }
        String source = WORD.matcher(selector).replaceAll(word -> Matcher.quoteReplacement(inDecimal(word)));
        Names names = new Names();
        Parser parser = new Parser(source, names);
        parser.nextCondition();
        if (parser.lexer().peek().kind() != Token.Kind.END) {
            throw parser.lexer().expected("AND, OR or the end of the selector");
        }
        StringBuilder filter = new StringBuilder();
        int copied = 0;
        for (int name : names.starts) {
            filter.append(source, copied, name).append("$property.");
            copied = name;
        }
        return filter.append(source, copied, source.length()).toString();
    }

    /** Padded to its old length, so that later errors keep their columns. */
    private static String inDecimal(MatchResult word) {
        if (word.group(1) == null && word.group(2) == null) {
            return word.group();
        }
        long value =
                word.group(1) != null ? Long.parseLong(word.group(1), 8) : Long.parseUnsignedLong(word.group(2), 16);
        return String.format(Locale.ROOT, "%-" + word.group().length() + "d", value);
    }

    /** Notes where each name of a property starts. JMS lets one start with a dollar. */
    private static final class Names implements Extension {
        final SortedSet<Integer> starts = new TreeSet<>();

        @Override
        public @Nullable Expr call(Token name) {
            return null;
        }

        @Override
        public Expr path(FieldPath path, Token first) {
            if (path.root() == FieldPath.Root.BODY_THEN_HEADERS || path.root() == FieldPath.Root.VARIABLE) {
                starts.add(first.offset());
            }
            return path;
        }

        @Override
        public boolean startsClause(Token first, Token second) {
            return false;
        }
    }
}

package io.sluice.core.internal.syntax;

import io.sluice.core.FilterSyntaxException;
import io.sluice.core.internal.syntax.Token.Kind;
import io.sluice.core.internal.util.Meter;
import io.sluice.core.internal.value.Kinds;
import io.sluice.core.internal.value.Texts;
import java.util.HexFormat;

/** Cuts a filter into tokens, one ahead of the parser. */
public final class Lexer {
    /** An array, since going through a list showed in the time to load filters. */
    private static final String[] SYMBOLS = {
        "<>", "!=", "<=", ">=", "||", "=", "<", ">", "(", ")", ",", ".", "[", "]", "+", "-", "*", "/", "%"
    };

    private static final String SINGLE_QUOTES = "'‘’‚";
    private static final String DOUBLE_QUOTES = "\"“”„";

    private static final int ASCII = 0x7F;

    /** About what a name or a constant becomes in the tree. */
    private static final int BYTES_PER_OPERAND = 64;

    /** Which pairs of dashes start a comment. The others are two minus signs. */
    enum Dashes {
        BEFORE_A_SPACE,
        BETWEEN_A_VALUE_AND_A_SPACE,
        NONE,
        BEFORE_ANY_WHITESPACE
    }

    private final String source;
    private final Dashes dashes;
    private final Meter meter;
    private int at;
    private int endOfTaken;
    private Token current;
    private boolean awaitsValue = true;

    Lexer(String source, Dashes dashes, Meter meter) {
        this.dashes = dashes;
        this.meter = meter;
        this.source = source;
        this.current = scan();
    }

    public Token peek() {
        return current;
    }

    /** The token after the next. */
    public Token peekSecond() {
        int before = at;
        Token second = scan();
        at = before;
        return second;
    }

    /** The source from a token that has been taken to the end of the last one. */
    public String textFrom(Token first) {
        return source.substring(first.offset(), endOfTaken);
    }

    public Token take() {
        Token taken = current;
        endOfTaken = at;
        meter.keep(taken.kind() == Kind.SYMBOL ? 0 : BYTES_PER_OPERAND);
        awaitsValue = dashes == Dashes.BETWEEN_A_VALUE_AND_A_SPACE && !taken.mayEndValue();
        current = scan();
        return taken;
    }

    /** Takes the next token if it is the given word or sign. */
    public boolean accept(String wordOrSymbol) {
        boolean found = current.is(wordOrSymbol);
        if (found) {
            take();
        }
        return found;
    }

    public void expect(String wordOrSymbol, String where) {
        if (!accept(wordOrSymbol)) {
            throw expected("'" + wordOrSymbol + "' " + where);
        }
    }

    /** Takes a token of the given kind, which the message for any other calls {@code what}. */
    public Token expect(Kind kind, String what) {
        if (current.kind() != kind) {
            throw expected(what);
        }
        return take();
    }

    public FilterSyntaxException expected(String what) {
        return error(current, "expected " + what + ", but found " + current.describe());
    }

    public FilterSyntaxException error(Token token, String reason) {
        return new FilterSyntaxException(source, token.offset(), reason);
    }

    static boolean isWord(String text) {
        return !text.isEmpty()
                && Character.isJavaIdentifierStart(text.codePointAt(0))
                && text.codePoints().allMatch(Lexer::isWordPart);
    }

    private Token scan() {
        do {
            skipSpace();
        } while (skipComment());
        if (at == source.length()) {
            return new Token(Kind.END, "", at);
        }
        int c = source.codePointAt(at);
        if (c == '\'' || c == '"') {
            return quoted((char) c);
        }
        if (c > ASCII && (SINGLE_QUOTES.indexOf(c) >= 0 || DOUBLE_QUOTES.indexOf(c) >= 0)) {
            return typographic(SINGLE_QUOTES.indexOf(c) >= 0 ? SINGLE_QUOTES : DOUBLE_QUOTES);
        }
        if (isDigit(at) || (c == '.' && isDigit(at + 1))) {
            return number();
        }
        return Character.isJavaIdentifierStart(c) ? word() : symbol(c);
    }

    private void skipSpace() {
        for (char c = charAt(at);
                c == ' ' || ((c < ' ' || c > ASCII) && (Character.isWhitespace(c) || Character.isSpaceChar(c)));
                c = charAt(at)) {
            at++;
        }
    }

    /** Says whether there was one. */
    private boolean skipComment() {
        if (charAt(at) == '/' && charAt(at + 1) == '*') {
            skipBlockComment();
            return true;
        }
        if (charAt(at) != '-' || charAt(at + 1) != '-') {
            return false;
        }
        boolean isComment = switch (dashes) {
            case BEFORE_A_SPACE -> charAt(at + 2) == ' ';
            case BETWEEN_A_VALUE_AND_A_SPACE -> charAt(at + 2) == ' ' && !awaitsValue;
            case NONE -> false;
            case BEFORE_ANY_WHITESPACE -> at + 2 == source.length() || Character.isWhitespace(charAt(at + 2));
        };
        while (isComment && at < source.length() && charAt(at) != '\n' && charAt(at) != '\r') {
            at++;
        }
        return isComment;
    }

    /** They nest, as in SQL. */
    private void skipBlockComment() {
        int start = at;
        int open = 0;
        do {
            if (at >= source.length()) {
                throw new FilterSyntaxException(
                        source, start, "this comment is never closed; end it, and each /* inside it, with */");
            }
            int change = source.startsWith("/*", at) ? 1 : source.startsWith("*/", at) ? -1 : 0;
            open += change;
            at += change == 0 ? 1 : 2;
        } while (open > 0);
    }

    private Token word() {
        int start = at;
        while (at < source.length() && isWordPart(source.codePointAt(at))) {
            at += Character.charCount(source.codePointAt(at));
        }
        return new Token(Kind.WORD, source.substring(start, at), start);
    }

    private Token quoted(char quote) {
        int start = at;
        StringBuilder text = new StringBuilder();
        do {
            int close = source.indexOf(quote, at + 1);
            if (close < 0) {
                throw neverClosed(start, quote);
            }
            text.append(source, at == start ? at + 1 : at, close);
            at = close + 1;
        } while (charAt(at) == quote);
        return quotedToken(quote, text, start);
    }

    /** What a word processor makes of quotes. Any of the family closes it, unless it stands between letters, and two in a row are one plain quote. */
    private Token typographic(String family) {
        int start = at;
        char plain = family.charAt(0);
        StringBuilder text = new StringBuilder();
        for (at++; at < source.length(); at++) {
            boolean isApostrophe = source.charAt(at) == '’'
                    && Character.isLetter(charAt(at - 1))
                    && Character.isLetter(charAt(at + 1));
            boolean isQuote = family.indexOf(source.charAt(at)) >= 0 && !isApostrophe;
            if (isQuote && family.indexOf(charAt(++at)) < 0) {
                return quotedToken(plain, text, start);
            }
            text.append(isQuote ? plain : source.charAt(at));
        }
        throw neverClosed(start, plain);
    }

    private static Token quotedToken(char quote, StringBuilder text, int start) {
        return new Token(quote == '"' ? Kind.QUOTED_NAME : Kind.TEXT, Texts.wellFormed(text.toString()), start);
    }

    private FilterSyntaxException neverClosed(int start, char quote) {
        return new FilterSyntaxException(
                source,
                start,
                "this quote is never closed; end it with " + quote + ", and write " + quote + quote
                        + " for one inside");
    }

    private Token number() {
        int start = at;
        if (charAt(at) == '0' && (charAt(at + 1) | 0x20) == 'x' && HexFormat.isHexDigit(charAt(at + 2))) {
            return hexadecimal();
        }
        skipDigits();
        if (charAt(at) == '.') {
            at++;
            skipDigits();
        }
        int exponentDigits = charAt(at + 1) == '+' || charAt(at + 1) == '-' ? at + 2 : at + 1;
        if ((charAt(at) == 'e' || charAt(at) == 'E') && isDigit(exponentDigits)) {
            at = exponentDigits;
            skipDigits();
        }
        Token number = new Token(Kind.NUMBER, source.substring(start, at), start);
        // JMS takes its literals from Java, suffixes included.
        if ("LlFfDd".indexOf(charAt(at)) >= 0) {
            at++;
        }
        if (at < source.length() && isWordPart(source.codePointAt(at))) {
            throw error(
                    number,
                    "not a decimal number; put a name that starts with a digit in double quotes, and text in single quotes");
        }
        return number;
    }

    /** The token's text is the number in decimal. */
    private Token hexadecimal() {
        Token written = word();
        Long value = Kinds.hexadecimal(written.text());
        if (value == null) {
            throw error(written, "not a hexadecimal number from 0x0 to 0x7FFFFFFFFFFFFFFF");
        }
        return new Token(Kind.NUMBER, value.toString(), written.offset());
    }

    private Token symbol(int c) {
        if (!source.startsWith("==", at)) {
            for (String symbol : SYMBOLS) {
                if (symbol.charAt(0) == c && source.startsWith(symbol, at)) {
                    at += symbol.length();
                    return new Token(Kind.SYMBOL, symbol, at - symbol.length());
                }
            }
        }
        String reason = switch (c) {
            case '=' -> "'==' is not an operator; write =";
            case '&' -> "'&&' and '&' are not operators; write AND, or BIT_AND(a, b) for bits";
            case '|' -> "'|' is not an operator; write OR";
            case '!' -> "'!' is not an operator; write NOT";
            case ':' ->
                "':' and '::' are not operators; write CAST(x AS type), and put a name that holds ':' in double quotes";
            case ';' -> "a filter does not end with ';'; remove it";
            case '`' -> "a name is quoted with double quotes, not backticks";
            default ->
                "unexpected character '%s' (U+%04X); put a name that holds it in double quotes"
                        .formatted(Character.toString(c), c);
        };
        throw new FilterSyntaxException(source, at, reason);
    }

    private void skipDigits() {
        while (isDigit(at)) {
            at++;
        }
    }

    private boolean isDigit(int index) {
        return charAt(index) >= '0' && charAt(index) <= '9';
    }

    private char charAt(int index) {
        return index < source.length() ? source.charAt(index) : 0;
    }

    private static boolean isWordPart(int c) {
        return (c >= 'a' && c <= 'z')
                || (c >= 'A' && c <= 'Z')
                || (c > ' ' && Character.isJavaIdentifierPart(c) && !Character.isIdentifierIgnorable(c));
    }
}

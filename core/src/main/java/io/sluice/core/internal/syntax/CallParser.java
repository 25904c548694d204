package io.sluice.core.internal.syntax;

import io.sluice.core.internal.geo.PolygonReader;
import io.sluice.core.internal.syntax.Builtin.Syntax;
import io.sluice.core.internal.syntax.Expr.Literal;
import io.sluice.core.internal.syntax.Token.Kind;
import io.sluice.core.internal.util.Meter;
import io.sluice.core.internal.value.Addresses;
import io.sluice.core.internal.value.Texts;
import io.sluice.core.internal.value.Words;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Parses calls of functions. */
final class CallParser {
    static final Expr NOW = Expr.Call.of(Builtin.NOW, FieldPath.CLOCK);

    private static final int MAX_PHRASE_LENGTH = 1024;
    private static final Builtin[] BUILTINS = Builtin.values();
    private static final List<String> WITH_OWN_SYNTAX =
            List.of("ANY", "CAST", "CONTAINS_WORD", "EXTRACT", "IN_CIDR", "IN_POLYGON", "JSON", "NOW");
    private static final Map<String, Builtin> ALIASES =
            Map.of("SUBSTR", Builtin.SUBSTRING, "CEILING", Builtin.CEIL, "POW", Builtin.POWER);

    private final Lexer lexer;
    private final Parser conditions;
    private final OperandParser operands;
    private final PathParser paths;
    private final Meter meter;
    private final @Nullable Extension extension;

    /** Made late, so that other filters do not load the geometry library. */
    private @Nullable PolygonReader polygons;

    CallParser(
            Lexer lexer,
            Parser conditions,
            OperandParser operands,
            PathParser paths,
            Meter meter,
            @Nullable Extension extension) {
        this.extension = extension;
        this.lexer = lexer;
        this.conditions = conditions;
        this.operands = operands;
        this.paths = paths;
        this.meter = meter;
    }

    /** The next token is the opening parenthesis. */
    Expr call(Token name) {
        Expr inner = conditions.nested(lexer.take(), () -> inParentheses(name));
        lexer.expect(")", "to close " + name.text().toUpperCase(Locale.ROOT) + "(");
        return name.is("JSON") ? new Expr.Json(inner, paths.steps()) : inner;
    }

    private Expr inParentheses(Token name) {
        Expr own = extension == null ? null : extension.call(name);
        if (own != null) {
            return own;
        }
        return switch (name.keyword()) {
            case "ANY" -> any();
            case "CAST" -> CastParser.cast(lexer, conditions, operands);
            case "CONTAINS_WORD" -> containsWord();
            case "EXISTS" -> Expr.Call.of(Builtin.EXISTS, pathArgument("EXISTS"));
            case "EXTRACT" -> extract();
            case "IN_CIDR" -> inCidr();
            case "IN_POLYGON" -> inPolygon();
            case "JSON" -> operands.value();
            case "NOW" -> NOW;
            default -> plainCall(name);
        };
    }

    private Expr any() {
        Expr array = pathArgument("ANY");
        lexer.expect("WHERE", "after the array's name");
        return new Expr.Any(array, paths.inElement(conditions::condition));
    }

    private Expr pathArgument(String function) {
        if (lexer.peek().kind() != Kind.WORD && lexer.peek().kind() != Kind.QUOTED_NAME) {
            throw lexer.expected("a field's name after " + function + "(");
        }
        Token first = lexer.take();
        return first.is("JSON") && lexer.peek().is("(") ? call(first) : paths.path(first);
    }

    private Expr extract() {
        Builtin part = builtin(lexer.peek(), Syntax.EXTRACT);
        if (part == null) {
            throw lexer.expected("YEAR, MONTH, DAY, ISODOW, HOUR, MINUTE or SECOND");
        }
        lexer.take();
        lexer.expect("FROM", "after " + part);
        return Expr.Call.of(part, operands.asLocalTime(operands.value()));
    }

    private Expr inCidr() {
        Expr address = operands.value();
        lexer.expect(",", "and a network after the address");
        List<String> networks = new ArrayList<>();
        List<String> prefixes = new ArrayList<>();
        do {
            Token network = lexer.expect(Kind.TEXT, "a network in single quotes");
            String bits = Addresses.networkBits(network.text());
            if (bits == null) {
                throw lexer.error(network, "not a network; write one like '10.0.0.0/8' or '2001:db8::/32'");
            }
            meter.keep(bits.length());
            networks.add(network.text());
            prefixes.add(bits);
        } while (lexer.accept(","));
        return new Expr.InCidr(address, List.copyOf(networks), List.copyOf(prefixes));
    }

    private Expr containsWord() {
        Expr text = operands.value();
        lexer.expect(",", "and the words after the text");
        Token phrase = lexer.expect(Kind.TEXT, "words in single quotes");
        if (phrase.text().length() > MAX_PHRASE_LENGTH) {
            throw lexer.error(phrase, "the words are longer than the limit of " + MAX_PHRASE_LENGTH + " characters");
        }
        String words = Words.of(phrase.text());
        if (words.isEmpty()) {
            throw lexer.error(phrase, "this has no letter or digit, and so no word; use LIKE to find other characters");
        }
        return new Expr.ContainsWord(
                text.equals(FieldPath.WHOLE_BODY) ? FieldPath.STRINGS : text, phrase.text(), words);
    }

    private Expr inPolygon() {
        Expr latitude = operands.value();
        lexer.expect(",", "and the longitude after the latitude");
        Expr longitude = operands.value();
        lexer.expect(",", "and a polygon after the longitude");
        Token polygon = lexer.expect(Kind.TEXT, "WKT or GeoJSON in single quotes");
        polygons = polygons == null ? new PolygonReader(meter) : polygons;
        try {
            return new Expr.InPolygon(latitude, longitude, polygons.read(polygon.text()));
        } catch (IllegalArgumentException e) {
            throw lexer.error(polygon, String.valueOf(e.getMessage()));
        }
    }

    private Expr plainCall(Token name) {
        Builtin function = ALIASES.getOrDefault(name.keyword(), builtin(name, Syntax.CALL));
        if (function == null) {
            throw lexer.error(name, "unknown function " + name.describe() + "; " + suggestFunction(name));
        }
        List<Expr> arguments = new ArrayList<>();
        do {
            Token start = lexer.peek();
            arguments.add(conditions.expression());
            if (function == Builtin.TIMESTAMP && arguments.get(0) instanceof Literal && start.kind() == Kind.TEXT) {
                arguments.set(0, Literals.instant(lexer, start));
            }
        } while (lexer.accept(",")
                || (function == Builtin.SUBSTRING && lexer.accept(arguments.size() == 1 ? "FROM" : "FOR")));
        if (arguments.size() < function.minArguments || arguments.size() > function.maxArguments) {
            throw lexer.error(
                    name,
                    function + " takes " + function.minArguments
                            + (function.maxArguments > function.minArguments ? " or " + function.maxArguments : "")
                            + (function.maxArguments == 1 ? " argument" : " arguments") + ", not " + arguments.size());
        }
        return new Expr.Call(function, List.copyOf(arguments));
    }

    private static @Nullable Builtin builtin(Token name, Syntax syntax) {
        for (Builtin function : BUILTINS) {
            if (function.syntax == syntax && name.is(function.name())) {
                return function;
            }
        }
        return null;
    }

    private static String suggestFunction(Token name) {
        if (builtin(name, Syntax.EXTRACT) != null) {
            return "write EXTRACT(" + name.keyword() + " FROM ...)";
        }
        List<String> names = Stream.concat(
                        Arrays.stream(BUILTINS)
                                .filter(function -> function.syntax == Syntax.CALL)
                                .map(Builtin::name),
                        WITH_OWN_SYNTAX.stream())
                .sorted()
                .toList();
        String closest = Texts.closest(name.text(), names);
        return closest != null ? "did you mean " + closest + "?" : "there are " + String.join(", ", names);
    }
}

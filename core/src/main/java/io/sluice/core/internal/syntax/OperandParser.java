package io.sluice.core.internal.syntax;

import io.sluice.core.internal.syntax.Expr.Literal;
import io.sluice.core.internal.syntax.Token.Kind;
import io.sluice.core.internal.util.Meter;
import io.sluice.core.internal.value.Value;
import io.sluice.core.internal.value.Value.Num;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Parses what stands on either side of a comparison: literals, arithmetic and CASE, and through their own parsers, paths and calls. */
final class OperandParser {
    /** From the loosest binding to the tightest. */
    private static final List<List<Operator>> PRECEDENCE = List.of(
            List.of(Operator.CONCAT),
            List.of(Operator.ADD, Operator.SUBTRACT),
            List.of(Operator.MULTIPLY, Operator.DIVIDE, Operator.REMAINDER));

    private static final Map<String, Operator> OPERATORS =
            Stream.of(Operator.values()).collect(Collectors.toMap(Operator::symbol, operator -> operator));
    /** Before one of these, {@code case} is a field's name. */
    private static final List<String> WORDS_AFTER_A_VALUE = List.of(
            "AND", "OR", "NOT", "IS", "IN", "BETWEEN", "LIKE", "ILIKE", "REGEXP", "THEN", "ELSE", "END", "AS", "AT",
            "FROM", "FOR");

    private static final Literal ZERO = new Literal(Num.of(0));

    private final Lexer lexer;
    private final Parser conditions;
    private final PathParser paths;
    private final CallParser calls;

    /** The AT of the latest AT TIME ZONE, until {@link #asLocalTime} accepts it. */
    private @Nullable Token strayZone;

    OperandParser(Lexer lexer, Parser conditions, Meter meter, @Nullable Extension extension) {
        this.lexer = lexer;
        this.conditions = conditions;
        this.paths = new PathParser(lexer, extension);
        this.calls = new CallParser(lexer, conditions, this, paths, meter, extension);
    }

    Expr value() {
        Token start = lexer.peek();
        Expr value = chain(0, signed());
        if (Literals.isInterval(value)) {
            throw lexer.error(start, "an INTERVAL is only added to an instant or taken from one");
        }
        return value;
    }

    /** Lets an operand that was just parsed be an AT TIME ZONE, for a function that reads a clock or a calendar. */
    Expr asLocalTime(Expr operand) {
        if (operand instanceof Expr.Call call && call.function() == Builtin.AT_TIME_ZONE) {
            strayZone = null;
        }
        return operand;
    }

    /** A local time is held as a shifted instant, so any other use of it would be wrong by the zone's offset. */
    void refuseStrayZone() {
        if (strayZone != null) {
            throw lexer.error(
                    strayZone,
                    "AT TIME ZONE stands only directly inside EXTRACT or CAST(... AS DATE); instants compare without it, "
                            + "and a constant takes its zone in the text, as in TIMESTAMP '2026-07-01 10:00 Europe/Oslo'");
        }
    }

    /** Goes on from an operand that has been parsed, for as long as operators of this level or a tighter one follow. */
    private Expr chain(int level, Expr operand) {
        if (level == PRECEDENCE.size() || operator() == null) {
            return operand;
        }
        Expr first = chain(level + 1, operand);
        Operator operator = operatorAt(level);
        if (operator == null) {
            return first;
        }
        List<Expr> operands = new ArrayList<>(List.of(first));
        List<Operator> operators = new ArrayList<>();
        for (; operator != null; operator = operatorAt(level)) {
            lexer.take();
            operators.add(operator);
            operands.add(chain(level + 1, signed()));
        }
        return new Expr.Arithmetic(List.copyOf(operands), List.copyOf(operators));
    }

    private @Nullable Operator operatorAt(int level) {
        Operator operator = operator();
        return operator != null && PRECEDENCE.get(level).contains(operator) ? operator : null;
    }

    private @Nullable Operator operator() {
        return lexer.peek().kind() == Kind.SYMBOL ? OPERATORS.get(lexer.peek().text()) : null;
    }

    private Expr signed() {
        if (!lexer.peek().is("-") && !lexer.peek().is("+")) {
            return inZone(primary());
        }
        Token sign = lexer.take();
        // The sign belongs to the literal, or the smallest long could not be written.
        if (lexer.peek().kind() == Kind.NUMBER) {
            return Literals.number(lexer, lexer.take(), sign.text());
        }
        return new Expr.Arithmetic(
                List.of(ZERO, conditions.nested(sign, this::signed)),
                List.of(sign.is("-") ? Operator.SUBTRACT : Operator.ADD));
    }

    private Expr inZone(Expr instant) {
        if (!lexer.peek().is("AT") || conditions.isAtClause()) {
            return instant;
        }
        Token at = lexer.take();
        if (Literals.isInterval(instant)) {
            throw lexer.error(at, "an INTERVAL has no zone; put the whole sum in parentheses");
        }
        refuseStrayZone();
        strayZone = at;
        lexer.expect("TIME", "after AT");
        lexer.expect("ZONE", "after AT TIME");
        return Expr.Call.of(
                Builtin.AT_TIME_ZONE,
                instant,
                Literals.zone(lexer, lexer.expect(Kind.TEXT, "a zone in single quotes")));
    }

    private Expr primary() {
        Token token = lexer.peek();
        if (token.kind() == Kind.END || (token.kind() == Kind.SYMBOL && !token.is("("))) {
            throw lexer.expected("a name or a value");
        }
        lexer.take();
        return switch (token.kind()) {
            case NUMBER -> Literals.number(lexer, token, "");
            case TEXT -> new Literal(new Value.Text(token.text()));
            case WORD -> word(token);
            case QUOTED_NAME -> paths.path(token);
            default -> {
                Expr inner = conditions.nested(token, conditions::expression);
                lexer.expect(")", "to close the '('");
                yield inner;
            }
        };
    }

    private Expr word(Token word) {
        if (word.is("TRUE") || word.is("FALSE") || word.is("NULL")) {
            return new Literal(word.is("NULL") ? Value.NULL : new Value.Bool(word.is("TRUE")));
        }
        if (lexer.peek().kind() == Kind.TEXT) {
            if (word.is("DATE") || word.is("TIMESTAMP")) {
                return Literals.instant(lexer, lexer.take());
            }
            if (word.is("INTERVAL")) {
                return Literals.interval(lexer, lexer.take());
            }
        }
        if (word.is("CASE") && startsValue(lexer.peek())) {
            return conditions.nested(word, this::cases);
        }
        if (lexer.peek().is("(") && !Token.isReserved(word.text())) {
            return calls.call(word);
        }
        boolean hasSteps = lexer.peek().is(".") || lexer.peek().is("[");
        Expr path = paths.path(word);
        if (!hasSteps && namesClock(word) && path instanceof FieldPath field) {
            return new Expr.FieldOrClock(
                    field, word.is("CURRENT_DATE") ? Expr.Call.of(Builtin.AS_DATE, CallParser.NOW) : CallParser.NOW);
        }
        return path;
    }

    /** Whether the word, without quotes or further steps, can mean something other than the field of that name. */
    static boolean mayBeNoField(Token word) {
        return namesClock(word) || word.is("CASE");
    }

    private static boolean namesClock(Token word) {
        return word.is("CURRENT_TIMESTAMP") || word.is("CURRENT_DATE");
    }

    private static boolean startsValue(Token token) {
        return switch (token.kind()) {
            case WORD -> WORDS_AFTER_A_VALUE.stream().noneMatch(token::is);
            case SYMBOL -> token.is("(");
            default -> token.kind() != Kind.END;
        };
    }

    private Expr cases() {
        Expr subject = lexer.peek().is("WHEN") ? null : conditions.expression();
        List<Expr> whens = new ArrayList<>();
        List<Expr> results = new ArrayList<>();
        lexer.expect("WHEN", "in the CASE");
        do {
            whens.add(subject == null ? conditions.condition() : conditions.expression());
            lexer.expect("THEN", "after the WHEN");
            results.add(conditions.expression());
        } while (lexer.accept("WHEN"));
        Expr otherwise = lexer.accept("ELSE") ? conditions.expression() : new Literal(Value.NULL);
        lexer.expect("END", "to close the CASE");
        return new Expr.Case(subject, List.copyOf(whens), List.copyOf(results), otherwise);
    }
}

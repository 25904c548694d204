package io.sluice.core.internal.syntax;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.core.FilterSyntaxException;
import io.sluice.core.internal.syntax.Expr.Literal;
import io.sluice.core.internal.syntax.Token.Kind;
import io.sluice.core.internal.util.Meter;
import io.sluice.core.internal.value.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Parses conditions by recursive descent, and leaves the values between the operators to {@link OperandParser}. */
public final class Parser {
    public static final int MAX_BYTES = 1 << 20;
    public static final int MAX_DEPTH = 100;

    private static final String USE_OR = "|| joins text, so write OR between two conditions";
    private static final Relation[] RELATIONS = Relation.values();

    private final Lexer lexer;
    private final OperandParser operands;
    private final PatternParser patterns;
    private final @Nullable Extension extension;
    private int depth;

    /** For a language that has expressions among its own words, which it takes from the {@link #lexer}. */
    public Parser(String source, Extension extension) {
        this(source, Lexer.Dashes.BEFORE_ANY_WHITESPACE, new Meter(), extension);
    }

    private Parser(String source, Lexer.Dashes dashes, Meter meter, @Nullable Extension extension) {
        this.extension = extension;

        this.lexer = new Lexer(source, dashes, meter);
        this.operands = new OperandParser(lexer, this, meter, extension);
        this.patterns = new PatternParser(lexer, meter);
    }

    /** Returns the filter's condition, or throws {@link FilterSyntaxException}. */
    public static Expr parse(String filter) {
        return parse(filter, new Meter());
    }

    /** Charges the meter for the tree's memory as it grows. */
    public static Expr parse(String filter, Meter meter) {
        if (filter.length() > MAX_BYTES
                || (filter.length() > MAX_BYTES / 3 && filter.getBytes(UTF_8).length > MAX_BYTES)) {
            throw new FilterSyntaxException(
                    filter, 0, "the filter is longer than the limit of " + MAX_BYTES + " bytes; split it into several");
        }
        try {
            return new Parser(filter, Lexer.Dashes.BEFORE_A_SPACE, meter, null).filter();
        } catch (FilterSyntaxException e) {
            if (!filter.contains("--")) {
                throw e;
            }
            return parseWithOtherDashes(filter, meter).orElseThrow(() -> e);
        }
    }

    /** {@code t > -- 5} is valid only as arithmetic, and a line with nothing but two dashes mostly only as a comment. */
    private static Optional<Expr> parseWithOtherDashes(String filter, Meter meter) {
        for (Lexer.Dashes dashes : List.of(
                Lexer.Dashes.BETWEEN_A_VALUE_AND_A_SPACE, Lexer.Dashes.NONE, Lexer.Dashes.BEFORE_ANY_WHITESPACE)) {
            try {
                return Optional.of(new Parser(filter, dashes, meter, null).filter());
            } catch (FilterSyntaxException e) {
                // The first reading's error is the one to report.
            }
        }
        return Optional.empty();
    }

    private Expr filter() {
        Token first = lexer.peek();
        if (first.kind() == Kind.END) {
            return new Expr.And(List.of());
        }
        Expr expr = expression();
        if (lexer.peek().is(")")) {
            throw lexer.error(lexer.peek(), "this ')' closes nothing; remove it, or add the '('");
        }
        if (lexer.peek().kind() != Kind.END && expr instanceof FieldPath && (first.is("WHERE") || first.is("SELECT"))) {
            throw lexer.error(first, "a filter is only the condition; leave out everything up to and including WHERE");
        }
        if (lexer.peek().kind() != Kind.END) {
            throw lexer.expected(
                    expr instanceof FieldPath
                            ? "an operator (a name with spaces goes in double quotes)"
                            : "AND, OR or the end of the filter");
        }
        operands.refuseStrayZone();
        return asCondition(expr, first);
    }

    public Lexer lexer() {
        return lexer;
    }

    /** Parses a value or a condition, and stops at the first token that cannot go on with it. */
    public Expr nextExpression() {
        Expr expr = expression();
        operands.refuseStrayZone();
        return expr;
    }

    /** As {@link #nextExpression}, for a condition. */
    public Expr nextCondition() {
        Token first = lexer.peek();
        return asCondition(nextExpression(), first);
    }

    /** For when the next token is AT or NOT. */
    boolean isAtClause() {
        return extension != null && extension.startsClause(lexer.peek(), lexer.peekSecond());
    }

    /** A condition or a value: in parentheses it can be either. */
    Expr expression() {
        return junction("OR", () -> junction("AND", this::negation, Expr.And::new), Expr.Or::new);
    }

    Expr condition() {
        Token first = lexer.peek();
        return asCondition(expression(), first);
    }

    /** Parses one level further down. */
    <T> T nested(Token opening, Supplier<T> part) {
        if (++depth > MAX_DEPTH) {
            throw lexer.error(
                    opening,
                    "the filter nests deeper than the limit of " + MAX_DEPTH
                            + " levels; a chain of AND or OR needs no parentheses");
        }
        T parsed = part.get();
        depth--;
        return parsed;
    }

    private Expr junction(String word, Supplier<Expr> part, Function<List<Expr>, Expr> join) {
        Token start = lexer.peek();
        Expr first = part.get();
        if (!lexer.peek().is(word)) {
            return first;
        }
        List<Expr> parts = new ArrayList<>();
        parts.add(asCondition(first, start));
        while (lexer.accept(word)) {
            start = lexer.peek();
            parts.add(asCondition(part.get(), start));
        }
        return join.apply(List.copyOf(parts));
    }

    private Expr negation() {
        if (!lexer.peek().is("NOT")) {
            return predicate();
        }
        Token not = lexer.take();
        Token start = lexer.peek();
        return new Expr.Not(asCondition(nested(not, this::negation), start));
    }

    /** As in SQL, IS binds less tightly than a comparison. */
    private Expr predicate() {
        Expr subject = comparisonOrValue();
        return lexer.accept("IS") ? isTest(subject) : subject;
    }

    private Expr isTest(Expr subject) {
        boolean negated = lexer.accept("NOT");
        if (lexer.accept("NULL") || lexer.accept("UNKNOWN")) {
            return new Expr.IsNull(subject, negated);
        }
        if (lexer.peek().is("TRUE") || lexer.peek().is("FALSE")) {
            return new Expr.IsTruth(subject, lexer.take().is("TRUE"), negated);
        }
        if (!lexer.accept("DISTINCT")) {
            throw lexer.expected("NULL, TRUE, FALSE or DISTINCT FROM after IS (compare other values with =)");
        }
        lexer.expect("FROM", "after DISTINCT");
        return new Expr.IsDistinct(subject, operands.value(), negated);
    }

    private Expr comparisonOrValue() {
        Token start = lexer.peek();
        Expr subject = operands.value();
        Token operator = lexer.peek();
        for (Relation relation : RELATIONS) {
            if (operator.is(relation.symbol()) || (relation == Relation.UNEQUAL && operator.is("!="))) {
                lexer.take();
                return comparison(subject, operator, relation);
            }
        }
        if (operator.is("NOT") && isAtClause()) {
            return subject;
        }
        boolean negated = lexer.accept("NOT");
        operator = lexer.peek();
        if (lexer.accept("BETWEEN")) {
            Expr low = comparable(operands.value(), operator, true);
            lexer.expect("AND", "between the two bounds");
            return new Expr.Between(
                    comparable(subject, operator, true), low, comparable(operands.value(), operator, true), negated);
        }
        if (lexer.accept("IN")) {
            return new Expr.In(comparable(subject, operator, false), list(), negated);
        }
        if (lexer.accept("LIKE") || lexer.accept("ILIKE") || lexer.accept("REGEXP")) {
            return patterns.test(comparable(subject, start, false), operator, negated);
        }
        if (negated) {
            throw lexer.expected("BETWEEN, IN, LIKE, ILIKE or REGEXP after NOT"
                    + (operator.is("NULL") ? " (write IS NOT NULL)" : ""));
        }
        return subject;
    }

    private Expr comparison(Expr left, Token operator, Relation relation) {
        Expr right = operands.value();
        if (isNull(left) || isNull(right)) {
            throw lexer.error(
                    operator,
                    operator.describe() + " with NULL is never true; write "
                            + (relation == Relation.UNEQUAL ? "IS NOT NULL" : "IS NULL"));
        }
        for (Relation chained : RELATIONS) {
            if (lexer.peek().is(chained.symbol())) {
                throw lexer.error(
                        lexer.peek(),
                        "comparisons do not chain; "
                                + (joinsText(right) ? USE_OR : "join them with AND, or write BETWEEN"));
            }
        }
        return new Expr.Compare(
                comparable(left, operator, relation.needsOrder()),
                relation,
                comparable(right, operator, relation.needsOrder()));
    }

    private List<Expr> list() {
        Token open = lexer.peek();
        if (!lexer.accept("(")) {
            if (open.kind() != Kind.WORD && open.kind() != Kind.QUOTED_NAME) {
                throw lexer.expected("a list in parentheses, or an array's name, after IN");
            }
            return List.of(comparable(operands.value(), open, false));
        }
        if (lexer.peek().is(")")) {
            throw lexer.error(open, "the list is empty, so nothing is in it; give at least one value");
        }
        List<Expr> items = new ArrayList<>();
        do {
            Token start = lexer.peek();
            items.add(comparable(operands.value(), start, false));
        } while (lexer.accept(","));
        lexer.expect(")", "or ',' in the list");
        return List.copyOf(items);
    }

    private Expr comparable(Expr operand, Token place, boolean needsOrder) {
        if (isNull(operand)) {
            throw lexer.error(place, "nothing compares with NULL; write IS NULL");
        }
        if (needsOrder && operand instanceof Literal literal && literal.value() instanceof Value.Bool) {
            throw lexer.error(place, "TRUE and FALSE have no order; write = or <>");
        }
        return operand;
    }

    private Expr asCondition(Expr expr, Token start) {
        if (expr instanceof Expr.Logical) {
            return expr;
        }
        if (mayBeBoolean(expr)) {
            return new Expr.Holds(expr);
        }
        throw lexer.error(
                start, "this is a value, not a condition; " + (joinsText(expr) ? USE_OR : "compare it with something"));
    }

    private static boolean mayBeBoolean(Expr expr) {
        if (expr instanceof Expr.Call call) {
            return call.function().gives() == Builtin.Type.BOOLEAN
                    || call.function().gives() == Builtin.Type.ANY;
        }
        return expr instanceof Literal literal
                ? literal.value() instanceof Value.Bool
                : !(expr instanceof Expr.Arithmetic);
    }

    private static boolean joinsText(Expr expr) {
        return expr instanceof Expr.Arithmetic chain && chain.operators().contains(Operator.CONCAT);
    }

    private static boolean isNull(Expr expr) {
        return expr instanceof Literal literal && literal.value() == Value.NULL;
    }
}

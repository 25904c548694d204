package io.sluice.rules.internal.syntax;

import io.sluice.core.internal.syntax.Builtin;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.Extension;
import io.sluice.core.internal.syntax.FieldPath;
import io.sluice.core.internal.syntax.Lexer;
import io.sluice.core.internal.syntax.Parser;
import io.sluice.core.internal.syntax.Token;
import io.sluice.core.internal.value.Texts;
import io.sluice.core.internal.value.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Gives the names and the aggregates in a statement's expressions their meaning, which depends on the part that they are in. */
final class Names implements Extension {
    private static final int MAX_AGGREGATES = 256;

    /** Each use of a column's name repeats that column's expression. */
    private static final int MAX_USES_OF_COLUMNS = 256;

    enum Part {
        SELECT,
        WHERE,
        TIME_BY,
        GROUP_BY,
        ON_CHANGE_OF,
        FOLLOWED_BY,
        HAVING,
        INTO;

        /** Whether it is evaluated for a row, and not for an event. */
        boolean isOutput() {
            return this == SELECT || this == HAVING || this == INTO;
        }

        @Override
        public String toString() {
            return name().replace('_', ' ');
        }
    }

    final Parser parser;
    final List<Aggregate> aggregates = new ArrayList<>();

    /** Where each variable was first used, by its name. */
    final Map<String, Token> variables = new HashMap<>();

    /** Where an output first used each path, outside an aggregate. */
    final Map<FieldPath, Token> outputPaths = new HashMap<>();

    /** The columns that were named with AS. */
    final Map<String, Expr> aliases = new HashMap<>();

    Part part = Part.SELECT;

    @Nullable
    Token firstAggregate;

    private boolean isInAggregate;
    private int usesOfColumns;

    Names(String source) {
        this.parser = new Parser(source, this);
    }

    @Override
    public @Nullable Expr call(Token name) {
        Aggregate.Kind kind = kindOf(name);
        if (kind == null) {
            return null;
        }
        Lexer lexer = parser.lexer();
        if (isInAggregate) {
            throw lexer.error(name, "an aggregate cannot hold another; let one rule feed a second");
        } else if (!part.isOutput()) {
            throw lexer.error(
                    name,
                    part + " looks at one event, so it has no aggregates; test " + name.keyword()
                            + " in HAVING, after the window");
        }
        isInAggregate = true;
        Aggregate aggregate = arguments(kind, lexer);
        isInAggregate = false;
        if (!aggregates.contains(aggregate)) {
            aggregates.add(aggregate);
        }
        if (aggregates.size() > MAX_AGGREGATES) {
            throw lexer.error(name, "the statement has more than the limit of " + MAX_AGGREGATES + " aggregates");
        }
        firstAggregate = firstAggregate == null ? name : firstAggregate;
        return Variables.aggregate(aggregates.indexOf(aggregate));
    }

    @Override
    public Expr path(FieldPath path, Token first) {
        Token next = parser.lexer().peek();
        if (path.steps().size() == 1 && startsPart(first, next)) {
            throw parser.lexer().error(first, "a name or a value is missing before " + first.keyword());
        }
        if (part.isOutput() && !isInAggregate) {
            outputPaths.putIfAbsent(path, first);
        }
        return path.root() == FieldPath.Root.VARIABLE ? variable(path, first) : columnOrField(path, first);
    }

    @Override
    public boolean startsClause(Token first, Token second) {
        return first.is("AT") ? second.is("MOST") : second.is("FOLLOWED");
    }

    private Aggregate arguments(Aggregate.Kind kind, Lexer lexer) {
        if (kind == Aggregate.Kind.COUNT && lexer.accept("*")) {
            return new Aggregate(kind, new Expr.Literal(Value.TRUE));
        }
        boolean isDistinct = lexer.peek().is("DISTINCT") && !lexer.peekSecond().is(")");
        if (isDistinct && kind != Aggregate.Kind.COUNT) {
            throw lexer.error(lexer.peek(), "only COUNT takes DISTINCT");
        } else if (isDistinct) {
            lexer.take();
        }
        Expr argument = parser.nextExpression();
        if (lexer.peek().is(",")) {
            throw lexer.error(
                    lexer.peek(), kind + " takes one argument; LEAST and GREATEST compare the values of one event");
        }
        return new Aggregate(isDistinct ? Aggregate.Kind.COUNT_DISTINCT : kind, argument);
    }

    private Expr variable(FieldPath path, Token first) {
        Lexer lexer = parser.lexer();
        variables.putIfAbsent(first.text(), first);
        if (path.equals(Variables.MATCH)) {
            return path;
        }
        if (path.equals(Variables.WINDOW_START) || path.equals(Variables.WINDOW_END)) {
            if (!part.isOutput() || isInAggregate) {
                throw lexer.error(
                        first,
                        "$window belongs to a row, so it stands in SELECT, HAVING or INTO, outside aggregates; a window groups by itself");
            }
            return path;
        }
        if (!path.steps().get(0).equals(Variables.FIRST)) {
            throw lexer.error(
                    first,
                    "unknown name '" + Texts.abbreviate(lexer.textFrom(first), 40)
                            + "'; there are $body, $header, $topic, $it, $match, $first.x, $window.start and $window.end");
        }
        if (!part.isOutput() && part != Part.FOLLOWED_BY) {
            throw lexer.error(
                    first, "$first stands in FOLLOWED BY, SELECT or INTO; in " + part + " the names need no prefix");
        }
        return ofFirstEvent(path, first);
    }

    private Expr ofFirstEvent(FieldPath path, Token first) {
        FieldPath inEvent = path.steps().size() > 1 && path.steps().get(1) instanceof FieldPath.Name
                ? Variables.inFirstEvent(path)
                : null;
        if (inEvent == null
                || (inEvent.root() == FieldPath.Root.HEADERS
                        && (inEvent.steps().isEmpty() || !(inEvent.steps().get(0) instanceof FieldPath.Name)))) {
            throw parser.lexer().error(first, "$first needs a field, as in $first.price or $first.$body");
        }
        return inEvent.root() == FieldPath.Root.TOPIC
                        && inEvent.steps().size() == 1
                        && inEvent.steps().get(0) instanceof FieldPath.Index level
                ? Expr.Call.of(Builtin.TOPIC_LEVEL, path.prefix(2), new Expr.Literal(Value.Num.of(level.index())))
                : path;
    }

    /** A column that is made from a field of its own name, as in {@code LOWER(user) AS user}, does not hide that field. */
    private Expr columnOrField(FieldPath path, Token first) {
        boolean mayBeColumn = (part == Part.GROUP_BY || part == Part.HAVING || part == Part.INTO)
                && !isInAggregate
                && path.root() == FieldPath.Root.BODY_THEN_HEADERS
                && path.steps().size() == 1;
        Expr column = mayBeColumn ? aliases.get(first.text()) : null;
        if (column == null || mentions(column, path)) {
            return path;
        }
        if (++usesOfColumns > MAX_USES_OF_COLUMNS) {
            throw parser.lexer()
                    .error(first, "columns are used by name more than the limit of " + MAX_USES_OF_COLUMNS + " times");
        }
        return column;
    }

    private static boolean mentions(Expr expr, FieldPath path) {
        return expr.equals(path) || expr.children().stream().anyMatch(child -> mentions(child, path));
    }

    /** None of these words is reserved, so they are told from fields by what follows them. */
    private static boolean startsPart(Token word, Token next) {
        return ((word.is("FROM") || word.is("INTO")) && next.kind() == Token.Kind.TEXT)
                || ((word.is("GROUP") || word.is("TIME") || word.is("FOLLOWED")) && next.is("BY"));
    }

    private static Aggregate.@Nullable Kind kindOf(Token name) {
        for (Aggregate.Kind kind : Aggregate.Kind.values()) {
            if (kind != Aggregate.Kind.COUNT_DISTINCT && name.is(kind.name())) {
                return kind;
            }
        }
        return null;
    }
}

package io.sluice.rules.internal.syntax;

import static java.util.Objects.requireNonNullElse;

import io.sluice.core.FilterSyntaxException;
import io.sluice.core.internal.explain.Lint;
import io.sluice.core.internal.syntax.Builtin;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.Printer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A statement that has been parsed and checked.
 *
 * @param columns empty for {@code SELECT *}
 * @param clauseAt where the clause or, without one, the first aggregate starts in the text
 */
public record Statement(
        String text,
        List<Column> columns,
        Source source,
        @Nullable Expr time,
        long latenessMicros,
        List<Expr> keys,
        Clause clause,
        int clauseAt,
        List<Aggregate> aggregates,
        @Nullable Expr having,
        @Nullable Expr into) {
    static final Expr ALWAYS = new Expr.And(List.of());

    public record Column(String name, Expr value) {}

    /** FROM, USING SET and WHERE. {@code whereText} is empty without a WHERE. */
    public record Source(String topicPattern, @Nullable String set, Expr where, String whereText) {}

    /** What an event must pass to be a follower, as far as that does not depend on the earlier event. Null without a sequence. */
    public @Nullable Expr mayFollow() {
        return clause instanceof Clause.Sequence sequence
                ? new Expr.And(conjuncts(sequence.follower())
                        .filter(part -> !Variables.occurIn(part))
                        .toList())
                : null;
    }

    /** A filter for the index, which every event passes that the rule takes. Empty for all events, and with a set. */
    public String filter() {
        Expr follower = mayFollow();
        if (source.set() != null || source.whereText().isEmpty() || ALWAYS.equals(follower)) {
            return "";
        }
        return follower == null
                ? source.whereText()
                : "(" + source.whereText() + ") OR (" + Printer.print(follower) + ")";
    }

    /** The expressions that are evaluated when a row is made. */
    public List<Expr> outputs() {
        return Stream.concat(
                        columns.stream().map(Column::value),
                        Stream.of(having, into).filter(Objects::nonNull))
                .toList();
    }

    /** What is asked of each event, in a form that shows which kinds of values are expected. For warnings of fields that no event has. */
    public List<Expr> expectations() {
        List<Expr> all = new ArrayList<>(keys);
        all.add(source.where());
        if (time != null) {
            all.add(time);
        }
        for (Aggregate aggregate : aggregates) {
            boolean takesNumbers = switch (aggregate.kind()) {
                case SUM, AVG, STDDEV -> true;
                default -> false;
            };
            all.add(takesNumbers ? Expr.Call.of(Builtin.ABS, aggregate.argument()) : aggregate.argument());
        }
        if (clause instanceof Clause.OnChange change) {
            all.addAll(change.watched());
        }
        Stream.concat(
                        outputs().stream(),
                        clause instanceof Clause.Sequence sequence ? Stream.of(sequence.follower()) : Stream.of())
                .forEach(expr ->
                        expr.forEachPath(path -> all.add(requireNonNullElse(Variables.inFirstEvent(path), path))));
        return all;
    }

    /** Warnings of a FROM or a WHERE that cannot do what its author meant. */
    public List<String> warnings() {
        List<String> warnings = new ArrayList<>();
        if (source.topicPattern().contains("*")) {
            warnings.add("in FROM, * is only a character; + stands for one level, and # for the rest");
        }
        if (!Variables.occurIn(source.where())) {
            warnings.addAll(Lint.messages(source.whereText(), source.where()));
        }
        return warnings;
    }

    /** Whether it takes the rows of rules. On all topics it does not, or any two such rules would feed each other without end. */
    public boolean takesRows() {
        return !source.topicPattern().equals("#");
    }

    /** Throws {@link FilterSyntaxException} if it gives rows only at the end of the input. */
    public void checkEndless() {
        if (clause instanceof Clause.Total) {
            throw new FilterSyntaxException(
                    text,
                    clauseAt,
                    "a live rule's input never ends, so its aggregates need a window; add one like WINDOW TUMBLING 1 MINUTE");
        }
    }

    /** Throws {@link FilterSyntaxException} if it needs to know when its events were received. */
    public void checkOwnTime() {
        if (time == null && clause.needsTime()) {
            throw new FilterSyntaxException(
                    text,
                    clauseAt,
                    "this needs each record's time, and a file does not say when they came; add TIME BY and a field, after WHERE and before GROUP BY");
        }
    }

    private static Stream<Expr> conjuncts(Expr condition) {
        return condition instanceof Expr.And all
                ? all.children().stream().flatMap(Statement::conjuncts)
                : Stream.of(condition);
    }
}

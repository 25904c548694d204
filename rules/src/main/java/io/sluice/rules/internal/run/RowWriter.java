package io.sluice.rules.internal.run;

import static java.util.Objects.requireNonNull;

import io.sluice.core.internal.eval.Budget;
import io.sluice.core.internal.eval.Evaluator;
import io.sluice.core.internal.eval.OverLimitException;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.FieldPath;
import io.sluice.core.internal.value.Casts;
import io.sluice.core.internal.value.Value;
import io.sluice.rules.RejectedEventException;
import io.sluice.rules.internal.state.Totals;
import io.sluice.rules.internal.state.Values;
import io.sluice.rules.internal.syntax.Statement;
import io.sluice.rules.internal.syntax.Variables;
import org.jspecify.annotations.Nullable;

/** Evaluates HAVING, SELECT and INTO on what an operator has kept, and gives the rows to the output. */
final class RowWriter {
    /** What the names in a row stand for. */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    private record Subject(Value[] fields, Value[] firstFields, Value[] aggregates, long windowStart, long windowEnd) {}

    private static final Subject NOTHING = new Subject(Input.NO_VALUES, Input.NO_VALUES, Input.NO_VALUES, 0, 0);

    private final Statement statement;
    private final RuleLimits limits;
    private final Totals totals;
    private final Output output;
    private final Layout layout;
    private final JsonRows json;
    private final Budget budget = new Budget();
    private final Evaluator evaluator = new Evaluator(this::resolve, budget);
    private Subject subject = NOTHING;

    RowWriter(Statement statement, RuleLimits limits, Totals totals, Output output) {
        this.statement = statement;
        this.limits = limits;
        this.totals = totals;
        this.output = output;
        this.layout = new Layout(statement);
        this.json = new JsonRows(statement.columns(), limits.maxRowBytes());
    }

    boolean isFull() {
        return output.isFull();
    }

    void ofEvent(Input event) {
        write(new Subject(event.fields, event.fields, Input.NO_VALUES, 0, 0), event, new Sources().add(event));
    }

    void ofPair(Input first, Input follower) {
        write(pair(first, follower), follower, new Sources().add(first).add(follower));
    }

    /** {@code event} is the one that a sliding window ends at. */
    void ofWindow(Value[] fields, @Nullable Input event, Value[] aggregates, Sources sources, long start, long end) {
        write(new Subject(fields, fields, aggregates, start, end), event, sources);
    }

    /** A test that is beyond the limits is reported, and does not hold. */
    boolean holds(Expr condition, Input first, Input follower) {
        begin(pair(first, follower));
        try {
            return evaluator.matches(condition);
        } catch (OverLimitException e) {
            fail(RuleLimits.rejection(e), new Sources().add(first).add(follower));
            return false;
        } finally {
            end();
        }
    }

    private void write(Subject about, @Nullable Input event, Sources sources) {
        Output.Row row = null;
        begin(about);
        try {
            if (statement.having() == null || evaluator.matches(statement.having())) {
                row = statement.columns().isEmpty()
                        ? new Output.Row(
                                requireNonNull(requireNonNull(event).body), true, event.isRow, topic(), sources)
                        : new Output.Row(json.write(this::valueOf), false, false, topic(), sources);
            }
        } catch (OverLimitException e) {
            fail(RuleLimits.rejection(e), sources);
        } catch (RejectedEventException e) {
            fail(e, sources);
        } finally {
            end();
        }
        if (row != null) {
            totals.rows++;
            output.onRow(row);
        }
    }

    private void begin(Subject about) {
        subject = about;
        limits.start(budget);
    }

    private void end() {
        subject = NOTHING;
        budget.finish();
    }

    private void fail(RejectedEventException cause, Sources sources) {
        totals.failed++;
        output.onFailure(cause, sources);
    }

    private Value valueOf(Expr expr) {
        return Values.detached(evaluator.value(expr), budget);
    }

    private @Nullable String topic() {
        Value.Text topic = statement.into() == null ? null : Casts.toText(evaluator.value(statement.into()));
        return topic == null ? null : topic.value();
    }

    private Value resolve(FieldPath path) {
        if (Variables.isOfEvent(path)) {
            return subject.fields[layout.placeOf(path)];
        }
        int aggregate = Variables.aggregateOf(path);
        if (aggregate >= 0) {
            return subject.aggregates[aggregate];
        } else if (path.equals(Variables.WINDOW_START)) {
            return new Value.Time(subject.windowStart);
        }
        return path.equals(Variables.WINDOW_END)
                ? new Value.Time(subject.windowEnd)
                : subject.firstFields[layout.placeOf(path)];
    }

    private static Subject pair(Input first, Input follower) {
        return new Subject(follower.fields, first.fields, Input.NO_VALUES, 0, 0);
    }
}

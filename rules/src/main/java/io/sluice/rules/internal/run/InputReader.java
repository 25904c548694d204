package io.sluice.rules.internal.run;

import static java.util.Objects.requireNonNull;

import io.sluice.core.internal.code.Frame;
import io.sluice.core.internal.code.Program;
import io.sluice.core.internal.eval.Budget;
import io.sluice.core.internal.eval.Evaluator;
import io.sluice.core.internal.eval.Functions;
import io.sluice.core.internal.eval.OverLimitException;
import io.sluice.core.internal.read.ColumnScope;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.read.Field;
import io.sluice.core.internal.read.FieldColumns;
import io.sluice.core.internal.read.FieldReader;
import io.sluice.core.internal.read.Schema;
import io.sluice.core.internal.regex.Automata;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.FieldPath;
import io.sluice.core.internal.syntax.Printer;
import io.sluice.core.internal.value.Instants;
import io.sluice.core.internal.value.Kinds;
import io.sluice.core.internal.value.Texts;
import io.sluice.core.internal.value.Value;
import io.sluice.rules.RejectedEventException;
import io.sluice.rules.RejectedEventException.Reason;
import io.sluice.rules.internal.state.Key;
import io.sluice.rules.internal.state.Values;
import io.sluice.rules.internal.syntax.Aggregate;
import io.sluice.rules.internal.syntax.Clause;
import io.sluice.rules.internal.syntax.Statement;
import io.sluice.rules.internal.syntax.Variables;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads the fields that a statement names, tests its WHERE, and makes {@link Input inputs}. It has no memory of earlier events,
 * so each thread can have one. Its methods throw {@link RejectedEventException} for an event that is beyond the limits.
 */
public final class InputReader {
    private final Statement statement;
    private final RuleLimits limits;
    private final Schema schema = new Schema();
    private final Budget budget = new Budget();
    private final FieldReader reader;
    private final ColumnScope scope;
    private final Frame frame;
    private final Evaluator withMatch;
    private final Conditions conditions;
    private final List<Supplier<Value>> fields;
    private final List<Supplier<Value>> arguments;
    private final List<Supplier<Value>> keys;
    private final List<Supplier<Value>> watched;
    private final @Nullable Supplier<Value> time;

    /** Set if TIME BY names a field, whose text is then read where it lies. */
    private final @Nullable Field timeField;

    private EventBatch events = new EventBatch();
    private FieldColumns columns = new FieldColumns();
    private int firstEvent;
    private int event;
    private Value match = Value.MISSING;

    /** With {@code isFiltered}, all events have passed the statement's {@link Statement#filter filter}. */
    public InputReader(Statement statement, RuleLimits limits, boolean isFiltered) {
        this.statement = statement;
        this.limits = limits;
        // Where there are no limits there is a file, whose bad records must be reported.
        this.reader = limits.memory() == null ? new FieldReader(schema, true) : new FieldReader(schema, budget);
        this.scope = new ColumnScope(schema, budget);
        this.frame = new Frame(scope, new Automata(budget), budget);
        this.withMatch =
                new Evaluator(path -> path.root() == FieldPath.Root.VARIABLE ? match : scope.resolve(path), budget);
        this.conditions = new Conditions(statement, isFiltered, schema, budget);
        this.fields = compile(new Layout(statement).paths);
        this.arguments =
                compile(statement.aggregates().stream().map(Aggregate::argument).toList());
        this.keys = compile(statement.clause() instanceof Clause.Each ? List.of() : statement.keys());
        this.watched = compile(statement.clause() instanceof Clause.OnChange change ? change.watched() : List.of());
        this.time = statement.time() == null ? null : compile(statement.time());
        this.timeField = statement.time() instanceof FieldPath path ? schema.find(path) : null;
    }

    public Schema schema() {
        return schema;
    }

    /** Reads the events from {@code from} to before {@code to}. The columns hold until the next call. */
    public FieldColumns load(EventBatch batch, int from, int to) {
        events = batch;
        firstEvent = from;
        limits.start(budget);
        try {
            columns = reader.read(batch, from, to);
            return columns;
        } catch (OverLimitException e) {
            throw rejection(e);
        }
    }

    /** Turns to one of the loaded events, and says whether the rule may take it. */
    public boolean moveTo(int eventOfBatch) {
        event = eventOfBatch;
        budget.releaseTo(0);
        scope.moveTo(columns, event - firstEvent);
        try {
            return conditions.test(columns, event - firstEvent);
        } catch (OverLimitException e) {
            throw rejection(e);
        }
    }

    /**
     * The input of the event that {@link #moveTo} has accepted, or null if WHERE turns this match down.
     *
     * @param arrivalMicros its time unless the statement has a TIME BY
     * @param matchId the filter of a set that it matched, or null
     */
    public @Nullable Input input(long arrivalMicros, @Nullable String matchId) {
        match = matchId == null ? Value.MISSING : new Value.Text(matchId);
        if (matchId != null) {
            budget.releaseTo(0);
            budget.setSteps(0);
        }
        try {
            Input input = new Input();
            input.passesWhere = conditions.passesWhere(withMatch);
            input.mayFollow = conditions.mayFollow();
            if (!input.passesWhere && !input.mayFollow) {
                return null;
            }
            input.time = time == null ? arrivalMicros : readTime(time);
            input.key = Key.of(valuesOf(keys));
            input.watched = Key.of(valuesOf(watched));
            input.fields = valuesOf(fields);
            input.arguments = valuesOf(arguments);
            input.isRow = events.isRow(event);
            input.body = statement.columns().isEmpty() ? events.body(event) : null;
            return input;
        } catch (OverLimitException e) {
            throw rejection(e);
        }
    }

    /** Lets go of the events, and of the memory that they took. */
    public void release() {
        events = new EventBatch();
        budget.trim();
    }

    private RejectedEventException rejection(OverLimitException cause) {
        release();
        return RuleLimits.rejection(cause);
    }

    private long readTime(Supplier<Value> source) {
        int entry = timeField == null ? ColumnScope.NO_VALUE : scope.onlyEntry(timeField);
        if (entry >= 0 && columns.isText(entry)) {
            int at = columns.bytesAt(entry);
            long micros = Instants.parse(columns.bytes(entry), at, at + columns.bytesLength(entry));
            if (micros != Instants.INVALID) {
                return micros;
            }
        }
        Value value = source.get();
        Value.Time instant = Kinds.time(value);
        if (instant != null) {
            return instant.micros();
        }
        String name = Texts.abbreviate(Printer.print(requireNonNull(statement.time())), 80);
        String problem = value instanceof Value.Nothing
                ? "has no value"
                : "is " + Texts.abbreviate(Printer.print(value), 60)
                        + (Kinds.number(value) != null
                                ? "; for a time since 1970, put FROM_EPOCH_MILLIS or FROM_EPOCH_SECONDS around it"
                                : "; an instant is written year first, like 2026-07-01T10:00:00Z");
        throw new RejectedEventException(Reason.NO_TIME, "the event has no readable time: " + name + " " + problem);
    }

    private Value[] valuesOf(List<Supplier<Value>> sources) {
        Value[] values = sources.isEmpty() ? Input.NO_VALUES : new Value[sources.size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = sources.get(i).get();
        }
        return values;
    }

    private List<Supplier<Value>> compile(List<? extends Expr> expressions) {
        return expressions.stream().map(this::compile).toList();
    }

    private Supplier<Value> compile(Expr expr) {
        expr.forEachPath(path -> {
            if (path.root() != FieldPath.Root.VARIABLE) {
                schema.acquire(path);
            }
        });
        if (expr instanceof Expr.Literal literal) {
            return literal::value;
        } else if (!expr.givesNumber() || Variables.occurIn(expr)) {
            Supplier<Value> source = sourceOf(expr);
            return () -> Values.detached(source.get(), budget);
        }
        Program formula = new Program(expr);
        return () -> {
            double number = formula.tryNumber(frame);
            return Double.isNaN(number) ? Values.detached(formula.value(frame), budget) : Value.Num.of(number);
        };
    }

    /** Looks fields up once, and not for each event as the evaluator does. */
    private Supplier<Value> sourceOf(Expr expr) {
        if (expr instanceof FieldPath path && path.root() != FieldPath.Root.VARIABLE) {
            Field field = requireNonNull(schema.find(path));
            return () -> scope.resolve(field);
        } else if (expr instanceof Expr.Call call) {
            List<Supplier<Value>> parts =
                    call.children().stream().map(this::sourceOf).toList();
            return () -> Functions.apply(call.function(), Arrays.asList(valuesOf(parts)), budget);
        }
        return () -> withMatch.value(expr);
    }
}

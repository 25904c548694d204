package io.sluice.core.internal.store;

import static java.util.Objects.requireNonNull;

import io.sluice.core.internal.code.Frame;
import io.sluice.core.internal.code.Program;
import io.sluice.core.internal.eval.Budget;
import io.sluice.core.internal.eval.OverLimitException;
import io.sluice.core.internal.plan.Dimension;
import io.sluice.core.internal.plan.Predicate.Sense;
import io.sluice.core.internal.read.ColumnScope;
import io.sluice.core.internal.read.Field;
import io.sluice.core.internal.read.FieldColumns;
import io.sluice.core.internal.regex.Automata;
import io.sluice.core.internal.util.Ints;
import io.sluice.core.internal.value.Value;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Predicate evaluation: one event's elements on every axis, and the terms that they satisfy. Its cost follows the event's
 * fields, not the filters. It then checks rows exactly. One thread owns a view.
 */
public final class EventView {
    /** Each view has a table over all axes, so with more axes than this a thread uses only one view. */
    private static final int MAX_AXES_IN_USE = 1 << 14;

    private static final int REMEMBERED_RESIDUALS = 64;
    private static final int MAX_PREFETCHED_ENTRIES = 128;

    /** The axes on which the event has an element, without the formulas. */
    public final Ints axes = new Ints();

    /** The terms that the event satisfies, each once. */
    public final Ints terms = new Ints();

    private final FilterStore store;
    private final Budget budget;
    private final ColumnScope scope;
    private final Frame frame;
    private final ElementReader reader;
    private @Nullable Elements[] byAxis = new Elements[0];
    /** Of shared residuals: the stamp, the id and, in the lowest bit, the result. */
    private final long[] results = new long[REMEMBERED_RESIDUALS];

    private long stamp;
    private int event;

    /** Java has no prefetch, and drops a load whose value goes nowhere. */
    @SuppressWarnings("UnusedVariable")
    private long touched;

    EventView(FilterStore store, Budget budget, Automata automata) {
        this.store = store;
        this.budget = budget;
        this.scope = new ColumnScope(store.schema, budget);
        this.frame = new Frame(scope, automata, budget);
        this.reader = new ElementReader(budget, automata);
        budget.onTrim(() -> {
            byAxis = new Elements[0];
            terms.clear();
        });
    }

    /** Throws {@link OverLimitException} if the budget has no memory for the event's elements. */
    public void load(FieldColumns fields, int event) {
        loadForConfirming(fields, event);
        long mark = budget.mark();
        for (int entry = fields.firstEntry(event), end = fields.endOfEntries(event); entry < end; entry++) {
            Axis[] ofField = store.axesOf(fields.slot(entry));
            boolean isComputed = false;
            for (Axis axis : ofField) {
                if (axis.isComputed) {
                    isComputed = true;
                } else {
                    reader.readEntry(axis, fields, entry, elementsOn(axis));
                }
            }
            if (isComputed) {
                readComputed(ofField, fields, entry);
            }
        }
        budget.releaseTo(mark);
        gatherTerms();
    }

    /** Touches the places in large tables of terms that loading these events will read, so that the cache misses overlap. */
    public void prefetchTerms(FieldColumns fields, int firstEvent, int endOfEvents) {
        if (store.termCount() < TermMap.TERMS_IN_CACHE) {
            return;
        }
        int first = fields.firstEntry(firstEvent);
        int end = Math.min(fields.endOfEntries(endOfEvents - 1), first + MAX_PREFETCHED_ENTRIES);
        long sum = 0;
        for (int entry = first; entry < end; entry++) {
            if (fields.isText(entry)) {
                for (Axis axis : store.axesOf(fields.slot(entry))) {
                    if (axis.view == Dimension.View.TEXT && axis.terms != null && !axis.isComputed) {
                        sum += axis.terms.touch(fields.bytes(entry), fields.bytesAt(entry), fields.bytesLength(entry));
                    }
                }
            }
        }
        touched += sum;
    }

    /** Turns to an event only for {@link #confirms}, which is cheaper than {@link #load}. */
    public void loadForConfirming(FieldColumns fields, int event) {
        int limit = store.axisLimit();
        if (byAxis.length < limit || byAxis.length > limit * 8 + 64) {
            byAxis = Arrays.copyOf(byAxis, limit * 2);
        }
        // A remembered result has only the stamp's lower half.
        if ((int) ++stamp == 0) {
            Arrays.fill(results, -1);
        }
        axes.size = 0;
        this.event = event;
        scope.moveTo(fields, event);
    }

    /** Adds to the loaded event's axes and terms those of the formulas that are not {@link Row#isDeferred deferred}. */
    public void loadFormulas() {
        for (Axis formula : store.undeferredFormulas) {
            Elements elements = on(formula.id);
            if (elements != null) {
                axes.add(formula.id);
                terms.add(elements.terms.items, 0, elements.terms.size);
            }
        }
    }

    /** The first few formulas, for a caller that samples events. Automata cost too much for that. */
    public int[] someFormulas(int most) {
        return store.undeferredFormulas.stream()
                .limit(most)
                .filter(axis -> axis.view != Dimension.View.PATTERNS)
                .mapToInt(axis -> axis.id)
                .toArray();
    }

    /**
     * Of the axes on which the loaded event has no element, lists those where it has a value of another kind, and those
     * where it meets an array. A negated predicate may hold on these.
     */
    public void listAxesWithoutElements(FieldColumns fields, int event, Ints withValue, Ints withArray) {
        withValue.size = 0;
        withArray.size = 0;
        for (int entry = fields.firstEntry(event), end = fields.endOfEntries(event); entry < end; entry++) {
            for (Axis axis : store.axesOf(fields.slot(entry))) {
                if (on(axis.id) == null && scope.isFirstEntry(entry) && scope.hasValue(requireNonNull(axis.field))) {
                    withValue.add(axis.id);
                }
            }
            if (fields.kind(entry) == FieldColumns.ARRAY && scope.isFirstEntry(entry)) {
                scope.forEachFieldMeeting(entry, field -> {
                    for (Axis axis : store.axesOf(field.slot())) {
                        if (on(axis.id) == null) {
                            withArray.add(axis.id);
                        }
                    }
                });
            }
        }
    }

    /** How many of the events that a thread would like to load at once, each in a view of its own, it should. */
    public int eventsAtOnce(int wanted) {
        return store.axisLimit() > MAX_AXES_IN_USE ? 1 : wanted;
    }

    /** One more than the highest axis in use. */
    public int axisLimit() {
        return store.axisLimit();
    }

    /** Null if the event has no element on the axis. A formula is computed when it is first asked for. */
    public @Nullable Elements on(int axis) {
        Elements elements = axis < byAxis.length ? byAxis[axis] : null;
        if (elements == null || elements.stamp != stamp) {
            elements = store.formulaCount == 0 ? null : compute(axis);
        }
        return elements != null && elements.count > 0 ? elements : null;
    }

    /** Whether the row is alive, and the event satisfies all of it. */
    public boolean satisfies(int[] row) {
        if (Row.isDead(row)) {
            return false;
        }
        for (int at = Row.first(row); at < row.length; at = Row.next(row, at)) {
            if (!Row.isImplied(row, at) && !satisfies(row, at)) {
                return false;
            }
        }
        return !Row.hasResidual(row) || mayHold(Row.residual(row));
    }

    /** For a row that is alive, and whose predicates hold but for any deferred ones: checks those, and the residual. */
    public boolean confirms(int[] row) {
        for (int at = Row.first(row); Row.needsConfirming(row) && at < row.length; at = Row.next(row, at)) {
            if (Row.isDeferred(row, at) && !Row.isImplied(row, at) && !satisfies(row, at)) {
                return false;
            }
        }
        return !Row.hasResidual(row) || mayHold(Row.residual(row));
    }

    /** A residual that does not fit the budget counts as true, and the budget notes the event. One that has gone is false. */
    public boolean mayHold(int residual) {
        Residuals.Shared shared = store.residuals.find(residual);
        if (shared == null || shared.users == 1) {
            return shared != null && mayHold(shared.program);
        }
        int place = residual & (REMEMBERED_RESIDUALS - 1);
        long key = stamp << Integer.SIZE | (long) residual << 1;
        if ((results[place] & ~1) != key) {
            results[place] = key | (mayHold(shared.program) ? 1 : 0);
        }
        return (results[place] & 1) != 0;
    }

    /** For the predicate at {@code at}. If no live row has it, the answer means nothing. */
    public boolean satisfies(int[] row, int at) {
        if (Row.isOnFormula(row, at) && Row.isPositive(row, at) && !Row.isTerms(row, at) && !Row.isTextRange(row, at)) {
            double number = unsharedNumber(Row.axis(row, at));
            if (!Double.isNaN(number)) {
                return Row.inRange(row, at, number, 0);
            }
        }
        Elements elements = on(Row.axis(row, at));
        if (elements != null) {
            return elements.somePasses(row, at) == Row.isPositive(row, at);
        }
        Sense sense = Row.sense(row, at);
        if (sense == Sense.SOME || sense == Sense.NONE) {
            return sense == Sense.NONE;
        }
        Axis axis = store.findAxis(Row.axis(row, at));
        Field field = axis == null ? null : axis.field;
        return field != null && (scope.meetsArray(field) || (sense == Sense.NONE_OF_ANY_KIND && scope.hasValue(field)));
    }

    /** The value of a formula that only one row has, which is not worth remembering. NaN if the usual way must be taken. */
    private double unsharedNumber(int id) {
        Axis axis = store.findAxis(id);
        if (axis == null || axis.users > 1 || axis.number == null || !hasBudget()) {
            return Double.NaN;
        }
        long mark = budget.mark();
        try {
            return axis.number.tryNumber(frame);
        } catch (OverLimitException e) {
            budget.releaseTo(mark);
            return Double.NaN;
        }
    }

    private boolean mayHold(Program residual) {
        if (hasBudget()) {
            long mark = budget.mark();
            try {
                return residual.holds(frame);
            } catch (OverLimitException e) {
                budget.releaseTo(mark);
            }
        }
        budget.skippedEvents.set(event);
        return true;
    }

    /** Null for an axis that is no formula. One that does not fit the budget lets everything pass, as a residual does. */
    private @Nullable Elements compute(int id) {
        Axis axis = store.findAxis(id);
        if (axis == null || axis.formula == null || id >= byAxis.length) {
            return null;
        }
        Elements elements = emptyElements(axis);
        long mark = budget.mark();
        boolean fits = hasBudget();
        try {
            if (fits) {
                axis.formula.compute(axis, frame, reader, elements);
            }
        } catch (OverLimitException e) {
            fits = false;
        }
        budget.releaseTo(mark);
        if (!fits) {
            budget.skippedEvents.set(event);
            elements.fillWithEverything(axis);
        }
        elements.terms.sortDistinct(0);
        return elements;
    }

    /** An event that must be confirmed anyway gets no more work. */
    private boolean hasBudget() {
        return !budget.isLimited() || (budget.stepsLeft() > 0 && !budget.skippedEvents.get(event));
    }

    private void readComputed(Axis[] ofField, FieldColumns fields, int entry) {
        Value argument = reader.argument(fields, entry);
        for (int i = 0; i < ofField.length && !(argument instanceof Value.Nothing); i++) {
            if (ofField[i].isComputed) {
                reader.readComputed(ofField[i], argument, elementsOn(ofField[i]));
            }
        }
        reader.endComputed();
    }

    private Elements elementsOn(Axis axis) {
        Elements elements = byAxis[axis.id];
        if (elements != null && elements.stamp == stamp) {
            return elements;
        }
        axes.add(axis.id);
        return emptyElements(axis);
    }

    private Elements emptyElements(Axis axis) {
        Elements elements = byAxis[axis.id];
        if (elements == null) {
            elements = new Elements(budget);
            byAxis[axis.id] = elements;
        }
        elements.reset(stamp);
        return elements;
    }

    private void gatherTerms() {
        terms.size = 0;
        int kept = 0;
        for (int i = 0; i < axes.size; i++) {
            Elements elements = requireNonNull(byAxis[axes.items[i]]);
            if (elements.count > 0) {
                axes.items[kept++] = axes.items[i];
                elements.terms.sortDistinct(0);
                for (int t = 0; t < elements.terms.size; t++) {
                    terms.add(elements.terms.items[t]);
                }
            }
        }
        axes.size = kept;
    }
}

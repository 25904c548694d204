package io.sluice.core.internal.store;

import static java.util.Objects.requireNonNull;

import io.sluice.core.internal.eval.Budget;
import io.sluice.core.internal.plan.Dimension;
import io.sluice.core.internal.plan.Plan;
import io.sluice.core.internal.plan.Predicate;
import io.sluice.core.internal.read.Schema;
import io.sluice.core.internal.regex.Automata;
import io.sluice.core.internal.util.IdTable;
import io.sluice.core.internal.util.Ints;
import io.sluice.core.internal.util.SparseList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Turns plans into rows, and keeps the fields, axes and terms that the rows use for as long as they use them. */
public final class FilterStore {
    private static final Axis[] NO_AXES = {};

    final Schema schema;
    final Residuals residuals;
    int formulaCount;

    private final Map<Dimension, Axis> axesByDimension = new HashMap<>();
    private final IdTable<Axis> axes = new IdTable<>();
    private final SparseList<Axis[]> axesBySlot = new SparseList<>();
    private final IdTable<TermTable.Entry> terms = new IdTable<>();

    /** By filter: its only row or, at the price of a further array, all its rows. */
    private final SparseList<Object> rows = new SparseList<>();

    /** The formulas that some row does not {@link Row#isDeferred defer}. */
    final Set<Axis> undeferredFormulas = new LinkedHashSet<>();

    private final Ints rowBuffer = new Ints();
    private final Ints termBuffer = new Ints();
    private final Ints axisBuffer = new Ints();

    public FilterStore(Schema schema) {
        this.schema = schema;
        this.residuals = new Residuals(schema);
    }

    /** Makes the views of one thread, which share its budget and its automata. */
    public Supplier<EventView> views(Budget budget) {
        Automata automata = new Automata(budget);
        return () -> new EventView(this, budget, automata);
    }

    /** Returns the filter's rows, one for each conjunction. */
    public int[][] add(int filter, Plan plan) {
        List<Plan.Conjunction> conjunctions = plan.conjunctions();
        int[][] added = new int[conjunctions.size()][];

        for (int i = 0; i < added.length; i++) {
            added[i] = encode(filter, conjunctions.get(i));
        }
        rows.set(filter, added.length == 1 ? added[0] : added);

        return added;
    }

    /** Returns the filter's rows, marked dead. */
    public int[][] remove(int filter) {
        Object stored = requireNonNull(rows.get(filter));
        int[][] removed = stored instanceof int[] only ? new int[][] {only} : (int[][]) stored;
        for (int[] row : removed) {
            for (int at = Row.first(row); at < row.length; at = Row.next(row, at)) {
                release(row, at);
            }
            if (Row.hasResidual(row)) {
                residuals.release(Row.residual(row));
            }
            Row.markDead(row);
        }
        rows.set(filter, null);

        return removed;
    }

    Axis[] axesOf(int slot) {
        Axis[] found = axesBySlot.get(slot);
        return found == null ? NO_AXES : found;
    }

    Axis axis(int id) {
        return axes.get(id);
    }

    /** Null for an id that is not in use. */
    @Nullable
    Axis findAxis(int id) {
        return axes.find(id);
    }

    /** At least as many as there are. */
    int termCount() {
        return terms.limit();
    }

    int axisLimit() {
        return axes.limit();
    }

    /** Formulas come last, since they cost the most to check. */
    private int[] encode(int filter, Plan.Conjunction conjunction) {
        List<Predicate> predicates = conjunction.predicates();
        boolean hasFormula = false;
        boolean isNarrowed = false;
        axisBuffer.size = 0;
        for (int i = 0; i < predicates.size(); i++) {
            Predicate predicate = predicates.get(i);
            Axis axis = acquire(predicate.dimension());
            axisBuffer.add(axis.id);
            hasFormula |= axis.formula != null;
            isNarrowed |= axis.formula == null
                    && predicate instanceof Predicate.AnyTerm
                    && predicate.sense() == Predicate.Sense.SOME
                    && axis.dimension.isOfContent();
        }
        rowBuffer.size = 0;
        int residual = conjunction.residual().isEmpty() ? -1 : residuals.acquire(conjunction.residual());
        Row.writeStart(rowBuffer, filter, residual, hasFormula && isNarrowed);
        for (int pass = 0; pass < (hasFormula ? 2 : 1); pass++) {
            for (int i = 0; i < predicates.size(); i++) {
                Axis axis = axes.get(axisBuffer.items[i]);
                if ((axis.formula != null) == (pass == 1)) {
                    encode(axis, predicates.get(i));
                }
                if (axis.formula != null && pass == 1 && !isNarrowed && axis.undeferredUsers++ == 0) {
                    undeferredFormulas.add(axis);
                }
            }
        }
        return rowBuffer.toArray();
    }

    private void encode(Axis axis, Predicate predicate) {
        if (!(predicate instanceof Predicate.Range range)) {
            encodeTerms(axis, (Predicate.AnyTerm) predicate);
        } else if (axis.view == Dimension.View.TEXT_ORDER) {
            Row.writeTextRange(rowBuffer, axis, range.sense(), range.low(), range.high());
        } else {
            Row.writeNumberRange(rowBuffer, axis, range.sense(), range.low(), range.high());
        }
    }

    private void encodeTerms(Axis axis, Predicate.AnyTerm predicate) {
        TermTable table = axis.terms == null
                ? new TermTable(terms, axis.view == Dimension.View.WORDS || axis.view == Dimension.View.WORD_PAIRS)
                : axis.terms;
        axis.terms = table;
        termBuffer.size = 0;
        for (Predicate.Term term : predicate.terms()) {
            termBuffer.add(table.intern(term));
        }
        termBuffer.sortDistinct(0);
        for (int i = 0; i < termBuffer.size; i++) {
            table.retain(termBuffer.items[i]);
        }
        Row.writeTerms(rowBuffer, axis, predicate.sense(), termBuffer);
    }

    private Axis acquire(Dimension dimension) {
        Axis axis = axesByDimension.get(dimension);
        if (axis == null) {
            dimension.operand().forEachPath(schema::acquire);
            axis = new Axis(axes.nextId(), dimension, schema);
            axes.add(axis);
            axesByDimension.put(dimension, axis);
            formulaCount += axis.formula != null ? 1 : 0;
            if (axis.field != null) {
                Axis[] others = axesOf(axis.field.slot());
                Axis[] siblings = Arrays.copyOf(others, others.length + 1);
                siblings[others.length] = axis;
                axesBySlot.set(axis.field.slot(), siblings);
            }
        }
        axis.users++;
        return axis;
    }

    private void release(int[] row, int at) {
        Axis axis = axes.get(Row.axis(row, at));
        for (int i = 0; Row.isTerms(row, at) && i < Row.termCount(row, at); i++) {
            requireNonNull(axis.terms).release(Row.term(row, at, i));
        }
        if (axis.formula != null && !Row.isDeferred(row, at) && --axis.undeferredUsers == 0) {
            undeferredFormulas.remove(axis);
        }
        if (--axis.users == 0) {
            if (axis.field != null) {
                Axis[] others = Arrays.stream(axesOf(axis.field.slot()))
                        .filter(other -> other.id != axis.id)
                        .toArray(Axis[]::new);
                axesBySlot.set(axis.field.slot(), others.length == 0 ? null : others);
            }
            axesByDimension.remove(axis.dimension);
            axes.remove(axis.id);
            formulaCount -= axis.formula != null ? 1 : 0;
            axis.dimension.operand().forEachPath(schema::release);
        }
    }
}

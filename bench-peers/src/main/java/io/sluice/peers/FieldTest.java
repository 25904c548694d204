package io.sluice.peers;

import io.sluice.core.internal.plan.Dimension;
import io.sluice.core.internal.plan.Plan;
import io.sluice.core.internal.plan.Predicate;
import io.sluice.core.internal.syntax.FieldPath;
import io.sluice.core.internal.value.Kinds;
import io.sluice.core.internal.value.Value;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One test of a field against constants: all that the standard workloads are made of, in a form that is easy to give
 * to a peer. Exactly one of {@code anyOf}, {@code prefix}, {@code not} and the two bounds is in use.
 */
record FieldTest(
        List<String> path,
        List<Value> anyOf,
        @Nullable String prefix,
        @Nullable Double not,
        Predicate.@Nullable Bound low,
        Predicate.@Nullable Bound high) {
    /** The tests that a filter is the AND of, each on another field, or null if it is anything else. */
    static @Nullable List<FieldTest> of(String filter) {
        List<Plan.Conjunction> conjunctions = Plan.compile("#", filter).conjunctions();
        if (conjunctions.size() != 1 || !conjunctions.get(0).residual().isEmpty()) {
            return null;
        }
        List<FieldTest> tests = new ArrayList<>();
        for (Predicate predicate : conjunctions.get(0).predicates()) {
            FieldTest test = of(predicate);
            if (test == null || tests.stream().anyMatch(other -> other.path.equals(test.path))) {
                return null;
            }
            tests.add(test);
        }
        return tests;
    }

    static double number(Value value) {
        return ((Value.Num) value).nearest();
    }

    private static @Nullable FieldTest of(Predicate predicate) {
        Dimension.View view = predicate.dimension().view();
        if (!(predicate.dimension().operand() instanceof FieldPath field)
                || (view != Dimension.View.NUMBER && view != Dimension.View.TEXT)
                || !field.steps().stream().allMatch(FieldPath.Name.class::isInstance)) {
            return null;
        }
        List<String> path = field.steps().stream()
                .map(step -> ((FieldPath.Name) step).name())
                .toList();
        boolean positive = predicate.sense() == Predicate.Sense.SOME;
        if (predicate instanceof Predicate.Range range) {
            return positive ? within(path, range.low(), range.high()) : null;
        }
        List<Predicate.Term> terms = ((Predicate.AnyTerm) predicate).terms();
        Predicate.Term first = terms.get(0);
        if (positive && terms.stream().allMatch(term -> term.anchor() == Predicate.Anchor.WHOLE)) {
            return new FieldTest(path, terms.stream().map(Predicate.Term::value).toList(), null, null, null, null);
        }
        if (terms.size() == 1 && positive && first.anchor() == Predicate.Anchor.PREFIX) {
            return new FieldTest(path, List.of(), Kinds.text(first.value()), null, null, null);
        }
        boolean unequalNumber = terms.size() == 1
                && predicate.sense() == Predicate.Sense.NONE_OF_ITS_KIND
                && view == Dimension.View.NUMBER;
        return unequalNumber ? new FieldTest(path, List.of(), null, number(first.value()), null, null) : null;
    }

    private static FieldTest within(List<String> path, Predicate.@Nullable Bound low, Predicate.@Nullable Bound high) {
        // Event Ruler refuses a range whose ends are equal.
        return low != null && low.inclusive() && low.equals(high)
                ? new FieldTest(path, List.of(low.value()), null, null, null, null)
                : new FieldTest(path, List.of(), null, null, low, high);
    }
}

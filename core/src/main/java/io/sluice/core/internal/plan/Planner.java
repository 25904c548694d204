package io.sluice.core.internal.plan;

import io.sluice.core.internal.plan.Plan.Conjunction;
import io.sluice.core.internal.plan.Predicate.AnyTerm;
import io.sluice.core.internal.plan.Predicate.Sense;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.FieldPath;
import io.sluice.core.internal.syntax.Parser;
import io.sluice.core.internal.syntax.Relation;
import io.sluice.core.internal.value.Value;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * Brings AND, OR, NOT and ANY into disjunctive form. A plan's size stays proportional to its filter's: an OR that would
 * multiply it further stays in the residual.
 */
final class Planner {
    private static final int MAX_PRODUCT = 16;
    private static final int MAX_GROWTH = 8;
    private static final int FREE_WEIGHT = 256;
    private static final int MAX_REPEATED_SUBJECT = 4;

    private record Factor(Plan plan, Expr source) {}

    private Planner() {}

    /** The plan for the condition being TRUE or, if not {@code wanted}, FALSE. De Morgan's laws hold with UNKNOWN too. */
    static Plan plan(Expr condition, boolean wanted) {
        if (condition instanceof Expr.Not not) {
            return plan(not.subject(), !wanted);
        }
        if (condition instanceof Expr.And || condition instanceof Expr.Or) {
            return (condition instanceof Expr.And) == wanted
                    ? all(condition, wanted)
                    : either(condition.children(), wanted);
        }
        if (condition instanceof Expr.In in) {
            Plan list = Atoms.list(in, wanted);
            if (list != null) {
                return list;
            }
            // Spelling a list out repeats its subject, which must be small for the plan to stay linear.
            if (size(in.subject()) <= MAX_REPEATED_SUBJECT) {
                return plan(asComparisons(in), wanted);
            }
        }
        Plan exact = Atoms.exact(condition, wanted);
        if (exact != null) {
            return exact;
        }
        Plan residual = Plan.residual(condition, wanted);
        Plan implied =
                !wanted ? Plan.ALWAYS : condition instanceof Expr.Any any ? impliedBy(any) : Atoms.implied(condition);
        return productWeight(implied, residual) <= budget(condition) ? product(implied, residual) : residual;
    }

    private static Expr asComparisons(Expr.In in) {
        Relation relation = in.negated() ? Relation.UNEQUAL : Relation.EQUAL;
        List<Expr> comparisons = in.items().stream()
                .<Expr>map(item -> new Expr.Compare(in.subject(), relation, item))
                .toList();
        return in.negated() ? new Expr.And(comparisons) : new Expr.Or(comparisons);
    }

    private static Plan either(List<Expr> branches, boolean wanted) {
        List<Conjunction> conjunctions = new ArrayList<>();
        Map<Dimension, List<Predicate.Term>> lists = new LinkedHashMap<>();
        for (Expr branch : branches) {
            for (Conjunction conjunction : plan(branch, wanted).conjunctions()) {
                List<Predicate> predicates = conjunction.predicates();
                boolean exact = conjunction.residual().isEmpty();
                if (exact && predicates.isEmpty()) {
                    return Plan.ALWAYS;
                }
                if (exact
                        && predicates.size() == 1
                        && predicates.get(0) instanceof AnyTerm list
                        && list.sense() == Sense.SOME) {
                    lists.computeIfAbsent(list.dimension(), dimension -> new ArrayList<>())
                            .addAll(list.terms());
                } else {
                    conjunctions.add(conjunction);
                }
            }
        }
        lists.forEach((dimension, terms) ->
                conjunctions.add(new Conjunction(List.of(new AnyTerm(dimension, Sense.SOME, terms)), List.of())));
        return new Plan(conjunctions);
    }

    private static Plan all(Expr junction, boolean wanted) {
        List<Predicate> predicates = new ArrayList<>();
        List<Expr> residual = new ArrayList<>();
        List<Factor> choices = new ArrayList<>();
        for (Expr part : junction.children()) {
            Plan plan = plan(part, wanted);
            if (plan.conjunctions().isEmpty()) {
                return Plan.NEVER;
            } else if (plan.conjunctions().size() == 1) {
                predicates.addAll(plan.conjunctions().get(0).predicates());
                residual.addAll(plan.conjunctions().get(0).residual());
            } else {
                choices.add(new Factor(plan, part));
            }
        }
        Plan common = Plan.of(predicates, residual);
        return choices.isEmpty() ? common : multiplyOut(common, choices, junction, wanted);
    }

    private static Plan multiplyOut(Plan common, List<Factor> choices, Expr junction, boolean wanted) {
        choices.sort(
                Comparator.comparingInt(choice -> choice.plan().conjunctions().size()));
        long budget = budget(junction);
        long wholeSize = size(junction);
        Plan product = common;
        int used = 0;
        for (; used < choices.size(); used++) {
            Plan next = choices.get(used).plan();
            long count =
                    (long) product.conjunctions().size() * next.conjunctions().size();
            // What stays behind is repeated in every conjunction.
            long leftOver = used == choices.size() - 1 ? 0 : count * wholeSize;
            if ((used > 0 && count > MAX_PRODUCT) || productWeight(product, next) + leftOver > budget) {
                break;
            }
            product = product(product, next);
        }
        for (Factor choice : choices.subList(used, choices.size())) {
            Expr source = wanted ? choice.source() : new Expr.Not(choice.source());
            product.conjunctions().forEach(conjunction -> conjunction.residual().add(source));
        }
        return product;
    }

    /** If one element meets the condition, then each of its positive predicates is met by some element. */
    private static Plan impliedBy(Expr.Any any) {
        List<Conjunction> implied = new ArrayList<>();
        for (Conjunction conjunction : plan(any.condition(), true).conjunctions()) {
            List<Predicate> predicates = conjunction.predicates().stream()
                    .filter(predicate -> predicate.sense() == Sense.SOME)
                    .map(predicate -> under(any.array(), predicate))
                    .filter(predicate -> predicate.dimension().path().steps().size() <= Parser.MAX_DEPTH)
                    .toList();
            if (predicates.isEmpty()) {
                return Plan.ALWAYS;
            }
            implied.add(new Conjunction(predicates, List.of()));
        }
        return new Plan(implied);
    }

    private static Predicate under(FieldPath array, Predicate predicate) {
        Dimension dimension = new Dimension(
                under(array, predicate.dimension().operand()),
                predicate.dimension().view());
        return predicate instanceof Predicate.Range range
                ? new Predicate.Range(dimension, Sense.SOME, range.low(), range.high())
                : new AnyTerm(dimension, Sense.SOME, ((AnyTerm) predicate).terms());
    }

    private static Expr under(FieldPath array, Expr operand) {
        if (operand instanceof Expr.Call call) {
            return new Expr.Call(
                    call.function(), List.of(under(array, call.children().get(0))));
        }
        FieldPath path = (FieldPath) operand;
        return path.root() == FieldPath.Root.ELEMENT
                ? new FieldPath(array.root(), concat(array.steps(), path.steps()))
                : path;
    }

    private static Plan product(Plan left, Plan right) {
        List<Conjunction> product = new ArrayList<>();
        for (Conjunction a : left.conjunctions()) {
            for (Conjunction b : right.conjunctions()) {
                product.add(
                        new Conjunction(concat(a.predicates(), b.predicates()), concat(a.residual(), b.residual())));
            }
        }
        return new Plan(product);
    }

    private static long productWeight(Plan left, Plan right) {
        return weight(left) * right.conjunctions().size()
                + weight(right) * left.conjunctions().size();
    }

    private static long weight(Plan plan) {
        long weight = 0;
        for (Conjunction conjunction : plan.conjunctions()) {
            for (Predicate predicate : conjunction.predicates()) {
                weight += weight(predicate);
            }
            for (Expr residual : conjunction.residual()) {
                weight += size(residual);
            }
        }
        return weight;
    }

    private static long weight(Predicate predicate) {
        Stream<Value> constants = predicate instanceof Predicate.Range range
                ? Stream.of(range.low(), range.high()).filter(Objects::nonNull).map(Predicate.Bound::value)
                : ((AnyTerm) predicate).terms().stream().map(Predicate.Term::value);
        return constants.mapToLong(Planner::size).sum();
    }

    private static long budget(Expr source) {
        return MAX_GROWTH * size(source) + FREE_WEIGHT;
    }

    private static long size(Expr expr) {
        long size = expr instanceof Expr.Literal literal ? size(literal.value()) : 1;
        for (Expr child : expr.children()) {
            size += size(child);
        }
        return size;
    }

    private static long size(Value constant) {
        return constant instanceof Value.Text text ? 1 + text.value().length() / 64 : 1;
    }

    private static <T> List<T> concat(List<T> first, List<T> second) {
        List<T> both = new ArrayList<>(first);
        both.addAll(second);
        return both;
    }
}

package io.sluice.core.internal.plan;

import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.FieldPath;
import io.sluice.core.internal.syntax.Parser;
import io.sluice.core.internal.syntax.TopicPattern;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A filter in the form that engines take: it is TRUE exactly when one of the conjunctions holds.
 *
 * @param source lets another process compile the same plan; null unless it was compiled from text
 */
public record Plan(List<Conjunction> conjunctions, @Nullable Source source) {
    public record Source(String topicPattern, String filter) {}

    /** Holds when every predicate does and the evaluator finds each residual condition TRUE. */
    public record Conjunction(List<Predicate> predicates, List<Expr> residual) {}

    static final Plan ALWAYS = of(List.of(), List.of());
    static final Plan NEVER = new Plan(List.of());

    Plan(List<Conjunction> conjunctions) {
        this(conjunctions, null);
    }

    /** Parses and compiles a subscription. Throws {@link IllegalArgumentException} for a bad pattern or filter. */
    public static Plan compile(String topicPattern, String filter) {
        return new Plan(
                compile(TopicPattern.parse(topicPattern).and(Parser.parse(filter)))
                        .conjunctions(),
                new Source(topicPattern, filter));
    }

    public static Plan compile(Expr condition) {
        return Planner.plan(condition, true);
    }

    /** The fields that must be read for this plan. */
    public Set<FieldPath> paths() {
        Set<FieldPath> paths = new HashSet<>();
        for (Conjunction conjunction : conjunctions) {
            conjunction
                    .predicates()
                    .forEach(predicate -> paths.add(predicate.dimension().path()));
            conjunction.residual().forEach(condition -> condition.forEachPath(paths::add));
        }
        return paths;
    }

    static Plan of(List<Predicate> predicates, List<Expr> residual) {
        return new Plan(List.of(new Conjunction(predicates, residual)));
    }

    static Plan of(Predicate predicate) {
        return of(List.of(predicate), List.of());
    }

    /** Leaves it to the evaluator to find the condition TRUE or, if not {@code wanted}, FALSE. */
    static Plan residual(Expr condition, boolean wanted) {
        return of(List.of(), List.of(wanted ? condition : new Expr.Not(condition)));
    }
}

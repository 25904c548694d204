package io.sluice.core.internal.plan;

import io.sluice.core.internal.eval.OverLimitException;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.FieldPath;
import io.sluice.core.internal.syntax.Parser;
import io.sluice.core.internal.syntax.TopicPattern;
import org.jspecify.annotations.Nullable;

/** A subscription's plan, with what a broker needs to admit it and to confirm its matches. */
public final class CompiledFilter {
    private final Plan plan;
    private final @Nullable Expr check;
    private final long retainedBytes;

    private CompiledFilter(Plan plan, Expr condition, long retainedBytes) {
        this.plan = plan;
        this.check =
                plan.conjunctions().stream().allMatch(each -> each.residual().isEmpty()) ? null : condition;
        this.retainedBytes = retainedBytes;
    }

    /** Throws as {@link Plan#compile(String, String)} does. */
    public static CompiledFilter of(String topicPattern, String filter) {
        return of(topicPattern, filter, Long.MAX_VALUE);
    }

    /** Also throws {@link OverLimitException} if the filter would retain more than {@code maxBytes}. */
    public static CompiledFilter of(String topicPattern, String filter, long maxBytes) {
        Expr condition = TopicPattern.parse(topicPattern).and(Parser.parse(filter));
        long bytes = 100 + 10L * filter.length();
        if (bytes > maxBytes) {
            throw OverLimitException.ofMemory(maxBytes);
        }
        return new CompiledFilter(Plan.compile(condition, new Plan.Source(topicPattern, filter)), condition, bytes);
    }

    public Plan plan() {
        return plan;
    }

    /** What must be TRUE to confirm a candidate. Null if the plan has no residual, so that every match is certain. */
    public @Nullable Expr check() {
        return check;
    }

    /** An estimate of the heap that the clustering engine and {@link #check} keep for this filter, without its source. */
    public long retainedBytes() {
        return retainedBytes;
    }

    /** As {@link Plan#isIndexed}, but false too if a residual runs on every event of the filter's topics. */
    public boolean isIndexed() {
        for (Plan.Conjunction conjunction : plan.conjunctions()) {
            if (conjunction.residual().isEmpty() ? !conjunction.isIndexed() : !isIndexedByContent(conjunction)) {
                return false;
            }
        }
        return true;
    }

    private static boolean isIndexedByContent(Plan.Conjunction conjunction) {
        for (Predicate predicate : conjunction.predicates()) {
            if (predicate.sense() == Predicate.Sense.SOME
                    && predicate.dimension().path().root() != FieldPath.Root.TOPIC) {
                return true;
            }
        }
        return false;
    }
}

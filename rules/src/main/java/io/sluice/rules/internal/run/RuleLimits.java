package io.sluice.rules.internal.run;

import io.sluice.core.internal.eval.Budget;
import io.sluice.core.internal.eval.OverLimitException;
import io.sluice.core.internal.util.MemoryPool;
import io.sluice.rules.RejectedEventException;
import org.jspecify.annotations.Nullable;

/**
 * What one rule may use.
 *
 * @param maxWaiting the events of one key that may wait for a follower
 * @param maxSteps for the expressions of one event or row. It counts only with a pool.
 * @param memory for the values of one event or row; null for no limit
 */
public record RuleLimits(
        long maxKeys,
        long maxStateBytes,
        int maxWaiting,
        int maxRowBytes,
        long maxSteps,
        @Nullable MemoryPool memory) {
    /** For a process that runs only its own user's statements. */
    public static RuleLimits ofState(long maxStateBytes) {
        return new RuleLimits(Long.MAX_VALUE, maxStateBytes, Integer.MAX_VALUE, 1 << 30, Long.MAX_VALUE, null);
    }

    /** Gives the budget all its steps again. */
    void start(Budget budget) {
        budget.releaseTo(0);
        if (memory != null) {
            budget.start(maxSteps, memory);
        }
    }

    static RejectedEventException rejection(OverLimitException cause) {
        return new RejectedEventException(RejectedEventException.Reason.TOO_COSTLY, String.valueOf(cause.getMessage()));
    }
}

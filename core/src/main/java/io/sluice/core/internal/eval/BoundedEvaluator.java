package io.sluice.core.internal.eval;

import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.util.MemoryPool;
import java.util.concurrent.CancellationException;

/**
 * Gives the {@link Evaluator}'s answers for one event, within limits of steps and memory. It parses only what the
 * conditions look at, and keeps that for the next. One thread owns it, and may have only one open that waits for memory.
 */
public final class BoundedEvaluator implements AutoCloseable {
    private final Budget budget = new Budget();
    private final Evaluator evaluator;
    private final boolean waitsForMemory;

    /** {@code maxSteps} is for all conditions together. A step is about 10 to 20 ns. */
    public BoundedEvaluator(EventBatch events, int event, long maxSteps, MemoryPool memory, boolean waitsForMemory) {
        this.evaluator = new Evaluator(new BatchScope(events, event, budget), budget);
        this.waitsForMemory = waitsForMemory;
        budget.start(maxSteps, memory);
    }

    /**
     * Whether the condition is TRUE.
     *
     * @throws OverLimitException beyond the steps, or if the condition needs more than the pool on this event or,
     *     for an evaluator that does not wait, more than is free
     * @throws CancellationException soon after the thread is interrupted
     */
    public boolean matches(Expr condition) {
        long stepsBefore = budget.steps();
        while (true) {
            boolean wasTrimmed = budget.isTrimmed();
            try {
                return evaluator.matches(condition);
            } catch (OverLimitException e) {
                if (!e.isMemory()) {
                    throw e;
                }
                budget.trim();
                if (waitsForMemory && budget.wasPoolBusy()) {
                    budget.awaitMemory();
                } else if (wasTrimmed) {
                    throw e;
                }
                // A try that other users or earlier conditions crowded out is not held against this one.
                budget.setSteps(stepsBefore);
            }
        }
    }

    public long steps() {
        return budget.steps();
    }

    @Override
    public void close() {
        budget.trim();
    }
}

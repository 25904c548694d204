package io.sluice.core.internal.match;

import io.sluice.core.internal.util.MemoryPool;
import java.util.function.LongSupplier;

/** What one job may cost. When it is spent the job ends early, and its owner sends the other events again. */
public final class Allowance {
    final LongSupplier nanoClock;
    final long maxNanos;
    final int maxMatches;
    final long maxSteps;
    final MemoryPool memory;

    private volatile boolean isCancelled;
    private volatile long spentNanos;

    /**
     * Time and matches are checked between groups of events, so a job may pass those limits by one group.
     *
     * @param maxNanos with {@link Long#MAX_VALUE}, only matches and cancelling end the job early
     * @param maxSteps for all of the job's residuals. Those that do not fit leave their events unconfirmed.
     */
    public Allowance(LongSupplier nanoClock, long maxNanos, int maxMatches, long maxSteps, MemoryPool memory) {
        this.nanoClock = nanoClock;
        this.maxNanos = maxNanos;
        this.maxMatches = maxMatches;
        this.maxSteps = maxSteps;
        this.memory = memory;
    }

    /** For any thread. The engine skips as much of the job as it can, and still gives a last slice. */
    public void cancel() {
        isCancelled = true;
    }

    /** The time that this process has spent reading and matching the job, without waits. Valid in the receiver. */
    public long spentNanos() {
        return spentNanos;
    }

    boolean isCancelled() {
        return isCancelled;
    }

    void setSpentNanos(long nanos) {
        spentNanos = nanos;
    }
}

package io.sluice.broker.internal.delivery;

import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicLong;

/** The bytes waiting in all outboxes together. Past the limit, no events are let in until a quarter has drained. */
public final class Budget {
    private static final long MIN_LINGERING_BYTES = 16 << 20;

    private final long limit;
    private final AtomicLong used = new AtomicLong();
    private final Set<Runnable> waiting = new LinkedHashSet<>();
    private final AtomicLong lingering = new AtomicLong();
    private volatile boolean exhausted;

    public Budget(long limit) {
        this.limit = limit;
    }

    public long used() {
        return used.get();
    }

    boolean isExhausted() {
        return exhausted;
    }

    boolean isHalfUsed() {
        return used.get() > limit / 2;
    }

    /** Counts what the sockets of ended connections have not taken, or with a negative number gives it back. Says whether it fits. */
    public boolean linger(long bytes) {
        return lingering.addAndGet(bytes) <= Math.max(MIN_LINGERING_BYTES, limit / 4);
    }

    /** Whether events may go in now. If not, {@code whenOpen} runs once they may. */
    public boolean admits(Runnable whenOpen) {
        if (!exhausted) {
            return true;
        }
        synchronized (this) {
            if (exhausted) {
                waiting.add(whenOpen);
            }
            return !exhausted;
        }
    }

    /**
     * Waits while events already let in have overshot the limit by a quarter, which takes very many matches for each.
     * Publishers are all held by then, and the rule for slow subscribers ends the wait.
     */
    public void awaitBelowCeiling() {
        if (!exhausted) {
            return;
        }
        synchronized (this) {
            try {
                while (used.get() > limit + limit / 4) {
                    wait();
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new CancellationException("the broker is stopping");
            }
        }
    }

    /** Negative to give bytes back. */
    void charge(long bytes) {
        if (used.addAndGet(bytes) > limit || exhausted) {
            review();
        }
    }

    private synchronized void review() {
        notifyAll();
        if (used.get() > limit) {
            exhausted = true;
        }
        // Read again after the flag is set, in case the last bytes were given back in between.
        if (used.get() <= limit - limit / 4) {
            exhausted = false;
            waiting.forEach(Runnable::run);
            waiting.clear();
        }
    }
}

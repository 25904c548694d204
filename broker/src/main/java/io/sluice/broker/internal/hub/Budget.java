package io.sluice.broker.internal.hub;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicLong;

/** The bytes waiting in all outboxes together. Past the limit, no events are let in until a quarter has drained. */
final class Budget {
    private final long limit;
    private final AtomicLong used = new AtomicLong();
    private final List<Runnable> waiting = new ArrayList<>();
    private volatile boolean exhausted;

    Budget(long limit) {
        this.limit = limit;
    }

    boolean isExhausted() {
        return exhausted;
    }

    /** Whether events may go in now. If not, {@code whenOpen} runs once they may. */
    boolean admits(Runnable whenOpen) {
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
    void awaitBelowCeiling() {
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

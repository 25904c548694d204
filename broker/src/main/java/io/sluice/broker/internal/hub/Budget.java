package io.sluice.broker.internal.hub;

import java.util.ArrayList;
import java.util.List;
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

    /** Negative to give bytes back. */
    void charge(long bytes) {
        if (used.addAndGet(bytes) > limit || exhausted) {
            review();
        }
    }

    private synchronized void review() {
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

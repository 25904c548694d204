package io.sluice.broker.internal.delivery;

import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.limits.SubscriptionQuota;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;

/** The memory of all outboxes together. Past the limit, all publishers are held until a quarter has drained. For any thread. */
public final class OutboundMemory {
    private static final long MIN_LINGERING_BYTES = 16 << 20;

    private final Limits limits;
    private final SubscriptionQuota subscriptions;
    private final AtomicLong used = new AtomicLong();
    private final AtomicLong lingering = new AtomicLong();
    private final Set<Runnable> waiting = new LinkedHashSet<>();
    private volatile boolean exhausted;

    public OutboundMemory(Limits limits, SubscriptionQuota subscriptions) {
        this.limits = limits;
        this.subscriptions = subscriptions;
    }

    public long used() {
        return used.get();
    }

    /** The heap cannot hold both in full, so this shrinks as subscriptions take the second half of their memory. */
    public long limit() {
        long total = limits.totalBufferBytes();
        long taken = Math.max(0, subscriptions.usedBytes() - limits.subscriptionMemoryBytes() / 2);
        return Math.max(total / 4, total - taken);
    }

    /** Whether more events may be let in. If not, {@code whenOpen} runs once they may. */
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

    /** Whether events that had been let in already have overshot the limit by a quarter, so that even they must wait. */
    public boolean isOverCeiling() {
        return exhausted && used.get() > limit() + limit() / 4;
    }

    boolean isExhausted() {
        return exhausted;
    }

    boolean isHalfUsed() {
        return used.get() > limit() / 2;
    }

    /** Counts what the sockets of closing connections have not taken, and says whether it fits. Negative to give back. */
    boolean linger(long bytes) {
        return lingering.addAndGet(bytes) <= Math.max(MIN_LINGERING_BYTES, limit() / 4);
    }

    void retain(SharedBytes shared) {
        if (shared.references.getAndIncrement() == 0) {
            charge(shared.size);
        }
    }

    void release(SharedBytes shared) {
        if (shared.references.decrementAndGet() == 0) {
            charge(-shared.size);
        }
    }

    /** Negative to give bytes back. */
    void charge(long bytes) {
        if (used.addAndGet(bytes) > limit() || exhausted) {
            review().forEach(Runnable::run);
        }
    }

    /** Returns those to wake, who must be called outside the lock. */
    private synchronized List<Runnable> review() {
        long limit = limit();
        if (used.get() > limit) {
            exhausted = true;
        }
        // Read again after the flag is set, in case the last bytes were given back in between.
        if (used.get() > limit - limit / 4) {
            return List.of();
        }
        exhausted = false;
        List<Runnable> woken = List.copyOf(waiting);
        waiting.clear();
        return woken;
    }
}

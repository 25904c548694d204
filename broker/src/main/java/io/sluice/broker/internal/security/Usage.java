package io.sluice.broker.internal.security;

import io.sluice.broker.internal.limits.RateMeter;
import io.sluice.broker.internal.runtime.Clock;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.IntStream;

/** How much one user has of each {@link UserLimit}. Whoever keeps one must {@link UserQuotas#hold} it. For any thread. */
@SuppressWarnings("EnumOrdinal") // The counts are an atomic array.
public final class Usage {
    private final AtomicLongArray counts = new AtomicLongArray(UserLimit.values().length);
    final AtomicInteger holders = new AtomicInteger();
    private final Clock clock;
    private final RateMeter published;

    // A token bucket that holds a second of the rate, kept as how much is missing from it.
    private double debt;
    private long debtAt;

    /** Whether the last sweep found it unused, and nothing has used it since. */
    volatile boolean wasIdle;

    Usage(Clock clock) {
        this.clock = clock;
        this.debtAt = clock.nanoTime();
        this.published = new RateMeter(debtAt);
    }

    public long get(UserLimit limit) {
        return limit == UserLimit.RATE
                ? Math.round(published.perSecond(clock.nanoTime()))
                : counts.get(limit.ordinal());
    }

    /** Ends a {@link UserQuotas#hold}. */
    public void release() {
        holders.decrementAndGet();
    }

    /** Negative to give back. */
    public void add(UserLimit limit, long amount) {
        counts.addAndGet(limit.ordinal(), amount);
    }

    /** Says whether the rate allows these events now. More than a second's worth pass if the bucket is full, and are paid off after. */
    synchronized boolean tryPublish(int events, long perSecond) {
        long now = clock.nanoTime();
        debt = Math.max(0, debt - (now - debtAt) / 1e9 * perSecond);
        debtAt = now;
        if (perSecond == 0 || (debt > 0 && debt + events > perSecond)) {
            return false;
        }
        debt += events;
        return true;
    }

    public synchronized void countPublished(int events, long nowNanos) {
        published.add(events, nowNanos);
    }

    synchronized boolean isIdle(long perSecond) {
        return holders.get() == 0
                && IntStream.range(0, counts.length()).allMatch(i -> counts.get(i) == 0)
                && debt <= (clock.nanoTime() - debtAt) / 1e9 * Math.max(1, perSecond);
    }
}

package io.sluice.broker.internal.limits;

import java.util.concurrent.TimeUnit;

/** Counts events, and tells their rate over the last five to ten seconds. One thread at a time counts; any may read. */
public final class RateMeter {
    private static final long WINDOW_NANOS = TimeUnit.SECONDS.toNanos(5);
    private static final long LEAST_NANOS = TimeUnit.SECONDS.toNanos(1);

    private long total;
    private long windowStart;
    private long inWindow;
    private long inWindowBefore;
    private boolean hasWindowBefore;

    public RateMeter(long nowNanos) {
        this.windowStart = nowNanos;
    }

    public void add(long events, long nowNanos) {
        long windows = (nowNanos - windowStart) / WINDOW_NANOS;
        if (windows > 0) {
            inWindowBefore = windows == 1 ? inWindow : 0;
            inWindow = 0;
            windowStart += windows * WINDOW_NANOS;
            hasWindowBefore = true;
        }
        inWindow += events;
        total += events;
    }

    public long total() {
        return total;
    }

    /** Rounded to a tenth. */
    public double perSecond(long nowNanos) {
        long age = nowNanos - windowStart;
        if (age >= 2 * WINDOW_NANOS) {
            return 0;
        }
        boolean takesBoth = age < WINDOW_NANOS && hasWindowBefore;
        long nanos = takesBoth ? age + WINDOW_NANOS : Math.max(LEAST_NANOS, age);
        return Math.round(1e10 * (inWindow + (takesBoth ? inWindowBefore : 0)) / nanos) / 10.0;
    }
}

package io.sluice.rules.internal.run;

import io.sluice.rules.internal.state.Totals;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** Moves a watermark on at the clock's pace, once its rule has had no event for a while. Times are those of a monotonic clock. */
public final class IdleWatermark {
    private static final long NANOS_PER_MICRO = 1000;

    private final long idleNanos;
    private long base = Totals.NO_TIME;
    private long quietSinceNanos;

    public IdleWatermark(Duration idle) {
        this.idleNanos = idle.toNanos();
    }

    /** The rule has taken an event, or has just been started. */
    public void restart(long watermark, long nowNanos) {
        base = watermark;
        quietSinceNanos = nowNanos;
    }

    /** The watermark, if no event has come until then. */
    public long at(long nanos) {
        return base == Totals.NO_TIME
                ? base
                : base + Math.max(0, nanos - quietSinceNanos - idleNanos) / NANOS_PER_MICRO;
    }

    /** How long it will take to reach a watermark, and a day at most. */
    public long nanosUntil(long watermark, long nowNanos) {
        long day = TimeUnit.DAYS.toNanos(1);
        long quietNanos = nowNanos - quietSinceNanos;
        long micros = base == Totals.NO_TIME ? Long.MAX_VALUE : watermark - base;
        return Math.min(
                day, idleNanos - quietNanos + Math.min(quietNanos + day, TimeUnit.MICROSECONDS.toNanos(micros)));
    }
}

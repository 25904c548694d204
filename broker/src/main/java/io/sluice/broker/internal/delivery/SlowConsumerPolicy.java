package io.sluice.broker.internal.delivery;

import io.sluice.broker.internal.limits.Limits;
import java.util.ArrayDeque;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Decides when a subscriber has held publishers for too long. Times are in nanoseconds. */
final class SlowConsumerPolicy {
    private static final long SECOND = TimeUnit.SECONDS.toNanos(1);
    private static final long MINUTE = TimeUnit.MINUTES.toNanos(1);

    private record Hold(long start, long end) {}

    private final Limits limits;
    private final ArrayDeque<Hold> holds = new ArrayDeque<>(0);
    private boolean holding;
    private long holdingSince;

    /** While positive, what is left to drain by the deadline. */
    private long owedBytes;

    private long deadline;

    SlowConsumerPolicy(Limits limits) {
        this.limits = limits;
    }

    void startHolding(long now) {
        holding = true;
        holdingSince = now;
    }

    void stopHolding(long now) {
        holding = false;
        owedBytes = 0;
        held(holdingSince, now);
    }

    /** Holds that end in the same second are joined, so that a subscriber has about sixty at most. */
    void held(long from, long to) {
        long earlier = 0;
        if (!holds.isEmpty() && holds.getLast().end() / SECOND == to / SECOND) {
            Hold last = holds.removeLast();
            earlier = last.end() - last.start();
        }
        holds.add(new Hold(from - earlier, to));
        forgetOldHolds(to);
    }

    void drained(long bytes) {
        owedBytes -= bytes;
    }

    /**
     * Says why the subscriber must go, or returns null.
     *
     * @param inTheWay whether publishers are waiting for this backlog, because of its own limit or the broker's total
     */
    @Nullable
    String judge(long now, long backlogBytes, boolean inTheWay) {
        if (!inTheWay || backlogBytes == 0) {
            owedBytes = 0;
            return null;
        }
        if (owedBytes <= 0) {
            // Events in flight can overshoot the buffer by far, so the clock starts again with each half drained.
            owedBytes = Math.min(backlogBytes, limits.subscriberBufferBytes()) / 2;
            deadline = now + limits.drainTimeout().toNanos();
        } else if (now - deadline >= 0) {
            return "too slow: " + backlogBytes
                    + " bytes of events were waiting, and the buffer did not drain by half within "
                    + limits.drainTimeout().toMillis() + " ms";
        }
        return heldInLastMinute(now) > limits.maxHoldPerMinute().toNanos()
                ? "too slow: publishers were held for more than "
                        + limits.maxHoldPerMinute().toMillis() + " ms of the last minute"
                : null;
    }

    private long heldInLastMinute(long now) {
        forgetOldHolds(now);
        long held = holding ? Math.min(MINUTE, now - holdingSince) : 0;
        for (Hold hold : holds) {
            held += Math.min(hold.end() - hold.start(), hold.end() - (now - MINUTE));
        }
        return held;
    }

    private void forgetOldHolds(long now) {
        while (!holds.isEmpty() && now - holds.element().end() > MINUTE) {
            holds.remove();
        }
    }
}

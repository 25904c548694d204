package io.sluice.broker.internal.webhook;

import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.limits.SubscriptionQuota;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.IntSupplier;

/**
 * Bounds the posts in flight, each of which takes a socket and its buffers. Half of the slots are only for queues that
 * have no other, so that it takes many hanging endpoints to keep a queue from posting.
 */
public final class PostSlots {
    private static final int MAX_POSTS = 4096;

    /** The client's buffers and state for one request. The event's own bytes are charged apart. */
    private static final long POST_BYTES = 48 << 10;

    private final SubscriptionQuota quota;
    private final long maxByMemory;
    private final IntSupplier maxSockets;
    private final Set<Runnable> awaitingFirst = new LinkedHashSet<>();
    private final Set<Runnable> awaitingFurther = new LinkedHashSet<>();
    private Runnable whenIdle = () -> {};
    private int taken;

    /** {@code maxSockets} is what {@link #shareOf} gives. It is asked only once there is a post. */
    public PostSlots(SubscriptionQuota quota, Limits limits, IntSupplier maxSockets) {
        this.quota = quota;
        this.maxByMemory = limits.subscriptionMemoryBytes() / 4 / POST_BYTES;
        this.maxSockets = maxSockets;
    }

    /** How many of the process's sockets are set aside for posts. */
    public static int shareOf(int sockets) {
        return Math.min(MAX_POSTS, sockets / 4);
    }

    /**
     * Takes a slot, or else has {@code retry} run once there is one, after those that asked earlier.
     *
     * @param isFirst whether the queue has no other post in flight
     */
    boolean tryTake(boolean isFirst, Runnable retry) {
        if (!hasRoom(isFirst)) {
            (isFirst ? awaitingFirst : awaitingFurther).add(retry);
            return false;
        }
        taken++;
        quota.addForClient(POST_BYTES);
        return true;
    }

    void release() {
        taken--;
        quota.addForClient(-POST_BYTES);
        wake(awaitingFirst, true);
        wake(awaitingFurther, false);
        if (taken == 0) {
            whenIdle.run();
        }
    }

    /** Runs the step whenever no slot is taken, starting now. */
    void whenIdle(Runnable step) {
        whenIdle = step;
        if (taken == 0) {
            step.run();
        }
    }

    private boolean hasRoom(boolean isFirst) {
        long limit = Math.max(1, Math.min(maxByMemory, maxSockets.getAsInt()));
        return taken < (isFirst ? limit : limit / 2);
    }

    private void wake(Set<Runnable> waiting, boolean isFirst) {
        while (!waiting.isEmpty() && hasRoom(isFirst)) {
            Runnable next = waiting.iterator().next();
            waiting.remove(next);
            next.run();
        }
    }
}

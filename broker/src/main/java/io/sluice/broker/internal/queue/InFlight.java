package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.store.MessageReference;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An event of a queue that its dispatcher has in memory.
 *
 * <pre>
 * AVAILABLE --deliver--> DELIVERED --accept--> SETTLED
 *   ^    ^                 | | |                  ^
 *   |    +----requeue------+ | +--last failure--> DEAD_LETTERING
 *   +--- DELAYED &lt;--reject--+
 * </pre>
 */
final class InFlight {
    enum State {
        /** It waits for a consumer with credit. */
        AVAILABLE,
        /** A consumer has it, and owes an answer. */
        DELIVERED,
        /** A consumer has given it back, and it waits for the end of its back-off. */
        DELAYED,

        /** It has failed too often, and leaves the queue in the commit that stores its dead letter. */
        DEAD_LETTERING,
        /** It is done with, and its reference is to be deleted. */
        SETTLED
    }

    /** About the heap that it takes, with its reference and its entries in maps. */
    static final int BYTES = 280;

    MessageReference reference;
    State state = State.AVAILABLE;

    /** The consumer that has it. While it is available, the one that last failed with it, if any. */
    @Nullable
    QueueConsumer consumer;

    /** When it was last delivered or requeued. */
    long changedAt;

    /** While it is delayed: when that ends, by the monotonic clock. */
    long dueAt;

    /** Whether the store has yet to hear of its failures, or that it is settled. */
    boolean isUnwritten;

    /** The subqueues that have come to it, and must get it again if it comes back. */
    List<Subqueue> takers = List.of();

    InFlight(MessageReference reference) {
        this.reference = reference;
    }

    /** Whether it waits in its queue: no consumer has it, and it is not on its way out. */
    boolean isWaiting() {
        return state == State.AVAILABLE || state == State.DELAYED;
    }

    void addTaker(Subqueue subqueue) {
        takers = takers.isEmpty() ? new ArrayList<>(1) : takers;
        takers.add(subqueue);
    }

    long offset() {
        return reference.offset();
    }
}

package io.sluice.broker.internal.simulation;

import java.util.ArrayList;
import java.util.List;

/** An event as one commit stored it. */
final class StoredEvent {
    final SentEvent event;
    final long offset;

    /** The number of the store's write that holds it. */
    final int write;

    final int run;

    /** One for each queue that took it, including those that have let it go since. */
    final List<Reference> references = new ArrayList<>();

    long timeMillis;

    StoredEvent(SentEvent event, long offset, int write, int run) {
        this.event = event;
        this.offset = offset;
        this.write = write;
        this.run = run;
    }

    /** Whether its write has been lost, to a power cut or a restored copy. */
    boolean isLost() {
        return !equals(event.stored);
    }

    /** Null if no queue of that name took it. */
    Reference referenceIn(String queueName) {
        for (Reference reference : references) {
            if (reference.queue.name.equals(queueName)) {
                return reference;
            }
        }
        return null;
    }
}

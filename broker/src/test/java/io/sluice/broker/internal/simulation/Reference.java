package io.sluice.broker.internal.simulation;

import java.util.LinkedHashSet;
import java.util.Set;

/** A stored event's place in one queue: what the store says of it, and what consumers have seen and done. */
final class Reference {
    final StoredQueue queue;
    final StoredEvent stored;
    final int size;
    final long addedAt;
    final long addedAtMillis;

    /** The consumers that have received it and not answered. */
    final Set<Attachment> holders = new LinkedHashSet<>();

    /** The moment at which the store last deleted it. */
    long removedAt;

    boolean wasDiscardedAsExpired;
    int storedFailures;

    /** The failures that consumers are certain to have caused. */
    int certainFailures;

    int nacks;

    /** The value of {@link QueueActivity#lossesHandled} when it was stored. */
    int lossesBefore;

    boolean isAcknowledged;

    /** The first run of the broker in which a consumer received it, or 0. A fault that may lose its mark clears this. */
    int receivedInRun;

    /** The last run in which a consumer received it with no mark as redelivered, or 0. */
    int unmarkedInRun;

    /** The last run in which a consumer sent an acknowledgement that must count, or 0. */
    int settledInRun;

    Reference(StoredQueue queue, StoredEvent stored, int size, SimulatedClock clock) {
        this.queue = queue;
        this.stored = stored;
        this.size = size;
        this.addedAt = clock.moment();
        this.addedAtMillis = clock.elapsedMillis();
    }

    long offset() {
        return stored.offset;
    }

    Content content() {
        return stored.event.content;
    }

    boolean isInQueue() {
        return equals(queue.references.get(stored.offset));
    }

    @Override
    public String toString() {
        return stored.event + " in " + queue;
    }
}

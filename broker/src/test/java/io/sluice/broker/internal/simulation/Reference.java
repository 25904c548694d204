package io.sluice.broker.internal.simulation;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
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

    /** The steps that consumers have asked for with it. */
    final List<WorkerStep> steps = new ArrayList<>(0);

    /** The payloads by id of the filters that it matched in a set, or null. */
    Map<String, String> matches;

    // The moment at which the store last deleted it, and that write.
    long removedAt;
    int removedInWrite;

    /** The end of its back-off as the store has it, or 0, and the write that stored that. */
    long retryAtMillis;

    int failedInWrite;

    /** It must not be delivered before this much time has elapsed, in that run of the broker. */
    long notBeforeMillis;

    int notBeforeInRun;

    /** The last run in which a step was confirmed for it, or 0. */
    int steppedInRun;

    /** For a dead letter in its history. */
    boolean wasRedriven;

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

    boolean mayHaveBeenSent() {
        return queue.kind.isConsumed() && offset() < queue.watermark;
    }

    /** The events behind a backfill wait for it. */
    boolean isReadable() {
        return queue.backfill == null || offset() < queue.backfill.from();
    }

    @Override
    public String toString() {
        return stored.event + " in " + queue;
    }
}

package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.store.QueueDefinition;
import java.util.ArrayDeque;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One queue's consumers, and which of them gets each event. */
final class ConsumerRotation {
    /** A consumer that can take an event in this turn. */
    record Candidate(QueueConsumer consumer, PendingSend send) {}

    private final DurableQueue queue;
    private final DeliveryScheduler scheduler;
    private final InFlightMemory memory;
    private final Retries retries;

    /** The one that has waited longest for an event is first. */
    private final Set<QueueConsumer> consumers = new LinkedHashSet<>(2);

    /** Those that are to be told when the queue has nothing more for them. */
    private final Set<QueueConsumer> draining = new LinkedHashSet<>(0);

    /** Whether a consumer is paused, or an event is kept from the one that failed with it while no other has credit. */
    private boolean waitsForTime;

    ConsumerRotation(DurableQueue queue, DeliveryScheduler scheduler, InFlightMemory memory, Retries retries) {
        this.queue = queue;
        this.scheduler = scheduler;
        this.memory = memory;
        this.retries = retries;
    }

    Set<QueueConsumer> all() {
        return consumers;
    }

    void add(QueueConsumer consumer) {
        consumers.add(consumer);
    }

    void remove(QueueConsumer consumer) {
        consumers.remove(consumer);
        draining.remove(consumer);
    }

    void grant(QueueConsumer consumer, QueueConsumer.Grant grant) {
        consumer.limit = grant.limit();
        if (grant.drains()) {
            draining.add(consumer);
        } else {
            draining.remove(consumer);
        }
    }

    /** Only while this turn has sent nothing. A consumer whose outbox is full has not been offered what there is. */
    void finishDrains(Predicate<QueueConsumer> hasNothingLeft, Runnable wake) {
        for (Iterator<QueueConsumer> all = draining.iterator(); all.hasNext(); ) {
            QueueConsumer consumer = all.next();
            if (!hasCredit(consumer) || (hasNothingLeft.test(consumer) && consumer.hasRoom(wake))) {
                all.remove();
                consumer.finishDraining();
            }
        }
    }

    /** Whether the last turn kept back an event that a later one may send, with nothing but time between them. */
    boolean waitsForTime() {
        return waitsForTime;
    }

    void beginTurn() {
        waitsForTime = false;
    }

    /** The consumers that can take an event now. {@code wake} runs when a full outbox has room again. */
    ArrayDeque<Candidate> candidates(Predicate<QueueConsumer> hasEvents, Runnable wake, long now) {
        ArrayDeque<Candidate> candidates = new ArrayDeque<>();
        for (QueueConsumer consumer : consumers) {
            if (consumer.isPaused(now)) {
                waitsForTime = true;
            } else if (hasCredit(consumer) && hasEvents.test(consumer) && consumer.hasRoom(wake)) {
                candidates.add(new Candidate(consumer, scheduler.newSend(consumer.subscriber, consumer.id)));
            }
        }
        return candidates;
    }

    /**
     * Takes out the first candidate that may have the event, or returns null.
     *
     * @param isAnotherPreferred whether the consumer that last failed with the event must still leave it to the others
     */
    @Nullable
    Candidate pick(InFlight record, ArrayDeque<Candidate> candidates, boolean isAnotherPreferred) {
        for (Iterator<Candidate> rotation = candidates.iterator(); rotation.hasNext(); ) {
            Candidate candidate = rotation.next();
            QueueConsumer consumer = candidate.consumer();
            boolean hasJustFailed = isAnotherPreferred && consumer.equals(record.consumer) && consumers.size() > 1;
            waitsForTime |= hasJustFailed;
            if (!hasJustFailed && !(consumer.onLastTry != null && retries.isLastTry(record))) {
                rotation.remove();
                return candidate;
            }
        }
        return null;
    }

    /** Sends the consumer to the back of the line. */
    void onServed(QueueConsumer consumer) {
        if (consumers.size() > 1) {
            consumers.remove(consumer);
            consumers.add(consumer);
        }
    }

    boolean hasCredit(QueueConsumer consumer) {
        return consumer.credit(memory.maxPrefetch(), queue.kind() == QueueDefinition.Kind.GROUP) > 0;
    }
}

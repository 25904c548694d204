package io.sluice.broker.internal.queue;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.event.OffsetAndFlags;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.store.MessageReference;
import io.sluice.broker.internal.store.MessageStore;
import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.broker.internal.store.StoredMessage;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Wire;
import java.util.ArrayDeque;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Delivers one queue's events to its consumers, and takes them back from those that fail. It lasts while the queue has
 * consumers, or changes that are not yet written.
 */
final class QueueDispatcher implements DeliveryScheduler.Sender {
    /** Bounds a turn in which no consumer may take the events at the head of the queue. */
    private static final int MAX_SKIPPED_PER_TURN = 4096;

    private record Candidate(QueueConsumer consumer, PendingSend send) {}

    private final DurableQueue queue;
    private final InFlightTable table;
    private final MessageStore messages;
    private final DeliveryScheduler scheduler;
    private final DeadLetterPublisher deadLetters;
    private final InFlightMemory memory;
    private final QueuePolicy policy;
    private final Clock clock;
    private final Runnable wake;

    /** The one that has waited longest for an event is first. */
    private final Set<QueueConsumer> consumers = new LinkedHashSet<>(2);

    /** Whether an event is being kept from the consumer that failed with it, while no other has credit. */
    private boolean isAwaitingOtherConsumer;

    QueueDispatcher(
            DurableQueue queue,
            InFlightTable table,
            MessageStore messages,
            DeliveryScheduler scheduler,
            DeadLetterPublisher deadLetters,
            InFlightMemory memory,
            QueuePolicy policy,
            Clock clock) {
        this.queue = queue;
        this.table = table;
        this.messages = messages;
        this.scheduler = scheduler;
        this.deadLetters = deadLetters;
        this.memory = memory;
        this.policy = policy;
        this.clock = clock;
        this.wake = scheduler.wakerOf(this);
    }

    int consumerCount() {
        return consumers.size();
    }

    void attach(QueueConsumer consumer) {
        if (!consumer.queue().isGroup()) {
            detachAll(new SluiceException(Code.CONFLICT, false, "another connection has taken over " + queue));
        }
        consumers.add(consumer);
        consumer.dispatcher = this;
        consumer.progressAt = clock.nanoTime();
        scheduler.wake(this);
    }

    /** The consumer's unanswered events go to others. With {@code hasFailed}, each counts as a failure. */
    void detach(QueueConsumer consumer, boolean hasFailed) {
        consumers.remove(consumer);
        consumer.dispatcher = null;
        consumer.stopWaiting(wake);
        List.copyOf(consumer.delivered).forEach(record -> requeue(record, hasFailed));
        scheduler.wake(this);
    }

    void detachAll(SluiceException reason) {
        for (QueueConsumer consumer : List.copyOf(consumers)) {
            consumer.end(reason);
            detach(consumer, false);
        }
        // Even with no consumers, a deleted queue's dispatcher needs the turn in which it gives its memory back.
        scheduler.wake(this);
    }

    /** An acceptance counts even if it is late, and the event is by now with another consumer. */
    void settle(QueueConsumer consumer, long offset, Disposition disposition) {
        consumer.hasTimedOut = false;
        scheduler.wake(this);
        InFlight record = table.find(offset);
        if (record == null || record.state == InFlight.State.DEAD_LETTERING || offset >= queue.sentUpTo()) {
            return;
        }
        boolean isOwn = record.state == InFlight.State.DELIVERED && consumer.equals(record.consumer);
        if (isOwn && record.equals(consumer.delivered.iterator().next())) {
            consumer.progressAt = clock.nanoTime();
        }
        if (disposition == Disposition.ACCEPTED) {
            takeFromConsumer(record);
            remove(record);
        } else if (isOwn) {
            requeue(record, true);
        }
    }

    /** Is told of a reference that has just been committed. Before it, the queue ended at {@code previousEnd}. */
    void onAppended(MessageReference reference, long previousEnd) {
        if (!consumers.isEmpty()) {
            table.offer(reference, previousEnd);
        }
        scheduler.wake(this);
    }

    /** Whether the reference at this offset is the dispatcher's to release, and nobody else's. */
    boolean owns(long offset) {
        return table.hasRead(offset);
    }

    /** Releases an expired event in the current transaction, unless it is on its way somewhere. Says whether it did. */
    boolean expire(long offset) {
        InFlight record = table.find(offset);
        if (record == null || record.state != InFlight.State.AVAILABLE) {
            return false;
        }
        remove(record);
        table.writeChanges();
        return true;
    }

    void writeChanges() {
        table.writeChanges();
        writeWatermark();
        scheduler.wake(this);
    }

    /** Takes back the events whose ack timeout has passed. Returns whether it has anything left to time. */
    boolean runTimers(long now) {
        long timeout = policy.ackTimeout().toNanos();
        for (QueueConsumer consumer : consumers) {
            while (consumer.options.hasAckTimeout() && !consumer.delivered.isEmpty()) {
                InFlight oldest = consumer.delivered.iterator().next();
                if (Math.min(now - oldest.changedAt, now - consumer.progressAt) < timeout) {
                    break;
                }
                consumer.hasTimedOut = true;
                requeue(oldest, true);
                scheduler.wake(this);
            }
        }
        if (isAwaitingOtherConsumer) {
            scheduler.wake(this);
        }
        return table.hasDelivered();
    }

    @Override
    public boolean send() {
        isAwaitingOtherConsumer = false;
        if (consumers.isEmpty()) {
            if (table.isClean() && equals(queue.dispatcher)) {
                table.close();
                queue.dispatcher = null;
            }
            return false;
        }
        ArrayDeque<Candidate> candidates = table.hasMoreToDeliver() ? candidates() : new ArrayDeque<>(0);
        boolean hasProgressed = deliverFrom(0, candidates);
        if (!candidates.isEmpty()) {
            List<InFlight> read = table.read(DeliveryScheduler.EVENTS_PER_TURN);
            read.stream().filter(this::hasFailedTooOften).forEach(this::deadLetter);
            if (!read.isEmpty()) {
                deliverFrom(read.get(0).offset(), candidates);
                hasProgressed = true;
            }
        }
        writeWatermark();
        if (queue.kind() == QueueDefinition.Kind.GROUP && (hasProgressed || isAwaitingOtherConsumer)) {
            scheduler.runTimersOf(this);
        }
        return hasProgressed;
    }

    private void writeWatermark() {
        table.writeWatermark(() -> scheduler.writeSoon(this));
    }

    /** The consumers that can take an event now. */
    private ArrayDeque<Candidate> candidates() {
        ArrayDeque<Candidate> candidates = new ArrayDeque<>();
        for (QueueConsumer consumer : consumers) {
            if (consumer.credit(memory.maxPrefetch()) > 0 && consumer.hasRoom(wake)) {
                candidates.add(new Candidate(consumer, scheduler.newSend(consumer.subscriber, consumer.id)));
            }
        }
        return candidates;
    }

    /** Deals available events to the candidates in rotation, and says whether any was taken. */
    private boolean deliverFrom(long offset, ArrayDeque<Candidate> candidates) {
        long now = clock.nanoTime();
        int taken = 0;
        int skipped = 0;
        for (InFlight record = table.nextAvailable(offset);
                record != null && !candidates.isEmpty() && skipped < MAX_SKIPPED_PER_TURN;
                record = table.nextAvailable(record.offset() + 1)) {
            Candidate candidate = pick(record, candidates, now);
            if (candidate == null) {
                skipped++;
                continue;
            }
            deliver(record, candidate, now);
            if (++taken == DeliveryScheduler.EVENTS_PER_TURN || scheduler.isRoundFull()) {
                candidates.clear();
            } else if (candidate.consumer().credit(memory.maxPrefetch()) > 0
                    && !candidate.send().isFull()) {
                candidates.add(candidate);
            }
        }
        return taken > 0;
    }

    /** Takes the first candidate that may have the event out of the rotation, or returns null. */
    private @Nullable Candidate pick(InFlight record, ArrayDeque<Candidate> candidates, long now) {
        for (Iterator<Candidate> rotation = candidates.iterator(); rotation.hasNext(); ) {
            Candidate candidate = rotation.next();
            QueueConsumer consumer = candidate.consumer();
            // Another consumer gets the first chance, but the event does not wait for one for ever.
            boolean hasJustFailed = consumer.equals(record.consumer)
                    && consumers.size() > 1
                    && now - record.changedAt < policy.ackTimeout().toNanos();
            isAwaitingOtherConsumer |= hasJustFailed;
            if (!hasJustFailed && !(consumer.holdsEventOnLastTry && isLastTry(record))) {
                rotation.remove();
                return candidate;
            }
        }
        return null;
    }

    private void deliver(InFlight record, Candidate candidate, long now) {
        QueueConsumer consumer = candidate.consumer();
        StoredMessage message = messages.read(record.reference);
        if (!consumer.user().mayRead(message.events(), message.event())) {
            // The right has been taken away since the event was stored.
            remove(record);
            return;
        }
        int flags = record.offset() < queue.sentUpTo() ? Wire.REDELIVERED : 0;
        candidate.send().add(message, OffsetAndFlags.of(record.offset(), flags));
        queue.markSent(record.offset());
        table.move(record, InFlight.State.DELIVERED);
        record.consumer = consumer;
        record.changedAt = now;
        consumer.delivered.add(record);
        consumer.holdsEventOnLastTry |= isLastTry(record);
        if (consumers.size() > 1) {
            consumers.remove(consumer);
            consumers.add(consumer);
        }
    }

    private void requeue(InFlight record, boolean hasFailed) {
        takeFromConsumer(record);
        record.changedAt = clock.nanoTime();
        if (hasFailed && queue.kind() == QueueDefinition.Kind.GROUP) {
            table.countFailure(record);
            scheduler.writeSoon(this);
        }
        if (hasFailedTooOften(record)) {
            deadLetter(record);
        } else {
            table.move(record, InFlight.State.AVAILABLE);
        }
        // A detached consumer is not kept in memory.
        record.consumer = requireNonNull(record.consumer).isAttached() ? record.consumer : null;
    }

    private void takeFromConsumer(InFlight record) {
        if (record.state == InFlight.State.DELIVERED) {
            QueueConsumer consumer = requireNonNull(record.consumer);
            consumer.delivered.remove(record);
            consumer.holdsEventOnLastTry &= !isLastTry(record);
        }
    }

    private void deadLetter(InFlight record) {
        table.move(record, InFlight.State.DEAD_LETTERING);
        deadLetters.add(queue, record.reference, transaction -> {
            remove(record);
            table.writeChanges();
            transaction.onFailure(() -> table.move(record, InFlight.State.DEAD_LETTERING));
        });
    }

    private void remove(InFlight record) {
        table.move(record, InFlight.State.SETTLED);
        scheduler.writeSoon(this);
    }

    private boolean isLastTry(InFlight record) {
        return record.reference.failures() > 0 && record.reference.failures() == policy.maxTries() - 1;
    }

    private boolean hasFailedTooOften(InFlight record) {
        return record.reference.failures() >= policy.maxTries();
    }
}

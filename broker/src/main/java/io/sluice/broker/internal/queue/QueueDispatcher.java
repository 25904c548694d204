package io.sluice.broker.internal.queue;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.event.Events;
import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.event.MessageProperties;
import io.sluice.broker.internal.event.OffsetAndFlags;
import io.sluice.broker.internal.metrics.Meters;
import io.sluice.broker.internal.queue.ConsumerRotation.Candidate;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.store.MessageReference;
import io.sluice.broker.internal.store.MessageStore;
import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.broker.internal.store.QueueSettings;
import io.sluice.broker.internal.store.StoredMessage;
import io.sluice.broker.internal.store.Transaction;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.ReplyTo;
import io.sluice.client.internal.Wire;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Delivers one queue's events to its consumers, and takes them back from those that fail. It lasts while the queue has
 * consumers, or changes that are not yet written.
 */
final class QueueDispatcher implements DeliveryScheduler.Sender {
    /** Bounds a turn in which no consumer may take the events at the head of the queue. */
    private static final int MAX_SKIPPED_PER_TURN = 4096;

    private final DurableQueue queue;
    private final InFlightTable table;
    private final MessageStore messages;
    private final DeliveryScheduler scheduler;
    private final Retries retries;
    private final Meters meters;

    private final QueuePolicy policy;
    private final Clock clock;
    private final Runnable wake;

    private final ConsumerRotation consumers;
    private final Supplier<Subqueues> newSubqueues;

    /** The rights under which events were last skipped, or null if none was. */
    private @Nullable User skippedFor;

    QueueDispatcher(
            DurableQueue queue,
            InFlightTable table,
            MessageStore messages,
            DeliveryScheduler scheduler,
            DeadLetterPublisher deadLetters,
            InFlightMemory memory,
            QueuePolicy policy,
            Meters meters,
            Clock clock,
            Supplier<Subqueues> newSubqueues) {
        this.newSubqueues = newSubqueues;
        this.meters = meters;
        this.queue = queue;
        this.table = table;
        this.messages = messages;
        this.scheduler = scheduler;
        this.retries = new Retries(queue, table, deadLetters, policy, clock, () -> scheduler.writeSoon(this));
        this.consumers = new ConsumerRotation(queue, scheduler, memory, retries);
        this.policy = policy;
        this.clock = clock;
        this.wake = scheduler.wakerOf(this);
    }

    int consumerCount() {
        return consumers.all().size();
    }

    boolean hasOpenConsumer() {
        for (QueueConsumer consumer : consumers.all()) {
            if (!consumer.subscriber.isClosed()) {
                return true;
            }
        }
        return false;
    }

    /** Whether it has consumers, has sent all that it can read, and no more than that many bytes are unsettled. */
    boolean isStarved(long maxUnsettledBytes) {
        return !consumers.all().isEmpty() && !table.hasMoreToDeliver() && table.bytes() <= maxUnsettledBytes;
    }

    QueueInfo.Activity activity() {
        return new QueueInfo.Activity(
                consumers.all().size(), table.deliveredCount(), table.delayedCount(), queue.lastFailure);
    }

    /** As {@link InFlightTable#references}. */
    List<MessageReference> references(long from, int most) {
        return table.references(from, most);
    }

    void attach(QueueConsumer consumer) {
        if (!isGroup()) {
            detachAll(new SluiceException(Code.CONFLICT, false, "another connection has taken over " + queue));
        }
        consumers.add(consumer);
        consumer.dispatcher = this;
        if (consumer.selector == null) {
            queue.plainConsumers++;
            if (queue.keepsUnselected()) {
                scheduler.writeSoon(this);
            }
        }
        consumer.progressAt = clock.nanoTime();
        scheduler.wake(this);
    }

    /** The consumer's unanswered events go to others. With {@code hasFailed}, each counts as a failure. */
    void detach(QueueConsumer consumer, boolean hasFailed) {
        consumers.remove(consumer);
        consumer.dispatcher = null;
        if (consumer.selector == null) {
            queue.plainConsumers--;
        } else {
            QueueSelectors.countUser(consumer.selector, -1);
        }
        consumer.stopWaiting(wake);
        for (InFlight record : List.copyOf(consumer.delivered)) {
            takeBack(record);
            if (hasFailed) {
                retries.onLost(record, consumer, DeadLetter.DISCONNECTED);
            } else {
                table.move(record, InFlight.State.AVAILABLE);
            }
        }
        scheduler.wake(this);
    }

    void detachAll(SluiceException reason) {
        for (QueueConsumer consumer : List.copyOf(consumers.all())) {
            dismiss(consumer, reason);
        }
        // Even with no consumers, a deleted queue's dispatcher needs the turn in which it gives its memory back.
        scheduler.wake(this);
    }

    void detachUsersOf(DurableQueue selector) {
        for (QueueConsumer consumer : List.copyOf(consumers.all())) {
            if (selector.equals(consumer.selector)) {
                dismiss(
                        consumer,
                        new SluiceException(Code.CONFLICT, true, queue + " has been changed; subscribe again"));
            }
        }
    }

    void grant(QueueConsumer consumer, QueueConsumer.Grant grant) {
        consumers.grant(consumer, grant);
        scheduler.wake(this);
    }

    /** An acceptance counts even if it is late, and the event is by now with another consumer. */
    void settle(Settlement settlement) {
        QueueConsumer consumer = settlement.consumer();
        consumer.hasTimedOut = false;
        scheduler.wake(this);
        if (!isUnsettled(settlement.offset())) {
            return;
        }
        InFlight record = requireNonNull(table.find(settlement.offset()));
        boolean isOwn = record.state == InFlight.State.DELIVERED && consumer.equals(record.consumer);
        if (isOwn
                && (settlement.disposition() == Disposition.IN_PROGRESS
                        || record.equals(consumer.delivered.iterator().next()))) {
            consumer.progressAt = clock.nanoTime();
        }
        if (settlement.disposition() == Disposition.ACCEPTED) {
            takeFromConsumer(record);
            remove(record);
        } else if (isOwn && settlement.disposition() == Disposition.RELEASED) {
            takeBack(record);
            table.move(record, InFlight.State.AVAILABLE);
        } else if (isOwn
                && settlement.disposition() == Disposition.DISCARDED
                && queue.hasExpired(record.reference, clock.currentTimeMillis())) {
            // This is how a JMS client answers a message that has expired while it was prefetched.
            takeFromConsumer(record);
            remove(record);
            meters.dropped.add("expired", 1);
        } else if (isOwn && settlement.disposition() == Disposition.DISCARDED) {
            takeBack(record);
            retries.onDiscarded(record, settlement.reason());
        } else if (isOwn && settlement.disposition() == Disposition.FAILED) {
            takeBack(record);
            retries.onRejected(record, settlement);
            if (settlement.minPauseMillis() > 0) {
                consumer.pauseUntil(clock.nanoTime() + TimeUnit.MILLISECONDS.toNanos(settlement.minPauseMillis()));
            }
        }
    }

    /** Whether the event has been sent, and can still be accepted. */
    boolean isUnsettled(long offset) {
        InFlight record = table.find(offset);
        return record != null && record.state != InFlight.State.DEAD_LETTERING && offset < queue.sentUpTo();
    }

    /** Accepts an unsettled event in the current transaction. If that is refused, the event stays with its consumer. */
    void acceptIn(Transaction transaction, Settlement acceptance) {
        InFlight record = table.find(acceptance.offset());
        if (record == null) {
            return;
        }
        QueueConsumer consumer = acceptance.consumer();
        boolean isOwn = record.state == InFlight.State.DELIVERED && consumer.equals(record.consumer);
        InFlight.State before = record.isWaiting() ? record.state : InFlight.State.AVAILABLE;
        settle(acceptance);
        table.writeChanges();
        transaction.onFailure(() -> {
            if (isOwn) {
                giveTo(consumer, record);
            } else {
                // Another consumer's answer may have come since, and been ignored.
                record.consumer = null;
                table.move(record, before);
            }
        });
    }

    /** The oldest event that no consumer has, or null. */
    @Nullable
    MessageReference oldestWaiting() {
        // If nobody else needs this dispatcher, its turn closes it.
        scheduler.wake(this);
        InFlight oldest = table.oldestWaiting();
        for (boolean hasMore = true;
                hasMore && (oldest == null || !table.isBelowCursor(oldest));
                oldest = table.oldestWaiting()) {
            List<InFlight> read = table.readToTrim();
            read.forEach(retries::onRead);
            hasMore = !read.isEmpty();
        }
        return oldest == null ? null : oldest.reference;
    }

    /** Releases an event in the current transaction, unless it is on its way somewhere. {@code cause} labels the count. */
    void drop(long offset, String cause) {
        if (release(offset)) {
            meters.dropped.add(cause, 1);
        }
    }

    /** As {@link #drop}, and uncounted. Returns whether it did. */
    boolean release(long offset) {
        InFlight record = table.fetch(offset, unused -> {});
        if (record == null || !record.isWaiting()) {
            return false;
        }
        remove(record);
        table.writeChanges();
        return true;
    }

    /** Gives it a turn, in which it closes if nobody needs it. */
    void wake() {
        scheduler.wake(this);
    }

    /** Its limits may have changed, and with them its timers. */
    void onRedefined() {
        consumers.all().forEach(QueueConsumer::resume);
        scheduler.wake(this);
    }

    /** Is told of a reference that has just been committed. Before it, the queue ended at {@code previousEnd}. */
    void onAppended(MessageReference reference, long previousEnd) {
        if (!consumers.all().isEmpty() && !queue.needsSubqueues()) {
            table.offer(reference, previousEnd);
        }
        scheduler.wake(this);
    }

    /** Whether the reference at this offset is the dispatcher's to release, and nobody else's. */
    boolean owns(long offset) {
        return table.hasRead(offset);
    }

    void writeChanges() {
        if (queue.plainConsumers > 0 && queue.keepsUnselected()) {
            table.notePlainConsumer();
        }
        table.writeChanges();
        writeWatermark();
        scheduler.wake(this);
    }

    /** Ends the ack timeouts and back-offs that have run out. Returns whether it has anything left to time. */
    boolean runTimers(long now) {
        long timeout = ackTimeoutNanos();
        for (QueueConsumer consumer : consumers.all()) {
            while (timeout > 0 && isTimed(consumer) && !consumer.delivered.isEmpty()) {
                InFlight oldest = consumer.delivered.iterator().next();
                if (Math.min(now - oldest.changedAt, now - consumer.progressAt) < timeout) {
                    break;
                }
                consumer.hasTimedOut = true;
                takeBack(oldest);
                retries.onLost(oldest, consumer, DeadLetter.TIMED_OUT);
                scheduler.wake(this);
            }
        }
        if (retries.releaseDue(now) || consumers.waitsForTime()) {
            scheduler.wake(this);
        }
        return hasTimers();
    }

    @Override
    public boolean send() {
        consumers.beginTurn();
        if (consumers.all().isEmpty()) {
            if (table.isClean() && equals(queue.dispatcher)) {
                table.close();
                queue.dispatcher = null;
            }
            return false;
        }
        if (queue.needsSubqueues() && queue.subqueues == null) {
            queue.subqueues = newSubqueues.get();
        } else if (!queue.needsSubqueues() && queue.subqueues != null) {
            queue.subqueues.close();
            queue.subqueues = null;
        }
        boolean hasProgressed = queue.subqueues == null ? sendInOrder() : sendFrom(queue.subqueues);
        writeWatermark();
        if (hasTimers()) {
            scheduler.runTimersOf(this);
        }
        return hasProgressed;
    }

    private boolean sendInOrder() {
        ArrayDeque<Candidate> candidates = table.hasMoreToDeliver() && !isBlocked()
                ? consumers.candidates(consumer -> true, wake, clock.nanoTime())
                : new ArrayDeque<>(0);
        boolean hasProgressed = deliverFrom(0, candidates);
        if (!candidates.isEmpty()) {
            List<InFlight> read = table.read(DeliveryScheduler.EVENTS_PER_TURN);
            read.forEach(retries::onRead);
            if (!read.isEmpty() && !isBlocked()) {
                deliverFrom(read.get(0).offset(), candidates);
            }
            hasProgressed |= !read.isEmpty();
        }
        if (!hasProgressed && !queue.hasJournalledBelow(Long.MAX_VALUE)) {
            consumers.finishDrains(consumer -> true, wake);
        }
        return hasProgressed;
    }

    /** Each consumer in turn takes the next event of its subqueue. */
    private boolean sendFrom(Subqueues subqueues) {
        long now = clock.nanoTime();
        ArrayDeque<Candidate> candidates =
                consumers.candidates(consumer -> subqueues.canGive(subqueues.of(consumer)) && !isBlocked(), wake, now);
        // Before anything is sent in this turn, so that no event comes behind the end of a drain.
        consumers.finishDrains(
                consumer -> isBlocked() || consumer.onLastTry != null || subqueues.isExhausted(subqueues.of(consumer)),
                wake);
        boolean hasProgressed = false;
        for (int tries = 0;
                !candidates.isEmpty()
                        && tries < DeliveryScheduler.EVENTS_PER_TURN
                        && !scheduler.isRoundFull()
                        && !isBlocked();
                tries++) {
            Candidate candidate = candidates.remove();
            Subqueue subqueue = subqueues.of(candidate.consumer());
            InFlight record = subqueues.take(subqueue, table, retries);
            if (record != null && candidate.consumer().onLastTry != null && retries.isLastTry(record)) {
                subqueues.putBack(record);
                continue;
            }
            hasProgressed = true;
            if (record != null) {
                deliver(record, candidate, now);
                if (record.isWaiting()) {
                    subqueues.putBack(record);
                } else if (candidate.consumer().isAttached()
                        && consumers.hasCredit(candidate.consumer())
                        && !candidate.send().isFull()) {
                    candidates.add(candidate);
                }
            }
        }
        if (consumers.all().stream().anyMatch(consumer -> subqueues.of(consumer).hasDelayed())) {
            scheduler.wakeLater(this);
        }
        // The scan comes last. It may update references, and a read would not see that before the commit.
        return subqueues.scan(consumers.all(), table, wake) || hasProgressed;
    }

    private boolean isGroup() {
        return queue.kind() == QueueDefinition.Kind.GROUP;
    }

    /** An exclusive queue keeps its order: while an event waits for its next try, so do those behind it. */
    private boolean isBlocked() {
        return !isGroup() && table.delayedCount() > 0;
    }

    private boolean hasTimers() {
        return table.delayedCount() > 0
                || consumers.waitsForTime()
                || (table.deliveredCount() > 0 && ackTimeoutNanos() > 0);
    }

    /** A timeout of the queue's own holds for every client. A webhook's sender times its posts itself. */
    private boolean isTimed(QueueConsumer consumer) {
        QueueSettings settings = queue.definition().settings();
        return consumer.options.hasAckTimeout() || (settings.ackTimeoutMillis() != 0 && settings.webhook() == null);
    }

    private long ackTimeoutNanos() {
        return TimeUnit.MILLISECONDS.toNanos(policy.ackTimeoutMillisOf(queue.definition()));
    }

    private void writeWatermark() {
        table.writeWatermark(() -> scheduler.writeSoon(this));
    }

    /** Deals available events to the candidates in rotation, and says whether any was taken. */
    private boolean deliverFrom(long offset, ArrayDeque<Candidate> candidates) {
        long now = clock.nanoTime();
        int taken = 0;
        int skipped = 0;
        for (InFlight record = table.nextAvailable(offset);
                record != null && !candidates.isEmpty() && skipped < MAX_SKIPPED_PER_TURN;
                record = table.nextAvailable(record.offset() + 1)) {
            // Another consumer gets the first chance, but the event does not wait for one for ever.
            Candidate candidate = consumers.pick(
                    record, candidates, record.consumer != null && now - record.changedAt < ackTimeoutNanos());
            if (candidate == null && isGroup()) {
                skipped++;
                continue;
            } else if (candidate == null) {
                // An exclusive queue keeps its order, so nothing that is read later may go either.
                candidates.clear();
                break;
            }
            deliver(record, candidate, now);
            if (!candidate.consumer().isAttached()) {
                break;
            } else if (++taken == DeliveryScheduler.EVENTS_PER_TURN || scheduler.isRoundFull()) {
                candidates.clear();
            } else if (consumers.hasCredit(candidate.consumer())
                    && !candidate.send().isFull()) {
                candidates.add(candidate);
            }
        }
        return taken > 0;
    }

    private void deliver(InFlight record, Candidate candidate, long now) {
        QueueConsumer consumer = candidate.consumer();
        if ((queue.definition().settings().expireMillis() != 0 || record.reference.expiresAtMillis() != 0)
                && queue.hasExpired(record.reference, clock.currentTimeMillis())) {
            remove(record);
            meters.dropped.add("expired", 1);
            return;
        }
        if (skippedFor != null && !skippedFor.equals(consumer.user())) {
            // Later events must not pass the skipped ones, which only a new dispatcher reads again.
            dismiss(
                    consumer,
                    new SluiceException(Code.CONFLICT, true, "the user's rights have changed; connect again"));
            return;
        }
        StoredMessage message = messages.read(record.reference);
        if (!Events.isReadableBy(consumer.user(), message.events(), message.event())
                && !ReplyTo.isTemporary(queue.definition().name())) {
            onUnreadable(record, message, consumer);
            return;
        }
        int flags = isRedelivery(record, consumer) ? Wire.REDELIVERED : 0;
        MatchList matches =
                consumer.detail == MatchList.Detail.NONE ? null : messages.matchesOf(queue, record.reference);
        candidate
                .send()
                .add(
                        message,
                        OffsetAndFlags.of(record.offset(), flags),
                        matches == null ? null : matches.with(consumer.detail));
        if (queue.definition().settings().webhook() != null) {
            candidate.send().setStoredTime(record.offset(), record.reference.timeMillis());
        }
        if (record.reference.failures() > 0) {
            candidate.send().setFailures(record.offset(), record.reference.failures());
        }
        consumer.sent++;
        queue.markSent(record.offset());
        record.changedAt = now;
        giveTo(consumer, record);
        consumers.onServed(consumer);
    }

    /** An AMQP client gives back what it has only prefetched, and JMS does not count that as a delivery. */
    private boolean isRedelivery(InFlight record, QueueConsumer consumer) {
        boolean wasSent =
                queue.subqueues == null ? record.offset() < queue.sentUpTo() : queue.subqueues.wasSent(record.offset());
        return record.reference.failures() > 0
                || (consumer.options.isAmqp() ? queue.wasSentBeforeStart(record.offset()) : wasSent);
    }

    /** An event is dropped only if the queue's owner has lost the right to it. One consumer may have fewer rights, from a JWT. */
    private void onUnreadable(InFlight record, StoredMessage message, QueueConsumer consumer) {
        Payer payer = queue.payer();
        if (queue.definition().attributes().hasManyBindings()) {
            // A session keeps the event in case the right returns.
            table.skip(record);
            skippedFor = consumer.user();
        } else if ((payer == null || queue.definition().owner().isEmpty())
                ? MessageProperties.isSystem(message.events(), message.event())
                : Events.isReadableBy(payer.user(), message.events(), message.event())) {
            dismiss(consumer, consumer.user().forbidden("read all the events of " + queue));
        } else {
            remove(record);
        }
    }

    private void dismiss(QueueConsumer consumer, SluiceException reason) {
        consumer.end(reason);
        detach(consumer, false);
    }

    private void giveTo(QueueConsumer consumer, InFlight record) {
        table.move(record, InFlight.State.DELIVERED);
        record.consumer = consumer;
        consumer.delivered.add(record);
        consumer.onLastTry = retries.isLastTry(record) ? record : consumer.onLastTry;
    }

    /** The caller then gives the record its next state. */
    private void takeBack(InFlight record) {
        takeFromConsumer(record);
        record.changedAt = clock.nanoTime();
        // A detached consumer is not kept in memory.
        QueueConsumer last = requireNonNull(record.consumer);
        record.consumer = last.isAttached() && !last.options.isAmqp() ? last : null;
    }

    private void takeFromConsumer(InFlight record) {
        if (record.state == InFlight.State.DELIVERED) {
            QueueConsumer consumer = requireNonNull(record.consumer);
            consumer.delivered.remove(record);
            consumer.onLastTry = record.equals(consumer.onLastTry) ? null : consumer.onLastTry;
        }
    }

    private void remove(InFlight record) {
        table.move(record, InFlight.State.SETTLED);
        scheduler.writeSoon(this);
    }
}

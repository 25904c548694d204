package io.sluice.broker.internal.queue;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.metrics.Meters;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.store.Database;
import io.sluice.broker.internal.store.ExpiryIndex;
import io.sluice.broker.internal.store.LastValueIndex;
import io.sluice.broker.internal.store.MessageReference;
import io.sluice.broker.internal.store.MessageStore;
import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.broker.internal.store.StoredMessage;

/** Deletes events whose own expiry time has come, from the queues that discard them. */
public final class ExpirySweeper implements Chore {
    private static final int REFERENCES_PER_STEP = 512;

    private final QueueRegistry registry;
    private final MessageStore messages;
    private final ExpiryIndex expiries;
    private final LastValueIndex lastValues;
    private final Meters meters;
    private final Database database;
    private final Clock clock;

    public ExpirySweeper(
            QueueRegistry registry,
            MessageStore messages,
            ExpiryIndex expiries,
            LastValueIndex lastValues,
            Database database,
            Meters meters,
            Clock clock) {
        this.registry = registry;
        this.messages = messages;
        this.expiries = expiries;
        this.lastValues = lastValues;
        this.database = database;
        this.meters = meters;
        this.clock = clock;
    }

    @Override
    public boolean step() {
        long now = clock.currentTimeMillis();
        if (!expiries.isDue(now)) {
            return false;
        }
        for (ExpiryIndex.Expired expired : expiries.takeExpired(now, REFERENCES_PER_STEP)) {
            DurableQueue queue = registry.get(expired.queueId());
            // The index has the reference as it first was, and a selector may have claimed it since.
            MessageReference reference = expired.reference().isUnselected()
                    ? messages.reference(queue, expired.reference().offset())
                    : expired.reference();
            if (!queue.isDeleted() && reference != null) {
                release(queue, reference);
            }
        }
        return true;
    }

    private void release(DurableQueue queue, MessageReference reference) {
        // A delivery that has begun is finished: the one consumer may be waiting to complete it.
        if (queue.kind() == QueueDefinition.Kind.DURABLE
                && queue.definition().attributes().discardsExpired()
                && reference.offset() < queue.sentUpTo()) {
            return;
        }
        if (queue.dispatcher != null && queue.dispatcher.owns(reference.offset())) {
            queue.dispatcher.drop(reference.offset(), "expired");
            return;
        }
        if (queue.keyField != null) {
            StoredMessage message = messages.read(reference);
            lastValues.set(queue, requireNonNull(queue.keyField.keyOf(message.events(), message.event())), null);
        }
        messages.release(queue, reference);
        if (queue.kind().isConsumed()) {
            database.transaction().afterCommit(() -> meters.dropped.add("expired", 1));
        }
    }
}

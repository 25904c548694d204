package io.sluice.broker.internal.delivery;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/** A connection's place in its outbox. Every protocol reads through one, on the connection's thread. */
public final class OutboxCursor {
    private final Outbox outbox;
    private @Nullable DeliveryBatch batch;
    private int entry;

    public OutboxCursor(Outbox outbox) {
        this.outbox = outbox;
    }

    /** Whether a batch has been begun, and has events left. */
    public boolean hasDelivery() {
        return batch != null;
    }

    public Delivery nextDelivery() {
        DeliveryBatch from = requireNonNull(batch);
        Delivery delivery = new Delivery(from, entry);
        entry = from.next(entry);
        batch = entry < from.end() ? from : null;
        return delivery;
    }

    /**
     * The batch that has been begun, or else the next item, or null if the outbox is empty. A batch's events are then
     * read with {@link #nextDelivery}. Its memory stays charged until the cursor moves past it.
     */
    public Outbox.@Nullable Item nextItem() {
        if (batch != null) {
            return batch;
        }
        Outbox.Item item = outbox.poll();
        if (item instanceof DeliveryBatch events) {
            batch = events;
            entry = 0;
        }
        return item;
    }

    /** Forgets the rest of the batch that has been begun. */
    public void skipBatch() {
        batch = null;
    }
}

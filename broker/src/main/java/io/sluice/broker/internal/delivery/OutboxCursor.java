package io.sluice.broker.internal.delivery;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.event.Events;
import io.sluice.broker.internal.event.MessageProperties;
import io.sluice.broker.internal.event.ReplyHeaders;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A connection's place in its outbox. Every protocol reads through one, on the connection's thread. */
public final class OutboxCursor {
    private final Outbox outbox;
    private @Nullable DeliveryBatch batch;
    private int entry;
    private int id;
    private boolean showsRepliesAsHeaders = true;

    public OutboxCursor(Outbox outbox) {
        this.outbox = outbox;
    }

    /** For MQTT, which has properties of its own for requests and replies. */
    public void leaveRepliesAsProperties() {
        showsRepliesAsHeaders = false;
    }

    /** Whether a batch has been begun, and has events left. */
    public boolean hasDelivery() {
        return batch != null;
    }

    /** The next event, with all its ids. A subscription whose events are reshaped gets a delivery of its own. */
    public Delivery nextDelivery() {
        DeliveryBatch from = requireNonNull(batch);
        int left = from.idCount(entry) - id;
        int plain = outbox.hasReshapers() ? 0 : left;
        while (plain < left && !outbox.isReshaped(from.id(entry, id + plain))) {
            plain++;
        }
        return take(needsReplyHeaders(from) ? 1 : Math.max(1, plain));
    }

    /** The next event with one of its ids, for a protocol that sends it again for each subscription. */
    public Delivery nextCopy() {
        boolean isRepeat = id > 0;
        Delivery copy = take(1);
        if (isRepeat) {
            outbox.onRepeated(copy.bytes());
        }
        return copy;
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
            id = 0;
        }
        return item;
    }

    /** Forgets the rest of the batch that has been begun. */
    public void skipBatch() {
        batch = null;
    }

    private boolean needsReplyHeaders(DeliveryBatch from) {
        return showsRepliesAsHeaders && MessageProperties.isRequestOrReply(from.events(), from.event(entry));
    }

    private Delivery take(int ids) {
        DeliveryBatch from = requireNonNull(batch);
        Delivery delivery = new Delivery(from, entry, id, ids);
        Reshaper reshaper = outbox.reshaperOf(delivery.id(0));
        if (reshaper != null) {
            delivery = new Delivery(from.replacing(entry, delivery.id(0), reshaper.apply(delivery)), 0, 0, 1);
        }
        if (needsReplyHeaders(from)) {
            Map<String, String> added = ReplyHeaders.missingFrom(delivery.events(), delivery.event());
            delivery = new Delivery(
                    from.replacing(
                            entry, delivery.id(0), Events.changed(delivery.events(), delivery.event(), added, null)),
                    0,
                    0,
                    1);
        }
        id += ids;
        if (id == from.idCount(entry)) {
            id = 0;
            entry = from.next(entry);
            batch = entry < from.end() ? from : null;
        }
        return delivery;
    }
}

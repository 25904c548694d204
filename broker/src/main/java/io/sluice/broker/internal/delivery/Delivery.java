package io.sluice.broker.internal.delivery;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.sluice.broker.internal.event.Events;
import io.sluice.broker.internal.event.MessageProperties;
import io.sluice.broker.internal.event.OffsetAndFlags;
import io.sluice.core.internal.read.EventBatch;
import java.util.function.BiConsumer;

/** One event for some of a connection's subscriptions: a view of one entry of a {@link DeliveryBatch}. */
public final class Delivery {
    private final DeliveryBatch batch;
    private final int entry;

    Delivery(DeliveryBatch batch, int entry) {
        this.batch = batch;
        this.entry = entry;
    }

    /** The batch that holds the event's bytes. */
    public EventBatch events() {
        return batch.events();
    }

    /** The event's number in {@link #events}. */
    public int event() {
        return batch.event(entry);
    }

    public int idCount() {
        return batch.idCount(entry);
    }

    public int id(int index) {
        return batch.id(entry, index);
    }

    /** Is 0 for an event that is not stored. */
    public long offset() {
        return OffsetAndFlags.offset(batch.offsetAndFlags(entry));
    }

    public int flags() {
        return OffsetAndFlags.flags(batch.offsetAndFlags(entry));
    }

    public boolean has(int flag) {
        return (flags() & flag) != 0;
    }

    /** Whether it comes from a queue or a replay, and not straight from its publisher. */
    public boolean isFromStore() {
        return batch.isFromStore();
    }

    /** About the size of one message that carries the event. */
    public long bytes() {
        return batch.bytesOf(entry);
    }

    public boolean isRow() {
        return events().isRow(event());
    }

    public String topic() {
        return events().topic(event());
    }

    /** A view of the shared bytes, not a copy. */
    public ByteBuf body() {
        return Unpooled.wrappedBuffer(events().data(), events().bodyAt(event()), events().bodyLength(event()));
    }

    public MessageProperties properties() {
        return MessageProperties.of(events(), event());
    }

    public void forEachHeader(BiConsumer<String, String> action) {
        Events.forEachHeader(events(), event(), action);
    }
}

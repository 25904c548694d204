package io.sluice.broker.internal.adapter;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.sluice.broker.internal.delivery.EventCodec;
import io.sluice.broker.internal.delivery.Extras;
import io.sluice.broker.internal.delivery.Mark;
import io.sluice.broker.internal.delivery.Parcel;
import io.sluice.core.internal.read.EventBatch;
import java.util.function.BiConsumer;

/** One event for some of a connection's subscriptions. */
public record Delivery(Parcel parcel, int entry) {
    public int idCount() {
        return parcel.idCount(entry);
    }

    public int id(int index) {
        return parcel.id(entry, index);
    }

    /** Is 0 for an event that is not stored. */
    public long offset() {
        return Mark.offset(parcel.mark(entry));
    }

    public boolean has(int flag) {
        return (Mark.flags(parcel.mark(entry)) & flag) != 0;
    }

    public boolean isRow() {
        return parcel.events().isRow(parcel.event(entry));
    }

    public String topic() {
        return parcel.events().topic(parcel.event(entry));
    }

    /** Over the batch's own bytes. */
    public ByteBuf body() {
        EventBatch events = parcel.events();
        return Unpooled.wrappedBuffer(
                events.data(), events.bodyAt(parcel.event(entry)), events.bodyLength(parcel.event(entry)));
    }

    public Extras extras() {
        return Extras.of(parcel.events(), parcel.event(entry));
    }

    public void forEachHeader(BiConsumer<String, String> action) {
        EventCodec.forEachHeader(parcel.events(), parcel.event(entry), action);
    }
}

package io.sluice.broker.internal.protocol.sluice;

import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.event.MessageProperties;
import io.sluice.broker.internal.protocol.FrameEncoder;
import io.sluice.broker.internal.protocol.OutboundFrame;
import io.sluice.client.internal.EventLayout;
import io.sluice.client.internal.FrameWriter;
import io.sluice.client.internal.Wire;
import io.sluice.core.internal.read.EventBatch;
import java.nio.ByteBuffer;
import java.util.function.Supplier;

/** Encodes the entries of DELIVER and STORED frames. */
final class DeliveryFrames {
    private DeliveryFrames() {}

    static byte type(boolean hasOffsets) {
        return hasOffsets ? Wire.STORED : Wire.DELIVER;
    }

    /** Copies a small event into a frame that it shares with others. */
    static void append(Delivery delivery, boolean hasOffsets, FrameWriter out) {
        if (hasOffsets) {
            out.varint(delivery.offset()).varint(delivery.flags());
        }
        out.varint(delivery.idCount());
        for (int i = 0; i < delivery.idCount(); i++) {
            out.varint(delivery.id(i));
        }
        EventBatch events = delivery.events();
        int event = delivery.event();
        byte[] data = events.data();
        int first = events.firstHeader(event);
        int end = MessageProperties.endOfOwnHeaders(events, event);
        EventLayout.writeStart(
                out, events.isRow(event), data, events.topicAt(event), events.topicLength(event), end - first);
        for (int header = first; header < end; header++) {
            out.bytes(data, events.nameAt(header), events.nameLength(header))
                    .bytes(data, events.valueAt(header), events.valueLength(header));
        }
        out.bytes(data, events.bodyAt(event), events.bodyLength(event));
    }

    /** A frame for one large event. Its entry has the bytes that {@link #append} would write. */
    static OutboundFrame alone(Delivery delivery, boolean hasOffsets) {
        long length = 1 + FrameEncoder.lengthOf(out -> writeEntry(delivery, hasOffsets, out));
        return new OutboundFrame(
                delivery,
                out -> writeEntry(
                        delivery,
                        hasOffsets,
                        out.number(length, Wire.LENGTH_BYTES).number(type(hasOffsets), 1)));
    }

    private static void writeEntry(Delivery delivery, boolean hasOffsets, FrameEncoder out) {
        if (hasOffsets) {
            out.varint(delivery.offset()).varint(delivery.flags());
        }
        out.varint(delivery.idCount()).repeat(delivery.idCount(), i -> out.varint(delivery.id(i)));
        int headers = delivery.headerCount();
        writeBytes(delivery::topic, out.varint(EventLayout.flags(delivery.isRow(), headers)));
        if (headers > 0) {
            out.varint(headers).repeat(headers, i -> {
                writeBytes(() -> delivery.headerName(i), out);
                writeBytes(() -> delivery.headerValue(i), out);
            });
        }
        writeBytes(delivery::body, out);
    }

    private static void writeBytes(Supplier<ByteBuffer> source, FrameEncoder out) {
        out.varint(source.get().remaining()).bytes(source, null);
    }
}

package io.sluice.broker.internal.protocol.sluice;

import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.event.MessageProperties;
import io.sluice.broker.internal.protocol.FrameEncoder;
import io.sluice.broker.internal.protocol.OutboundFrame;
import io.sluice.client.internal.EventLayout;
import io.sluice.client.internal.FrameWriter;
import io.sluice.client.internal.Wire;
import io.sluice.core.internal.read.EventBatch;
import java.nio.ByteBuffer;
import java.util.function.Supplier;

/** Encodes the entries of DELIVER, STORED and MATCHED frames. */
final class DeliveryFrames {
    private DeliveryFrames() {}

    /** {@code hasOffsets} is that of the delivery's batch. */
    static byte type(Delivery delivery, boolean hasOffsets) {
        return delivery.matches() != null ? Wire.MATCHED : hasOffsets ? Wire.STORED : Wire.DELIVER;
    }

    /** Copies a small event into a frame of that type, which it shares with others. */
    static void append(Delivery delivery, byte type, FrameWriter out) {
        if (type != Wire.DELIVER) {
            out.varint(delivery.offset()).varint(delivery.flags());
        }
        MatchList matches = delivery.matches();
        if (matches != null) {
            out.varint(delivery.id(0)).varint(matches.count());
            matches.forEach((bytes, idAt, idLength, payloadAt, payloadLength) ->
                    out.bytes(bytes, idAt, idLength).bytes(bytes, payloadAt, payloadLength));
        } else {
            out.varint(delivery.idCount());
            for (int i = 0; i < delivery.idCount(); i++) {
                out.varint(delivery.id(i));
            }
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

    /** A frame for one large event, or one with a long match list. Its entry has the bytes that {@link #append} would write. */
    static OutboundFrame alone(Delivery delivery, byte type) {
        long length = 1 + FrameEncoder.lengthOf(out -> writeEntry(delivery, type, out));
        return new OutboundFrame(
                delivery,
                out -> writeEntry(
                        delivery, type, out.number(length, Wire.LENGTH_BYTES).number(type, 1)));
    }

    private static void writeEntry(Delivery delivery, byte type, FrameEncoder out) {
        if (type != Wire.DELIVER) {
            out.varint(delivery.offset()).varint(delivery.flags());
        }
        MatchList matches = delivery.matches();
        if (matches != null) {
            MatchList.Cursor match = matches.cursor();
            out.varint(delivery.id(0)).varint(matches.count()).repeat(matches.count(), i -> {
                match.next();
                ByteBuffer id = match.id();
                ByteBuffer payload = match.payload();
                writeBytes(() -> id, out);
                writeBytes(() -> payload, out);
            });
        } else {
            out.varint(delivery.idCount()).repeat(delivery.idCount(), i -> out.varint(delivery.id(i)));
        }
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

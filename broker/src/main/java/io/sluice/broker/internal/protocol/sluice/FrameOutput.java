package io.sluice.broker.internal.protocol.sluice;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.delivery.DeliveryBatch;
import io.sluice.broker.internal.delivery.Outbox;
import io.sluice.broker.internal.delivery.OutboxCursor;
import io.sluice.broker.internal.event.MessageProperties;
import io.sluice.broker.internal.session.Answers;
import io.sluice.broker.internal.session.ClientSession;
import io.sluice.client.SluiceException;
import io.sluice.client.internal.EventLayout;
import io.sluice.client.internal.FrameWriter;
import io.sluice.client.internal.Wire;
import io.sluice.core.internal.read.EventBatch;
import org.jspecify.annotations.Nullable;

/**
 * Writes a connection's frames, never much more than its socket will take. Events are encoded only here, so those that
 * wait stay shared with the other subscribers.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write reaches the connection's exceptionCaught.
final class FrameOutput {
    private static final int CHUNK_BYTES = 64 << 10;

    /** One for each network thread, since it is empty between calls. */
    private static final ThreadLocal<FrameWriter> SCRATCH =
            ThreadLocal.withInitial(() -> new FrameWriter(2 * CHUNK_BYTES));

    private final Channel channel;
    private final ClientSession session;
    private final Outbox outbox;
    private final OutboxCursor cursor;
    private final PublishWindow publishes;

    /** The rest of a large body, which ends the frame that has been begun. */
    private ByteBuf largeBody = Unpooled.EMPTY_BUFFER;

    private boolean isHeartbeatDue;
    private @Nullable SluiceException endReason;
    private boolean hasEnded;

    FrameOutput(Channel channel, ClientSession session, Outbox outbox, PublishWindow publishes) {
        this.channel = channel;
        this.session = session;
        this.outbox = outbox;
        this.cursor = new OutboxCursor(outbox);
        this.publishes = publishes;
    }

    void requestHeartbeat() {
        isHeartbeatDue = true;
    }

    /** Sends a CLOSE frame with this reason after all queued output. */
    void endWith(SluiceException reason) {
        endReason = reason;
    }

    /** Writes what it can, and says whether it has just written the CLOSE frame. */
    boolean write() {
        if (hasEnded) {
            return false;
        }
        if (session.isClosed()) {
            cursor.skipBatch();
        }
        FrameWriter out = SCRATCH.get();
        boolean hasMore = true;
        while (hasMore && channel.isWritable()) {
            if (largeBody.isReadable()) {
                channel.write(
                        largeBody.readRetainedSlice(Math.min(CHUNK_BYTES, largeBody.readableBytes())),
                        channel.voidPromise());
                largeBody = largeBody.isReadable() ? largeBody : Unpooled.EMPTY_BUFFER;
            } else {
                hasMore = fill(out);
                send(out);
            }
        }
        channel.flush();
        // If the flush has made room, that is announced as a change of writability, which brings the next call.
        outbox.afterWrite(!channel.isWritable() && channel.isActive(), channel.bytesBeforeWritable());
        return hasEnded;
    }

    /** The memory that would still wait for the socket if the outbox were closed. */
    long unsentBytes() {
        // A large body keeps the whole of its batch's array alive.
        return channel.bytesBeforeWritable() + largeBody.array().length;
    }

    /** Encodes about a chunk of frames, and says whether more may be waiting. */
    private boolean fill(FrameWriter out) {
        publishes.writeAnswers(out);
        if (isHeartbeatDue) {
            isHeartbeatDue = false;
            out.begin(Wire.HEARTBEAT).end();
        }
        while (out.size() < CHUNK_BYTES && !largeBody.isReadable()) {
            Outbox.Item item = cursor.nextItem();
            if (item == null) {
                if (endReason != null) {
                    out.begin(Wire.CLOSE).failure(endReason).end();
                    hasEnded = true;
                }
                return false;
            }
            if (item instanceof DeliveryBatch batch) {
                writeDeliveries(batch.hasOffsets(), out);
            } else {
                writeNotice(item, out);
                session.onRead(item);
            }
        }
        return true;
    }

    private static void writeNotice(Outbox.Item notice, FrameWriter out) {
        if (notice instanceof Answers answers) {
            for (int i = 0; i < answers.size(); i++) {
                SluiceException rejection = answers.rejection(i);
                out.begin(rejection == null ? Wire.CONFIRMED : Wire.REJECTED).varint(answers.id(i));
                (rejection == null ? out : out.failure(rejection)).end();
            }
        } else if (notice instanceof Outbox.Ended ended) {
            out.begin(Wire.ENDED).varint(ended.id()).failure(ended.reason()).end();
        } else {
            // The size of a gap in the history is unknown, which the wire writes as 0.
            out.begin(Wire.MISSED)
                    .varint(notice instanceof Outbox.Dropped dropped ? dropped.events() : 0)
                    .end();
        }
    }

    private void writeDeliveries(boolean hasOffsets, FrameWriter out) {
        out.begin(hasOffsets ? Wire.STORED : Wire.DELIVER);
        while (cursor.hasDelivery() && out.size() < CHUNK_BYTES && !largeBody.isReadable()) {
            Delivery delivery = cursor.nextDelivery();
            if (hasOffsets) {
                out.varint(delivery.offset()).varint(delivery.flags());
            }
            out.varint(delivery.idCount());
            for (int i = 0; i < delivery.idCount(); i++) {
                out.varint(delivery.id(i));
            }
            writeEvent(delivery.events(), delivery.event(), out);
        }
        out.endBefore(largeBody.readableBytes());
    }

    private void writeEvent(EventBatch events, int event, FrameWriter out) {
        byte[] data = events.data();
        int first = events.firstHeader(event);
        int end = MessageProperties.endOfOwnHeaders(events, event);
        EventLayout.writeStart(
                out, events.isRow(event), data, events.topicAt(event), events.topicLength(event), end - first);
        for (int header = first; header < end; header++) {
            out.bytes(data, events.nameAt(header), events.nameLength(header))
                    .bytes(data, events.valueAt(header), events.valueLength(header));
        }
        if (events.bodyLength(event) > CHUNK_BYTES) {
            out.varint(events.bodyLength(event));
            largeBody = Unpooled.wrappedBuffer(data, events.bodyAt(event), events.bodyLength(event));
        } else {
            out.bytes(data, events.bodyAt(event), events.bodyLength(event));
        }
    }

    private void send(FrameWriter out) {
        if (out.size() > 0) {
            ByteBuf frames;
            try {
                frames = out.toBuffer(channel.alloc());
            } finally {
                out.clear();
            }
            channel.write(frames, channel.voidPromise());
        }
    }
}

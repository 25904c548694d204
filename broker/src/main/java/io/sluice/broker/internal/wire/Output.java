package io.sluice.broker.internal.wire;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.sluice.broker.internal.delivery.EventCodec;
import io.sluice.broker.internal.delivery.Mark;
import io.sluice.broker.internal.delivery.Outbox;
import io.sluice.broker.internal.delivery.Parcel;
import io.sluice.broker.internal.hub.Answers;
import io.sluice.broker.internal.hub.Subscriptions;
import io.sluice.client.SluiceException;
import io.sluice.client.internal.FrameWriter;
import io.sluice.client.internal.Wire;
import io.sluice.core.internal.read.EventBatch;
import org.jspecify.annotations.Nullable;

/**
 * Writes a connection's frames, never much more than its socket will take. Events are encoded only here, so those that
 * wait stay shared with the other subscribers.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write reaches the connection's exceptionCaught.
final class Output {
    private static final int CHUNK_BYTES = 64 << 10;

    /** One for each network thread, since it is empty between calls. */
    private static final ThreadLocal<FrameWriter> SCRATCH =
            ThreadLocal.withInitial(() -> new FrameWriter(2 * CHUNK_BYTES));

    private final Channel channel;
    private final Outbox outbox;
    private final Publishes publishes;
    private final Subscriptions subscriptions;
    private @Nullable Parcel parcel;
    private int entry;

    /** The rest of a large body, which ends the frame that has been begun. */
    private ByteBuf largeBody = Unpooled.EMPTY_BUFFER;

    private boolean heartbeatDue;
    private @Nullable SluiceException endReason;
    private boolean ended;

    Output(Channel channel, Outbox outbox, Publishes publishes, Subscriptions subscriptions) {
        this.channel = channel;
        this.outbox = outbox;
        this.publishes = publishes;
        this.subscriptions = subscriptions;
    }

    void requestHeartbeat() {
        heartbeatDue = true;
    }

    /** Has a CLOSE frame follow whatever is in the outbox. */
    void endWith(SluiceException reason) {
        endReason = reason;
    }

    /** Writes what it can, and says whether it has just written the CLOSE frame. */
    boolean write() {
        if (ended) {
            return false;
        }
        FrameWriter out = SCRATCH.get();
        boolean more = true;
        while (more && channel.isWritable()) {
            if (largeBody.isReadable()) {
                channel.write(
                        largeBody.readRetainedSlice(Math.min(CHUNK_BYTES, largeBody.readableBytes())),
                        channel.voidPromise());
                largeBody = largeBody.isReadable() ? largeBody : Unpooled.EMPTY_BUFFER;
            } else {
                more = fill(out);
                send(out);
            }
        }
        channel.flush();
        // If the flush has made room, that is announced as a change of writability, which brings the next call.
        outbox.setUnsent(channel.isWritable() || !channel.isActive() ? 0 : unsentBytes(), parcel);
        return ended;
    }

    /** The memory that waits for the socket outside the outbox. */
    long unsentBytes() {
        // A large body keeps the whole of its batch's array alive.
        return channel.bytesBeforeWritable() + Math.max(parcel == null ? 0 : parcel.bytes(), largeBody.array().length);
    }

    /** Encodes about a chunk of frames, and says whether more may be waiting. */
    private boolean fill(FrameWriter out) {
        publishes.writeAnswers(out);
        if (heartbeatDue) {
            heartbeatDue = false;
            out.begin(Wire.HEARTBEAT).end();
        }
        while (out.size() < CHUNK_BYTES && !largeBody.isReadable()) {
            Outbox.Item item = parcel != null ? parcel : outbox.poll();
            if (item instanceof Parcel events) {
                writeDelivery(events, out);
            } else if (item instanceof Answers answers) {
                writeAnswers(answers, out);
            } else if (item instanceof Outbox.Missed missed) {
                out.begin(Wire.MISSED).varint(missed.events()).end();
            } else if (item instanceof Outbox.Ended one) {
                out.begin(Wire.ENDED).varint(one.id()).failure(one.reason()).end();
                subscriptions.dropIfVacant(one.id());
            } else {
                if (endReason != null) {
                    out.begin(Wire.CLOSE).failure(endReason).end();
                    ended = true;
                }
                return false;
            }
        }
        return true;
    }

    private void writeAnswers(Answers answers, FrameWriter out) {
        for (int i = 0; i < answers.size(); i++) {
            SluiceException rejection = answers.rejection(i);
            out.begin(rejection == null ? Wire.CONFIRMED : Wire.REJECTED).varint(answers.id(i));
            (rejection == null ? out : out.failure(rejection)).end();
        }
        subscriptions.onWritten(answers);
    }

    private void writeDelivery(Parcel from, FrameWriter out) {
        EventBatch events = from.events();

        out.begin(from.hasMarks() ? Wire.STORED : Wire.DELIVER);
        for (; entry < from.end() && out.size() < CHUNK_BYTES && !largeBody.isReadable(); entry = from.next(entry)) {
            int event = from.event(entry);
            if (from.hasMarks()) {
                out.varint(Mark.offset(from.mark(entry))).varint(Mark.flags(from.mark(entry)));
            }
            out.varint(from.idCount(entry));
            for (int i = 0; i < from.idCount(entry); i++) {
                out.varint(from.id(entry, i));
            }
            EventCodec.writeEnvelope(out, events, event, false);
            if (events.bodyLength(event) > CHUNK_BYTES) {
                out.varint(events.bodyLength(event));
                largeBody = Unpooled.wrappedBuffer(events.data(), events.bodyAt(event), events.bodyLength(event));
            } else {
                EventCodec.writeBody(out, events, event);
            }
        }
        out.endBefore(largeBody.readableBytes());
        parcel = entry < from.end() ? from : null;
        entry = parcel == null ? 0 : entry;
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

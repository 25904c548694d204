package io.sluice.broker.internal.adapter;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.util.ReferenceCountUtil;
import io.sluice.broker.internal.access.User;
import io.sluice.broker.internal.delivery.Outbox;
import io.sluice.broker.internal.delivery.Parcel;
import io.sluice.broker.internal.hub.Answers;
import io.sluice.broker.internal.hub.Arrival;
import io.sluice.broker.internal.hub.Connection;
import io.sluice.broker.internal.hub.Wish;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import java.util.ArrayDeque;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A connection whose protocol has a message for each event and each answer. It keeps the answers in order, and paces the output. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write reaches exceptionCaught.
public abstract class Adapter extends Connection {
    /** MQTT's CONNECT can have several texts of 64 KiB. */
    public static final int MAX_HANDSHAKE_BYTES = 320 << 10;

    /** No subscription has this id. */
    private static final int NO_ID = -1;

    private static final int REQUEST_BYTES = 256;

    private static final int CHUNK_BYTES = 64 << 10;
    private static final int MAX_WAITING_REPLIES = 8192;

    protected final Publisher publisher;

    private final Gate gate = new Gate();
    private final ArrayDeque<Reply> replies = new ArrayDeque<>(0);
    private final ArrayDeque<Outcome> requests = new ArrayDeque<>(0);
    private @Nullable Parcel parcel;
    private int entry;

    private @Nullable SluiceException endReason;
    private boolean isWriting;
    private boolean isWriteDue;
    private boolean hasEnded;

    @SuppressWarnings("this-escape")
    protected Adapter(Arrival arrival) {
        super(arrival);
        this.publisher = new Publisher(this);
    }

    /** Takes the next message that the codec has decoded. */
    protected abstract void receive(Object message);

    /** Sends the event's messages, if any. */
    protected abstract void deliver(Delivery delivery);

    /** The message that ends the connection for that reason, or null for none. */
    protected abstract @Nullable Object farewell(@Nullable SluiceException reason);

    /** False while the client wants no more events until it has acknowledged some. */
    protected boolean mayDeliver() {
        return true;
    }

    /** The memory that remembers what the client has yet to acknowledge. */
    protected long unacknowledgedBytes() {
        return 0;
    }

    protected void onMissed(Outbox.Missed gap) {}

    /** Adds the connection to its channel, behind this codec. */
    protected final void install(ChannelHandler... codec) {
        channel.pipeline().addFirst(gate).addLast(codec).addLast(this);
    }

    /** Sends a message after all earlier ones. */
    public final void send(Object message) {
        if (isWriting && replies.isEmpty()) {
            channel.write(message, channel.voidPromise());
        } else {
            reserve().set(message);
            writeSoon();
        }
    }

    /** Takes the next place in the order. Everything later waits for it. */
    public final Reply reserve() {
        Reply reply = new Reply();
        replies.add(reply);
        return reply;
    }

    /** The outcome comes among the deliveries, at the point where the change takes effect. */
    public final void subscribe(Wish wish, boolean wantsRetainedMessages, Outcome outcome) {
        expect(outcome);
        if (subscriptions.subscribe(
                        wish,
                        REQUEST_BYTES
                                + wish.topicPattern().length()
                                + wish.filter().length())
                && wantsRetainedMessages) {
            subscriptions.sendRetainedMessages(wish);
        }
    }

    public final void unsubscribe(int id, Outcome outcome) {
        expect(outcome);
        subscriptions.unsubscribe(id, REQUEST_BYTES);
    }

    protected final void delete(String name, Outcome outcome) {
        expect(outcome);
        subscriptions.delete(NO_ID, name, REQUEST_BYTES);
    }

    protected final void ensureQueue(String name, Outcome outcome) {
        expect(outcome);
        subscriptions.ensureQueue(NO_ID, name, REQUEST_BYTES);
    }

    /** Runs a step once all earlier requests have been answered, and the events before that delivered. */
    public final void afterAnswers(Runnable step) {
        expect(unused -> step.run());
        subscriptions.answer(NO_ID, null, REQUEST_BYTES);
    }

    /** A reply's content that ends the connection in its turn. */
    public final Runnable ending(@Nullable SluiceException reason) {
        return () -> {
            replies.clear();
            abort(reason);
        };
    }

    /** Ends the connection once the replies that it has reserved are written, or at once if they cannot be. */
    protected final void abortAfterReplies(@Nullable SluiceException reason) {
        if (channel.isWritable() && !replies.isEmpty()) {
            reserve().set(ending(reason));
            writeSoon();
        } else {
            abort(reason);
        }
    }

    public final void writeSoon() {
        if (!isWriteDue) {
            isWriteDue = true;
            channel.eventLoop().execute(this::onItems);
        }
    }

    @Override
    protected final void onMessage(Object message) {
        gate.unfinishedBytes = 0;
        receive(message);
    }

    @Override
    protected int unfinishedBytes() {
        return gate.unfinishedBytes;
    }

    @Override
    protected final boolean isCongested() {
        return publisher.isCongested() || (replies.size() > MAX_WAITING_REPLIES && channel.isActive());
    }

    @Override
    protected final void discardInput() {
        if (!gate.isShut && gate.unfinishedBytes > CHUNK_BYTES) {
            // Only closing frees what the codec holds, so this one cannot linger.
            channel.eventLoop().schedule(() -> channel.close(), 100, TimeUnit.MILLISECONDS);
        }
        gate.isShut = true;
    }

    @Override
    protected final void endWith(@Nullable SluiceException reason) {

        endReason = reason;
    }

    @Override
    protected final long unsentBytes() {
        return channel.bytesBeforeWritable() + (parcel == null ? 0 : parcel.bytes());
    }

    @Override
    protected final boolean write() {
        if (hasEnded || isWriting) {
            return false;
        }
        isWriteDue = false;
        isWriting = true;
        boolean hasMore = true;
        try {
            if (channel.isWritable()) {
                hasMore = writeChunk();
            }
        } catch (RuntimeException e) {
            parcel = null;
            fail(e);
            writeSoon();
        } finally {
            isWriting = false;
        }
        if (isEnding() && !hasMore) {
            hasEnded = true;
            Object last = farewell(endReason);
            if (last != null) {
                channel.write(last, channel.voidPromise());
            }
        }
        channel.flush();
        boolean isStalled = !channel.isWritable() || (parcel != null && !mayDeliver());
        outbox.setUnsent(isStalled ? unsentBytes() + unacknowledgedBytes() : 0, parcel);
        return hasEnded;
    }

    /** Says whether anything that can be sent may be left. */
    private boolean writeChunk() {
        for (long bytes = 0; bytes < CHUNK_BYTES; ) {
            writeReadyReplies();
            if (isReleased()) {
                parcel = null;
                return false;
            }
            if (parcel == null) {
                Outbox.Item item = outbox.poll();
                if (item == null) {
                    return false;
                }
                take(item);
            } else if (mayDeliver() && (replies.size() < MAX_WAITING_REPLIES || !requests.isEmpty())) {
                Delivery delivery = new Delivery(parcel, entry);
                bytes += parcel.bytesOf(entry) * delivery.idCount();
                entry = parcel.next(entry);
                parcel = entry < parcel.end() ? parcel : null;
                deliver(delivery);
            } else {
                // Events must wait, but the answers behind them need not.
                Answers answers = requests.isEmpty() ? null : outbox.pollAhead(Answers.class);
                if (answers == null) {
                    return false;
                }
                take(answers);
            }
        }
        writeReadyReplies();
        // What waits behind a reply is not yet bounded by the socket, so the rest waits for that reply too.
        if (replies.isEmpty() || !requests.isEmpty()) {
            writeSoon();
        }
        return true;
    }

    private void expect(Outcome outcome) {
        requests.add(outcome);
        // While events are stalled, the outbox does not call, so the answer must be looked for.
        if (parcel != null) {
            writeSoon();
        }
    }

    private void writeReadyReplies() {
        while (!replies.isEmpty() && replies.element().isReady) {
            Object content = replies.remove().content;
            if (content instanceof Runnable step) {
                step.run();
            } else if (content != null) {
                channel.write(content, channel.voidPromise());
            }
        }
    }

    private void take(Outbox.Item item) {
        if (item instanceof Parcel events) {
            parcel = events;
            entry = 0;
        } else if (item instanceof Answers answers) {
            subscriptions.onWritten(answers);
            for (int i = 0; i < answers.size(); i++) {
                requests.remove().accept(answers.rejection(i));
            }
        } else if (item instanceof Outbox.Ended ended) {
            abort(ended.reason());
        } else {
            onMissed((Outbox.Missed) item);
        }
    }

    /** In front of everything: counts the bytes since its last message, and drops all once the connection is ending. */
    private final class Gate extends ChannelInboundHandlerAdapter {

        int unfinishedBytes;
        boolean isShut;

        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            if (isShut) {
                ReferenceCountUtil.release(message);

                return;
            }
            unfinishedBytes += ((ByteBuf) message).readableBytes();
            context.fireChannelRead(message);
            if (unfinishedBytes > MAX_HANDSHAKE_BYTES
                    && user().equals(User.NOBODY)
                    && channel.config().isAutoRead()) {
                abort(new SluiceException(
                        Code.TOO_LARGE, false, "the handshake is longer than " + MAX_HANDSHAKE_BYTES + " bytes"));
            }
        }
    }
}

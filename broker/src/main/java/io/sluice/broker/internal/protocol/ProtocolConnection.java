package io.sluice.broker.internal.protocol;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandler;
import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.delivery.DeliveryBatch;
import io.sluice.broker.internal.delivery.Outbox;
import io.sluice.broker.internal.delivery.OutboxCursor;
import io.sluice.broker.internal.limits.InboundMemory;
import io.sluice.broker.internal.limits.SubscriptionQuota;
import io.sluice.broker.internal.runtime.Failures;
import io.sluice.broker.internal.session.Answers;
import io.sluice.broker.internal.session.CompletionCallback;
import io.sluice.broker.internal.session.Connection;
import io.sluice.broker.internal.session.ConnectionServices;
import io.sluice.broker.internal.session.InputBuffer;
import io.sluice.broker.internal.session.JoinSpec;
import io.sluice.broker.internal.session.PendingConnection;
import io.sluice.broker.internal.session.SubscriptionSpec;
import io.sluice.broker.internal.store.QueueAttributes;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import java.util.LinkedList;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** A connection whose protocol has a message for each event and each answer. It keeps the answers in order, and paces the output. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write reaches exceptionCaught.
public abstract class ProtocolConnection extends Connection {
    /** MQTT's CONNECT can have several texts of 64 KiB. */
    private static final int MAX_HANDSHAKE_BYTES = 320 << 10;

    /** No subscription has this id. */
    private static final int NO_ID = -1;

    private static final int REQUEST_BYTES = 256;

    /** A message that has been made and must wait. */
    private static final int MESSAGE_BYTES = 128;

    // Reading pauses while this many responses wait. The second holds for a full socket while memory is short.
    private static final int MAX_WAITING_RESPONSES = 8192;
    private static final int FEW_WAITING_RESPONSES = 16;

    /** Waiting responses are counted for the whole broker in these steps, and so not for every message. */
    private static final int RESPONSES_PER_STEP = 64;

    /** What any step of writing counts for in a chunk, so that steps which write little or nothing end it too. */
    private static final int STEP_BYTES = 32;

    /** How long events wait behind a response that is not ready. */
    private static final long OVERTAKE_MILLIS = 100;

    /** These protocols have no credit, so reading pauses while this much waits to be routed. */
    private static final long MAX_PUBLISHING_BYTES = 2 << 20;

    /** Reading also pauses while the socket holds this much, which only {@link #writeNow} can bring about. */
    private static final long MAX_UNSENT_BYTES = 1 << 20;

    /** What the connection keeps beyond the fixed cost of one. It is given back when the channel closes. */
    protected final ClientMemory memory;

    protected final OutboxCursor cursor;
    private final ResponseQueue responses = new ResponseQueue();
    private final boolean isWebSocket;
    private final InboundMemory inbound;

    @SuppressWarnings("JdkObsolete") // An ArrayDeque would keep the size of its longest burst.
    private final Queue<CompletionCallback> requests = new LinkedList<>();

    /** The frame that is being written. Nothing else may be until it ends. */
    private @Nullable OutboundFrame frame;

    /** The response that events are waiting behind, for which a timer runs. */
    private @Nullable ResponseSlot awaited;

    /** The response whose timer has run out, so that events may pass it. */
    private @Nullable ResponseSlot overdue;

    private @Nullable SluiceException endReason;
    private int roomInChunk;
    private int countedResponses;
    private boolean hasAnswered;
    private boolean writesNow;
    private boolean isWriting;
    private boolean hasEnded;
    private boolean isChannelClosed;

    @SuppressWarnings("this-escape") // The channel closes on this thread, and so only later.
    protected ProtocolConnection(
            String protocol,
            PendingConnection pending,
            InputBuffer input,
            ConnectionServices services,
            SubscriptionQuota.Account account) {
        super(protocol, pending, input, services);
        ClientMemory kept = new ClientMemory(account);
        channel.closeFuture().addListener(closed -> kept.close());
        this.memory = kept;
        this.cursor = new OutboxCursor(outbox);
        this.isWebSocket = pending.isWebSocket();
        this.inbound = services.inbound();
        channel.closeFuture().addListener(closed -> {
            isChannelClosed = true;
            responses.clear();
            countResponses();
        });
    }

    /** Throws {@link SluiceException} if a connection's first frame may not be that long. */
    public static void checkHandshakeSize(long bytes) {
        if (bytes > MAX_HANDSHAKE_BYTES) {
            throw new SluiceException(
                    Code.TOO_LARGE, false, "the handshake is longer than " + MAX_HANDSHAKE_BYTES + " bytes");
        }
    }

    /** Takes the next message that the codec has decoded. */
    protected abstract void receive(Object message);

    /** Sends the event's frame, unless the client is not to get it. */
    protected abstract void deliver(Delivery delivery);

    /** The message that ends the connection for that reason, or null for none. */
    protected abstract @Nullable Object closeFrame(@Nullable SluiceException reason);

    /** Whether an event is delivered once for each subscription that it matched, and not once with all their ids. */
    protected boolean deliversCopies() {
        return false;
    }

    /** False while the client wants no more events until it has acknowledged some. */
    protected boolean mayDeliver() {
        return true;
    }

    /** Writes a little of what the protocol itself keeps waiting, and says whether there was any. Events wait until there is none. */
    protected boolean writeOwn() {
        return false;
    }

    /** The memory that remembers what the client has yet to acknowledge. */
    protected long unacknowledgedBytes() {
        return 0;
    }

    /** Is given an {@link Outbox.Dropped}, an {@link Outbox.HistoryGap} or an {@link Outbox.Completed}. */
    protected void onGap(Outbox.Item gap) {}

    /** For a subscription that the broker has ended. Most protocols can say so only by closing. */
    protected void onEnded(Outbox.Ended ended) {
        abort(ended.reason());
    }

    /** Adds the connection to its channel, behind these handlers. Its {@link InputBuffer} comes before its decoder. */
    public final void install(ChannelHandler... codec) {
        channel.pipeline().addLast(codec).addLast(this);
    }

    /** Sends a message after all earlier ones. */
    public final void send(Object message) {
        if (isWriting && frame == null && responses.isEmpty()) {
            begin(message);
        } else {
            reserveFor(message).set(message);
            writeSoon();
        }
    }

    /** For a protocol that keeps its output in order itself, and never sends an {@link OutboundFrame}. */
    protected final void writeNow(ByteBuf bytes) {
        writesNow = true;
        begin(bytes);
        if (!isWriting) {
            writeSoon();
        }
    }

    protected final boolean isWriting() {
        return isWriting;
    }

    /** Takes the next place in the order of the output. Everything later waits for it. */
    public final ResponseSlot reserve() {
        return reserve(0);
    }

    /** As {@link #reserve()}, for a response that holds on to that much of its request. */
    public final ResponseSlot reserve(int textBytes) {
        return enqueue(new ResponseSlot(null, textBytes));
    }

    /** As {@link #reserve()}, for a message that has been made and may not be sent yet. */
    public final ResponseSlot reserveFor(Object message) {
        return message instanceof OutboundFrame event ? enqueue(new ResponseSlot(event, 0)) : reserve(MESSAGE_BYTES);
    }

    /** The outcome comes among the deliveries, at the point where the change takes effect. */
    public final void subscribe(SubscriptionSpec spec, CompletionCallback outcome) {
        requests.add(outcome);
        session.subscribe(
                spec,
                REQUEST_BYTES
                        + spec.topicPattern().length()
                        + spec.filter().length()
                        + spec.view().length());
    }

    /** As {@link #subscribe}, for a queue that exists. */
    public final void join(JoinSpec spec, CompletionCallback outcome) {
        requests.add(outcome);
        JoinSpec.Selector selector = spec.selector();
        session.join(
                spec,
                REQUEST_BYTES
                        + spec.queue().length()
                        + spec.view().length()
                        + (selector == null ? 0 : selector.filter().length()));
    }

    /** As {@link ClientSession#open}. */
    public final void open(int id, String queue, QueueAttributes attributes, CompletionCallback outcome) {
        requests.add(outcome);
        session.open(id, queue, attributes, REQUEST_BYTES);
    }

    public final void unsubscribe(int id, CompletionCallback outcome) {
        requests.add(outcome);
        session.unsubscribe(id, REQUEST_BYTES);
    }

    public final void deleteQueue(String name, CompletionCallback outcome) {
        requests.add(outcome);
        session.deleteQueue(NO_ID, name, REQUEST_BYTES + name.length());
    }

    public final void declareQueue(String name, QueueAttributes attributes, CompletionCallback outcome) {
        requests.add(outcome);
        session.declareQueue(NO_ID, name, attributes, REQUEST_BYTES + name.length());
    }

    /** As {@link ClientSession#claim}. */
    public final void claim(String topic, CompletionCallback outcome) {
        requests.add(outcome);
        session.claim(NO_ID, topic, REQUEST_BYTES);
    }

    /** As {@link ClientSession#release}. */
    public final void release(String topic, CompletionCallback outcome) {
        requests.add(outcome);
        session.release(NO_ID, topic, REQUEST_BYTES);
    }

    /** Later messages wait until the future has completed, and then for {@code next}. That gets the result, or else the failure. */
    public final <T> void await(CompletableFuture<T> future, BiConsumer<@Nullable T, @Nullable Throwable> next) {
        pause(true);
        future.whenComplete((result, failure) -> execute(() -> {
            pause(false);
            if (!session.isClosed()) {
                next.accept(result, failure == null ? null : Failures.unwrap(failure));
            }
        }));
    }

    /** Runs a step once all earlier requests have been answered, and the events before that delivered. */
    public final void afterAnswers(Runnable step) {
        afterAnswers(0, step);
    }

    /** As {@link #afterAnswers(Runnable)}, for a step that holds on to that much memory. */
    public final void afterAnswers(int bytes, Runnable step) {
        requests.add(unused -> step.run());
        session.answer(NO_ID, null, REQUEST_BYTES + bytes);
    }

    /** A slot's content that ends the connection in its turn. */
    public final Runnable ending(@Nullable SluiceException reason) {
        return () -> {
            responses.clear();
            abort(reason);
        };
    }

    /** Ends the connection once the responses that it has reserved are written, or at once if they cannot be. */
    protected final void abortAfterResponses(@Nullable SluiceException reason) {
        if (channel.isWritable() && !responses.isEmpty()) {
            reserve().set(ending(reason));
            writeSoon();
        } else {
            abort(reason);
        }
    }

    @Override
    protected void onInputEnded() {
        stopReading();
        if (requests.isEmpty()) {
            abortAfterResponses(null);
        } else {
            afterAnswers(() -> reserve().set(ending(null)));
        }
    }

    /** Runs a step before the next message, once the connection can take more. For a request that is too long for one go. */
    public final void continueLater(Runnable rest) {
        continueWith(rest);
    }

    @Override
    protected final void onMessage(Object message) {
        if (message instanceof Runnable rest) {
            rest.run();
        } else {
            receive(message);
        }
    }

    @Override
    protected long unfinishedBytes() {
        return responses.textBytes();
    }

    @Override
    protected final boolean isCongested() {
        int maxResponses =
                channel.isWritable() || !outbox.isMemoryShort() ? MAX_WAITING_RESPONSES : FEW_WAITING_RESPONSES;
        countResponses();
        return session.publishingBytes() > MAX_PUBLISHING_BYTES
                || responses.size() > maxResponses
                || (writesNow && channel.bytesBeforeWritable() > MAX_UNSENT_BYTES)
                || (countedResponses > 0 && inbound.hasTooManyResponses());
    }

    /** Those that wait for a full socket are charged to the outbox instead. */
    private void countResponses() {
        int count = responses.size() < RESPONSES_PER_STEP || !channel.isWritable()
                ? 0
                : responses.size() / RESPONSES_PER_STEP * RESPONSES_PER_STEP;
        if (count != countedResponses) {
            inbound.countResponses(count - countedResponses);
            countedResponses = count;
        }
    }

    @Override
    protected final void endWith(@Nullable SluiceException reason) {
        endReason = reason;
    }

    @Override
    protected final long unsentBytes() {
        return channel.bytesBeforeWritable()
                + responses.bytes()
                + Math.max(responses.borrowedBytes(), frame == null ? 0 : frame.borrowedBytes());
    }

    @Override
    protected final boolean write() {
        if (hasEnded || isWriting) {
            return false;
        }
        isWriting = true;
        boolean hasMore = true;
        try {
            if (session.isClosed()) {
                cursor.skipBatch();
            }
            if (channel.isWritable()) {
                hasMore = writeChunk();
            }
        } catch (RuntimeException e) {
            cursor.skipBatch();
            frame = null;
            fail(e);
            writeSoon();
        } finally {
            isWriting = false;
        }
        if (isClosing() && !hasMore) {
            hasEnded = true;
            Object last = closeFrame(endReason);
            if (last != null) {
                channel.write(last, channel.voidPromise());
            }
        }
        channel.flush();
        countResponses();
        boolean isStalled = !channel.isWritable() || (cursor.hasDelivery() && !mayDeliver());
        // Responses that wait for the broker are not the client's fault, and are charged as input.
        long heldBytes = isStalled
                ? channel.bytesBeforeWritable() + responses.bytes() + (long) REQUEST_BYTES * requests.size()
                : responses.frameBytes();
        outbox.afterWrite(isStalled, heldBytes + unacknowledgedBytes());
        return hasEnded;
    }

    /** What a client sent before it left is still taken, but its responses are not kept. */
    private ResponseSlot enqueue(ResponseSlot slot) {
        return isChannelClosed ? slot : responses.add(slot);
    }

    /** Says whether anything that can be sent may be left. */
    private boolean writeChunk() {
        int chunkBytes = outbox.chunkBytes();
        for (roomInChunk = chunkBytes; roomInChunk > 0; roomInChunk -= STEP_BYTES) {
            if (frame != null) {
                continueFrame(frame);
            } else if (!writeReadyResponse() && !writeOwn() && !readOutbox(chunkBytes)) {
                return false;
            }
        }
        writeSoon();
        return true;
    }

    private void begin(Object message) {
        hasAnswered = true;
        if (message instanceof OutboundFrame event) {
            OutboundFrame.Start start = isWebSocket ? event.start() : null;
            if (start != null) {
                channel.write(start, channel.voidPromise());
            }
            continueFrame(event);
        } else {
            roomInChunk -= message instanceof ByteBuf bytes ? bytes.readableBytes() : 0;
            channel.write(message, channel.voidPromise());
        }
    }

    private void continueFrame(OutboundFrame event) {
        roomInChunk -= event.writeChunk(channel, Math.max(1, roomInChunk));
        frame = event.isWritten() ? null : event;
    }

    private boolean writeReadyResponse() {
        ResponseSlot slot = responses.pollReady();
        Object content = slot == null ? null : slot.content;
        if (content instanceof Runnable step) {
            step.run();
        } else if (content != null) {
            begin(content);
        }
        return slot != null;
    }

    /** Takes one step through the outbox, and says whether there was one to take. */
    private boolean readOutbox(int chunkBytes) {
        if (session.isClosed()) {
            cursor.skipBatch();
            return false;
        }
        // The socket does not bound the events that wait behind a response. And only the cursor's batch is charged.
        if (responses.frameBytes() >= chunkBytes || (responses.borrowedBytes() > 0 && !cursor.hasDelivery())) {
            return overtakeResponse();
        }
        if (cursor.hasDelivery() && mayDeliver()) {
            deliver(deliversCopies() ? cursor.nextCopy() : cursor.nextDelivery());
            return true;
        }
        // If events must wait for the client, the answers behind them need not.
        Outbox.Item item =
                !cursor.hasDelivery() ? cursor.nextItem() : requests.isEmpty() ? null : outbox.pollAhead(Answers.class);
        if (item != null) {
            onItem(item);
        }
        return item != null;
    }

    /**
     * Lets the waiting events pass a response that is overdue, and says whether any did. That response may be waiting for
     * this very outbox to drain, as when a client subscribes to what it publishes.
     */
    private boolean overtakeResponse() {
        ResponseSlot first = requireNonNull(responses.first());
        if (!first.equals(awaited)) {
            awaited = first;
            channel.eventLoop()
                    .schedule(
                            () -> {
                                overdue = first;
                                onOutput();
                            },
                            OVERTAKE_MILLIS,
                            TimeUnit.MILLISECONDS);
        }
        // Nothing may pass the answer to the handshake.
        return hasAnswered && first.equals(overdue) && responses.putEventsFirst();
    }

    /** The cursor keeps a batch of events, which are delivered one by one. */
    private void onItem(Outbox.Item item) {
        if (item instanceof Answers answers) {
            session.onRead(answers);
            for (int i = 0; i < answers.size(); i++) {
                requests.remove().accept(answers.rejection(i));
            }
        } else if (item instanceof Outbox.Ended ended) {
            onEnded(ended);
        } else if (!(item instanceof DeliveryBatch)) {
            onGap(item);
        }
    }
}

package io.sluice.amqp.internal;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.delivery.Outbox;
import io.sluice.broker.internal.limits.Footprint;
import io.sluice.broker.internal.limits.SubscriptionQuota;
import io.sluice.broker.internal.protocol.BrokerContext;
import io.sluice.broker.internal.protocol.ClientText;
import io.sluice.broker.internal.protocol.NamedQueues;
import io.sluice.broker.internal.protocol.ProtocolConnection;
import io.sluice.broker.internal.queue.QueueAdmin;
import io.sluice.broker.internal.queue.QueueInfo;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.runtime.Failures;
import io.sluice.broker.internal.session.ClientSession;
import io.sluice.broker.internal.session.CompletionCallback;
import io.sluice.broker.internal.session.InputBuffer;
import io.sluice.broker.internal.session.PendingConnection;
import io.sluice.broker.internal.store.QueueAttributes;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Credentials;
import io.sluice.client.internal.MalformedFrameException;
import io.sluice.core.internal.value.Texts;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.apache.qpid.protonj2.engine.Connection;
import org.apache.qpid.protonj2.engine.Endpoint;
import org.apache.qpid.protonj2.engine.Engine;
import org.apache.qpid.protonj2.engine.EngineFactory;
import org.apache.qpid.protonj2.engine.EventHandler;
import org.apache.qpid.protonj2.engine.exceptions.EngineStateException;
import org.apache.qpid.protonj2.types.Symbol;
import org.apache.qpid.protonj2.types.transport.AMQPHeader;
import org.apache.qpid.protonj2.types.transport.AmqpError;
import org.apache.qpid.protonj2.types.transport.Close;
import org.apache.qpid.protonj2.types.transport.ErrorCondition;
import org.apache.qpid.protonj2.types.transport.Open;
import org.jspecify.annotations.Nullable;

/** One AMQP client. It feeds protonj2's engine a frame at a time, and gives the links what they need of the broker. */
final class AmqpConnection extends ProtocolConnection {
    static final Symbol SHARED_SUBSCRIPTIONS = Symbol.valueOf("SHARED-SUBS");
    static final Symbol DELAYED_DELIVERY = Symbol.valueOf("DELAYED_DELIVERY");

    private static final String SOLE_CONNECTION = "sole-connection-for-container";
    private static final String CONTAINER_ID = "sluice";
    private static final byte SASL_PROTOCOL = 3;

    /** Clients are asked to be heard from this often, and are given twice as long. */
    private static final long IDLE_MILLIS = 30_000;

    private static final long MIN_HEARTBEAT_MILLIS = 100;

    // While its links hold this much, it takes no more events, and so is a slow subscriber. The second is for when
    // memory is short.
    private static final long MAX_BUFFERED_BYTES = 32 << 20;
    private static final long FEW_BUFFERED_BYTES = 256 << 10;

    final Codec codec = new Codec();
    final Clock clock;
    final NamedQueues queues;
    final Temporaries temporaries;
    final Transactions transactions;

    private final QueueAdmin queueAdmin;
    private final SharedNames names;
    private final int maxMessageBytes;
    private final Links links;
    private final Sasl sasl;
    private final Map<Integer, OutboundLink> outbound = new HashMap<>();

    private final LinkWriter writer = new LinkWriter();

    /** What the engine has reported of the last frame. It would take an exception in one of its callbacks for its own failure. */
    private final ArrayDeque<Runnable> steps = new ArrayDeque<>();

    private @Nullable Engine engine;
    private String containerId = "";
    private long origin;
    private int lastId;
    private int frameBytes;
    private long partialBytes;
    private long bufferedBytes;
    private boolean hasSentHeader;
    private boolean holdsClientId;
    private boolean hasSaidGoodbye;

    AmqpConnection(
            PendingConnection pending,
            InputBuffer input,
            BrokerContext broker,
            SubscriptionQuota.Account account,
            SharedNames names) {
        super(AmqpProvider.NAME, pending, input, broker.connections(), account);
        this.clock = broker.clock();
        this.queueAdmin = broker.queueAdmin();
        this.names = names;
        this.maxMessageBytes = broker.limits().maxEventBytes();
        this.queues = new NamedQueues(this, session, QueueAttributes.SCHEDULED);
        this.temporaries = new Temporaries(this, broker.temporaryTopics());
        this.transactions = new Transactions(this, session, broker.limits());
        this.links = new Links(this, memory, sender -> new SourceLink(this, sender, queueAdmin, names));
        this.sasl = new Sasl(hasTls(), credentials -> steps.add(() -> logInWith(credentials)));
    }

    ClientSession session() {
        return session;
    }

    String containerId() {
        return containerId;
    }

    /** Stands for its user and container id in the messages that it sends. It is never 0. */
    long origin() {
        return origin;
    }

    int maxMessageBytes() {
        return maxMessageBytes;
    }

    /** Of the frame that is being taken. */
    int frameBytes() {
        return frameBytes;
    }

    /** A callback for the engine, which runs once the engine has returned. */
    <T> EventHandler<T> later(Consumer<T> step) {
        return subject -> steps.add(() -> step.accept(subject));
    }

    /** Starts a request, and takes no more frames until {@code next} has had its outcome. */
    void afterOutcome(Consumer<CompletionCallback> request, CompletionCallback next) {
        boolean[] isDone = {false};
        CompletionCallback outcome = refusal -> {
            isDone[0] = true;
            pause(false);
            if (!session.isClosed()) {
                next.accept(refusal);
            }
        };
        try {
            request.accept(outcome);
        } catch (SluiceException refusal) {
            outcome.accept(refusal);
        }
        if (!isDone[0]) {
            pause(true);
        }
    }

    /** Runs {@code next} on this connection's thread, with the result or else the refusal. */
    <T> void onResult(CompletableFuture<T> future, BiConsumer<@Nullable T, @Nullable SluiceException> next) {
        CompletableFuture<?> unused = future.whenComplete((result, failure) -> execute(() -> {
            if (failure != null && !(Failures.unwrap(failure) instanceof SluiceException)) {
                fail(failure);
            } else if (!session.isClosed()) {
                next.accept(result, failure == null ? null : (SluiceException) Failures.unwrap(failure));
            }
        }));
    }

    /** {@code next} gets null if there is no such queue, or the user may not use it. */
    void lookUp(String queue, Consumer<@Nullable QueueInfo> next) {
        onResult(queueAdmin.get(user(), queue), (found, refusal) -> next.accept(found));
    }

    Future<?> schedule(long millis, Runnable step) {
        return channel.eventLoop().schedule(() -> execute(step), millis, TimeUnit.MILLISECONDS);
    }

    boolean isOpen(Endpoint<?> link) {
        return links.isActive(link) && !session.isClosed();
    }

    void refuse(Endpoint<?> link, SluiceException reason) {
        links.refuse(link, reason);
    }

    void refusingOnFailure(Endpoint<?> link, Runnable step) {
        try {
            step.run();
        } catch (SluiceException refusal) {
            refuse(link, refusal);
        }
    }

    OutboundLink add(IntFunction<OutboundLink> withId) {
        OutboundLink link = withId.apply(++lastId);
        outbound.put(link.id, link);
        return link;
    }

    void remove(OutboundLink link) {
        outbound.remove(link.id);
        writer.remove(link);
        link.end();
    }

    void wantsToWrite(OutboundLink link) {
        if (writer.add(link) && !isWriting()) {
            writeSoon();
        }
    }

    /** For the frames of a message that has not ended. Negative to give back. */
    void countPartial(long bytes) {
        partialBytes += bytes;
    }

    /** For the messages that links hold. Negative to give back. */
    void countBuffered(long bytes) {
        boolean wasFull = !mayDeliver();
        bufferedBytes += bytes;
        if (wasFull && mayDeliver()) {
            writeSoon();
        }
    }

    @Override
    protected void receive(Object message) {
        byte[] frame = (byte[]) message;
        boolean isHeader = AmqpFramer.isProtocolHeader(frame);
        boolean isFirst = engine == null;
        Engine running = engine != null ? engine : start(frame);
        frameBytes = frame.length;
        try {
            running.ingest(Codec.wrap(frame));
            if (isHeader && frame[4] != SASL_PROTOCOL) {
                running.connection().negotiate();
                hasSentHeader = true;
            }
        } catch (EngineStateException e) {
            steps.clear();
            throw new MalformedFrameException("that breaks AMQP's rules: "
                    + requireNonNullElse(e.getCause(), e).getMessage());
        }
        if (isFirst && hasSentHeader) {
            logInWith(new Credentials("", ""));
        }
        for (Runnable step = steps.poll(); step != null && !session.isClosed(); step = steps.poll()) {
            step.run();
        }
        if (writer.unblock()) {
            writeSoon();
        }
    }

    @Override
    protected void deliver(Delivery delivery) {
        OutboundLink link = outbound.get(delivery.id(0));
        if (link != null) {
            link.deliver(delivery);
        }
    }

    @Override
    protected boolean writeOwn() {
        return !session.isClosed() && writer.writeNext();
    }

    @Override
    protected void onGap(Outbox.Item gap) {
        if (gap instanceof Outbox.Completed drained && outbound.containsKey(drained.id())) {
            requireNonNull(outbound.get(drained.id())).onSourceDrained();
        }
    }

    @Override
    protected void onEnded(Outbox.Ended ended) {
        OutboundLink link = outbound.get(ended.id());
        if (link != null) {
            refuse(link.sender, ended.reason());
        }
    }

    @Override
    protected boolean deliversCopies() {
        return true;
    }

    @Override
    protected boolean mayDeliver() {
        return bufferedBytes < FEW_BUFFERED_BYTES || (bufferedBytes < MAX_BUFFERED_BYTES && !outbox.isMemoryShort());
    }

    @Override
    protected long unacknowledgedBytes() {
        return bufferedBytes;
    }

    @Override
    protected long unfinishedBytes() {
        return super.unfinishedBytes() + partialBytes + transactions.heapBytes();
    }

    @Override
    protected boolean hasSaidGoodbye() {
        return hasSaidGoodbye;
    }

    @Override
    protected void onSessionClosed() {
        List.copyOf(outbound.values()).forEach(this::remove);
        releaseClientId();
    }

    /** It is encoded here, since an engine that has failed writes nothing more. */
    @Override
    protected @Nullable Object closeFrame(@Nullable SluiceException reason) {
        if (engine == null) {
            return Unpooled.wrappedBuffer(AMQPHeader.getSASLHeader().toArray());
        }
        if (reason != null && engine.isRunning()) {
            sasl.answer(reason);
        }
        if (!hasSentHeader || engine.connection().isLocallyClosed()) {
            return null;
        }
        ByteBuf frames = Unpooled.buffer();
        if (!engine.connection().isLocallyOpen()) {
            frames.writeBytes(codec.frameOf(new Open()
                    .setContainerId(CONTAINER_ID)
                    .setProperties(Map.of(Symbol.valueOf("amqp:connection-establishment-failed"), true))));
        }
        return frames.writeBytes(codec.frameOf(new Close().setError(reason == null ? null : conditionOf(reason))));
    }

    private ErrorCondition conditionOf(SluiceException reason) {
        // This is how Qpid JMS knows that its client id is in use.
        return reason.code() == Code.CONFLICT && origin == 0
                ? new ErrorCondition(
                        AmqpError.INVALID_FIELD,
                        reason.getMessage(),
                        Map.of(Symbol.valueOf("invalid-field"), Symbol.valueOf("container-id")))
                : Errors.conditionOf(reason);
    }

    /** Some clients leave SASL out if they have no user name. */
    private Engine start(byte[] header) {
        if ((header[4] != 0 && header[4] != SASL_PROTOCOL) || header[5] != 1 || header[6] != 0 || header[7] != 0) {
            throw Errors.unsupported("AMQP but 1.0");
        }
        Engine started = header[4] == SASL_PROTOCOL
                ? EngineFactory.PROTON.createEngine()
                : EngineFactory.PROTON.createNonSaslEngine();
        started.outputConsumer(output -> writeNow(Unpooled.wrappedBuffer(Codec.bytesOf(output))));
        // The links bound a message by its size.
        started.configuration().setMaxTransfersPerDelivery(Integer.MAX_VALUE);
        if (header[4] == SASL_PROTOCOL) {
            started.saslDriver().setMaxFrameSize(AmqpFramer.MAX_FRAME_BYTES);
            started.saslDriver().server().setListener(sasl);
        }
        started.start()
                .setContainerId(CONTAINER_ID)
                .setMaxFrameSize(AmqpFramer.MAX_FRAME_BYTES)
                .setIdleTimeout(IDLE_MILLIS)
                .openHandler(later(this::onOpen))
                .closeHandler(later(unused -> onClose()))
                .localCloseHandler(later(Links::checkNotEndedByEngine))
                .sessionOpenHandler(later(links::begin));
        engine = started;
        return started;
    }

    private void logInWith(Credentials credentials) {
        logIn(credentials, () -> {
            sasl.answer(null);
            keepAlive(IDLE_MILLIS, 1, "the client has not opened its connection", () -> {});
        });
    }

    private void onOpen(Connection opened) {
        containerId = requireNonNullElse(opened.getRemoteContainerId(), "");
        memory.reserve(Footprint.bytesOf(containerId));
        if (Address.has(opened.getRemoteDesiredCapabilities(), SOLE_CONNECTION)) {
            holdsClientId = names.claimClientId(user().name(), containerId);
            if (!holdsClientId) {
                throw new SluiceException(
                        Code.CONFLICT,
                        false,
                        "another connection has the client id '" + ClientText.excerpt(containerId) + "'");
            }
        }
        origin = ByteBuffer.wrap(Texts.sha256(user().name() + "\0" + containerId))
                                .getLong()
                        >>> 1
                | 1;
        opened.setOfferedCapabilities(
                Symbol.valueOf("ANONYMOUS-RELAY"),
                SHARED_SUBSCRIPTIONS,
                DELAYED_DELIVERY,
                Symbol.valueOf(SOLE_CONNECTION));
        opened.setProperties(Map.of(Symbol.valueOf("product"), "Sluice")).open();
        announce(containerId);
        long asked = opened.getRemoteIdleTimeout();
        long interval = asked == 0 ? IDLE_MILLIS : Math.max(MIN_HEARTBEAT_MILLIS, Math.min(IDLE_MILLIS, asked / 2));
        keepAlive(
                interval,
                (2 * IDLE_MILLIS + interval - 1) / interval,
                "the client has been silent for " + 2 * IDLE_MILLIS / 1000 + " s",
                () -> {
                    if (asked > 0 && channel.isWritable()) {
                        writeNow(Unpooled.wrappedBuffer(codec.frameOf()));
                    }
                });
    }

    /** The answer waits until the links have ended, so that the client's next connection finds their messages back. */
    private void onClose() {
        hasSaidGoodbye = true;
        stopReading();
        links.detachAll();
        releaseClientId();
        afterAnswers(() -> abort(null));
    }

    private void releaseClientId() {
        if (holdsClientId) {
            names.releaseClientId(user().name(), containerId);
        }
        holdsClientId = false;
    }
}

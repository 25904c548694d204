package io.sluice.broker.internal.session;

import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.DuplexChannel;
import io.netty.handler.codec.DecoderException;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.ReferenceCountUtil;
import io.sluice.broker.internal.delivery.Outbox;
import io.sluice.broker.internal.limits.InboundMemory;
import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.metrics.Meters;
import io.sluice.broker.internal.runtime.EventLoopExecutor;
import io.sluice.broker.internal.runtime.Failures;
import io.sluice.broker.internal.runtime.Log;
import io.sluice.broker.internal.runtime.SerialExecutor;
import io.sluice.broker.internal.security.User;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Credentials;
import io.sluice.client.internal.MalformedFrameException;
import io.sluice.client.internal.Transport;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Joins a socket to a {@link ClientSession}: logs the client in, reads no more than the broker can take, and ends in
 * order. A subclass adds the protocol. It runs on the channel's thread.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write reaches exceptionCaught.
public abstract class Connection extends ChannelInboundHandlerAdapter implements Outbox.Owner {
    /** Fired down the pipeline before the last bytes, for a layer that has a closing handshake of its own. */
    public static final Object ENDING = new Object();

    /** A stalled client finds the reason for its end only when it reads again, so the socket is kept this long. */
    private static final long LINGER_SECONDS = 60;

    private enum State {
        OPEN,
        /** The client has gone. What it sent before that is still acted on. */
        DISCONNECTED,
        /** Input is dropped. What was taken before is still answered. */
        INPUT_CLOSED,
        /** The close frame follows the output that is left, and then the broker closes its half of the socket. */
        CLOSING,
        CLOSED
    }

    protected final Channel channel;
    protected final ClientSession session;
    protected final Outbox outbox;

    private final String protocol;
    private final @Nullable SluiceException refusal;
    private final HandshakeTimer handshake;
    private final KeepAlive keepAlive;
    private final InputBuffer input;
    private final InboundMemory inbound;
    private final Meters meters;
    private final Runnable evict = this::evict;

    @SuppressWarnings("UnnecessaryLambda") // It is a key in a set, so it must be one object.
    private final Runnable resume = () -> execute(() -> {});

    /** The few messages that have been decoded and must wait, and the rest of one that is taken in parts. */
    private final ArrayDeque<Object> held = new ArrayDeque<>(0);

    private State state = State.OPEN;
    private boolean isPaused;
    private boolean isWriteDue;
    private boolean isTakingHeld;
    private boolean isBrokerStopping;
    private boolean hasFinishedFrame;
    private long reportedUnfinished;
    private volatile boolean isEvicted;

    @SuppressWarnings("this-escape") // None of those that are given it calls back before the first read.
    protected Connection(String protocol, PendingConnection pending, InputBuffer input, ConnectionServices services) {
        this.protocol = protocol;
        this.channel = pending.channel();
        this.refusal = pending.refusalOf(protocol);
        this.handshake = pending.timer();
        this.keepAlive = new KeepAlive(channel);
        this.input = input;
        this.inbound = services.inbound();
        this.meters = services.meters();
        SessionFactory sessions = services.sessions();
        SerialExecutor executor = new EventLoopExecutor(channel.eventLoop());
        this.outbox = sessions.newOutbox(executor, this);
        this.session = sessions.newSession(protocol + " " + address(), outbox, executor, this::onOutput);
        handshake.onTimeout(() -> abort(new SluiceException(
                Code.TIMEOUT, true, "no handshake within " + Limits.HANDSHAKE_TIMEOUT.toSeconds() + " s")));
        meters.connections.add(protocol, 1);
        input.attach(channel, () -> held.isEmpty() && mayTake());
    }

    /** Takes one decoded message. What it throws ends the connection. */
    protected abstract void onMessage(Object message);

    /** Writes what it can, and says whether it has just written the close frame. */
    protected abstract boolean write();

    /** The memory that waits for the socket outside the outbox. */
    protected abstract long unsentBytes();

    /** The memory of input that has left the {@link InputBuffer} and cannot be acted on yet, such as an open transaction. */
    protected abstract long unfinishedBytes();

    /** Whether the protocol has a reason of its own to read no more for now. */
    protected boolean isCongested() {
        return false;
    }

    /** Sends a close frame with this reason after all queued output. Null closes without one. */
    protected abstract void endWith(@Nullable SluiceException reason);

    /** Is called once, after the session has been closed. */
    protected void onSessionClosed() {}

    /** Whether the client has said that it is leaving, so that its unanswered events count as no failure. */
    protected boolean hasSaidGoodbye() {
        return false;
    }

    /** The label under which an end without a reason is counted. */
    protected String causeOfSilentEnd() {
        return "client";
    }

    public final User user() {
        return session.user();
    }

    @Override
    public final void channelRead(ChannelHandlerContext context, Object message) {
        hasFinishedFrame = true;
        if (held.isEmpty() && mayTake()) {
            take(message);
        } else {
            held.add(message);
            channel.config().setAutoRead(false);
        }
    }

    @Override
    public final void channelReadComplete(ChannelHandlerContext context) {
        keepAlive.onInput();
        abortIfEvicted();
        proceed();
    }

    @Override
    public final void channelWritabilityChanged(ChannelHandlerContext context) {
        if (channel.isWritable()) {
            // Later, because this may be called from inside a flush.
            writeSoon();
        }
    }

    @Override
    public final void exceptionCaught(ChannelHandlerContext context, Throwable error) {
        fail(Transport.unwrap(error));
    }

    @Override
    public final void channelInactive(ChannelHandlerContext context) {
        meters.connections.add(protocol, -1);
        if (state != State.CLOSING) {
            countEnd(null);
        }
        state = State.DISCONNECTED;
        keepAlive.stop();
        outbox.linger(0);
        outbox.close();
        proceed();
    }

    /** Asks for a turn at writing, behind the other connections of this thread. Asking twice gives one turn. */
    public final void writeSoon() {
        if (!isWriteDue) {
            isWriteDue = true;
            channel.eventLoop().execute(() -> {
                isWriteDue = false;
                onOutput();
            });
        }
    }

    @Override
    public final void onOutput() {
        if (!isGone() && write()) {
            closeSession();
            closeOutput();
        }
        proceed();
    }

    @Override
    public final void onTooSlow(String reason) {
        abort(new SluiceException(Code.SLOW_SUBSCRIBER, true, reason));
    }

    /** For any thread. Takes no more from the client, and completes once all that it took has been routed. */
    public final CompletableFuture<Void> stopTaking() {
        CompletableFuture<Void> routed = new CompletableFuture<>();
        execute(() -> {
            isBrokerStopping = true;
            stopReading();
            session.afterEarlierWork(() -> routed.complete(null));
        });
        return routed;
    }

    /** For any thread. Sends what is left, then the reason, and closes. */
    public final void finish(String reason) {
        execute(() -> {
            isBrokerStopping = true;
            end(new SluiceException(Code.SHUTTING_DOWN, true, reason));
        });
    }

    /** For any thread. Runs a step on the connection's, and ends the connection if it throws. */
    public final void execute(Runnable step) {
        Transport.execute(channel.eventLoop(), () -> {
            try {
                step.run();
            } catch (RuntimeException e) {
                fail(e);
            }
            proceed();
        });
    }

    /** Ends the connection without the events that wait for it. The reason is null if the client asked for it. */
    public final void abort(@Nullable SluiceException reason) {
        if (state != State.CLOSING && state != State.CLOSED && reason != null) {
            warn("closing the connection from", String.valueOf(reason.getMessage()));
        }
        closeSession();
        if (channel.isActive() && !channel.isWritable() && !outbox.linger(unsentBytes())) {
            channel.close();
        }
        end(reason);
    }

    public final void warn(String doing, String detail) {
        Log.warn(doing + " " + address() + ": " + Log.oneLine(detail));
    }

    /** Throws if the broker would refuse any handshake here. */
    protected final void refuseIfUnwelcome() {
        if (refusal != null) {
            throw refusal;
        }
    }

    /** Later messages wait until the user is known, and then until {@code next} has run. */
    protected final void logIn(Credentials credentials, Runnable next) {
        refuseIfUnwelcome();
        CompletableFuture<User> login =
                session.authenticate(credentials, () -> ClientCertificates.commonName(channel), channel::isActive);
        handshake.cancel();
        keepAlive.stop();
        Runnable enter = () -> {
            if (!session.isClosed()) {
                session.setUser(login.join());
                isPaused = false;
                next.run();
            }
        };
        isPaused = true;
        if (login.isDone()) {
            enter.run();
        } else {
            login.whenComplete((user, failure) -> execute(enter));
        }
    }

    /** While it is paused, decoded messages wait and nothing more is read. */
    protected final void pause(boolean paused) {
        isPaused = paused;
    }

    /** Has {@link #onMessage} take this next, once the connection can take more. For a message that is taken in parts. */
    protected final void continueWith(Object rest) {
        held.addFirst(rest);
        channel.config().setAutoRead(false);
    }

    /** From now on, runs {@code beat} at that interval, and ends the connection after that many intervals of silence. */
    protected final void keepAlive(long intervalMillis, long silentIntervals, String complaint, Runnable beat) {
        handshake.cancel();
        if (!isGone() && state != State.CLOSING) {
            keepAlive.start(
                    intervalMillis,
                    silentIntervals,
                    beat,
                    () -> abort(new SluiceException(Code.TIMEOUT, true, complaint)));
        }
    }

    protected final void stopReading() {
        state = state == State.OPEN ? State.INPUT_CLOSED : state;
        input.discard();
        held.forEach(ReferenceCountUtil::release);
        held.clear();
    }

    protected final boolean isClosing() {
        return state == State.CLOSING;
    }

    protected final boolean isBrokerStopping() {
        return isBrokerStopping;
    }

    protected void fail(Throwable error) {
        Throwable cause = Failures.unwrap(error);
        if (cause instanceof MalformedFrameException malformed) {
            abort(malformed.toFailure());
        } else if (cause instanceof SluiceException reason) {
            abort(reason);
        } else if (cause instanceof IOException || cause instanceof DecoderException) {
            channel.close();
        } else {
            abort(new SluiceException(Code.OTHER, true, "the broker failed on this connection: " + cause));
        }
    }

    /** Takes what was held as far as it may, passes it on, and decides whether to read more. */
    private void proceed() {
        if (isTakingHeld) {
            return;
        }
        isTakingHeld = true;
        do {
            while (!held.isEmpty() && mayTake()) {
                take(held.remove());
            }
            input.resume();
        } while (!held.isEmpty() && mayTake());
        isTakingHeld = false;
        session.flush();
        reportUnfinished();
        if (state == State.DISCONNECTED && held.isEmpty()) {
            state = State.CLOSED;
            closeSession();
        }
        channel.config()
                .setAutoRead(!takesInput()
                        || (held.isEmpty() && mayTake() && inbound.admitsFrame(reportedUnfinished, resume)));
    }

    private boolean takesInput() {
        return state == State.OPEN || state == State.DISCONNECTED;
    }

    private boolean isGone() {
        return state == State.DISCONNECTED || state == State.CLOSED;
    }

    /** Input that is only dropped is always taken. A client that has gone cannot be waited for to read its answers. */
    private boolean mayTake() {
        return !takesInput()
                || !(isPaused
                        || session.isCongested()
                        || isCongested()
                        || (state == State.OPEN && session.hasTooManyUnanswered()));
    }

    private void take(Object message) {
        try {
            if (takesInput()) {
                onMessage(message);
            }
        } catch (RuntimeException e) {
            fail(e);
        } finally {
            ReferenceCountUtil.release(message);
            input.onMessageTaken();
        }
    }

    private void reportUnfinished() {
        long unfinished = session.isClosed() ? 0 : input.heldBytes() + unfinishedBytes();
        if (unfinished != reportedUnfinished || (unfinished > 0 && hasFinishedFrame)) {
            reportedUnfinished = unfinished;
            inbound.setUnfinished(evict, unfinished, hasFinishedFrame);
        }
        hasFinishedFrame = false;
    }

    private String address() {
        return String.valueOf(channel.remoteAddress()).replace("/", "");
    }

    private void countEnd(@Nullable SluiceException reason) {
        if (reason == null) {
            meters.disconnects.add(causeOfSilentEnd(), 1);
        } else {
            meters.disconnects.add(reason);
        }
    }

    private void evict() {
        isEvicted = true;
        execute(this::abortIfEvicted);
    }

    /** Also after each read: while thousands of sockets are readable, the thread's tasks fall far behind its reads. */
    private void abortIfEvicted() {
        if (isEvicted) {
            isEvicted = false;
            abort(InboundMemory.eviction());
        }
    }

    private void end(@Nullable SluiceException reason) {
        if (state != State.CLOSING && channel.isActive()) {
            state = State.CLOSING;
            countEnd(reason);
            stopReading();
            handshake.cancel();
            keepAlive.stop();
            Future<?> linger = channel.eventLoop().schedule(() -> channel.close(), LINGER_SECONDS, TimeUnit.SECONDS);
            channel.closeFuture().addListener(closed -> linger.cancel(false));
            endWith(reason);
            onOutput();
        }
    }

    /** Only our half: closing with unread input would reset the connection, and the reason could be lost. */
    private void closeOutput() {
        channel.pipeline().fireUserEventTriggered(ENDING);
        SslHandler tls = channel.pipeline().get(SslHandler.class);
        channel.flush();
        (tls != null ? tls.closeOutbound() : channel.pipeline().firstContext().writeAndFlush(Unpooled.EMPTY_BUFFER))
                .addListener(written -> ((DuplexChannel) channel).shutdownOutput());
    }

    private void closeSession() {
        if (!session.isClosed()) {
            stopReading();
            outbox.close();
            session.close(!isBrokerStopping && !hasSaidGoodbye());
            reportUnfinished();
            onSessionClosed();
        }
    }
}

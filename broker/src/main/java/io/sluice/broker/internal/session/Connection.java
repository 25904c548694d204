package io.sluice.broker.internal.session;

import static java.util.Objects.requireNonNullElse;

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
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.runtime.EventLoopExecutor;
import io.sluice.broker.internal.runtime.Failures;
import io.sluice.broker.internal.runtime.Log;
import io.sluice.broker.internal.runtime.SerialExecutor;
import io.sluice.broker.internal.security.Login;
import io.sluice.broker.internal.security.User;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Credentials;
import io.sluice.client.internal.MalformedFrameException;
import io.sluice.client.internal.Transport;
import java.io.IOException;
import java.security.cert.X509Certificate;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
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

    /** Takes its place among the messages when the client closes its half of the socket. */
    private static final Object END_OF_INPUT = new Object();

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

    private final long id;
    private final String protocol;
    private final String address;
    private final boolean hasTls;
    private final long startNanos;
    private final ConnectionLogin login;
    private final Connections connections;
    private final Clock clock;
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
    /** Null until the connection has been announced. */
    private volatile @Nullable String clientId;

    /** Whose login has been refused, or empty. */
    private String refusedName = "";

    private boolean isPaused;
    private boolean hasInputEnded;
    private boolean hasClosedOutput;
    private boolean isClosedOnRequest;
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
        this.clock = services.clock();
        this.connections = services.connections();
        this.id = connections.newId();
        this.address = ClientAddress.format(channel);
        this.hasTls = ClientCertificates.hasTls(channel);
        this.startNanos = clock.nanoTime();
        SessionFactory sessions = services.sessions();
        SerialExecutor executor = new EventLoopExecutor(channel.eventLoop());
        this.outbox = sessions.newOutbox(executor, this);
        this.session = sessions.newSession(protocol + " " + address, outbox, executor, this::onOutput);
        this.login = new ConnectionLogin(services, session, executor, this::recheckLogin);
        handshake.onTimeout(() -> abort(new SluiceException(
                Code.TIMEOUT, true, "no handshake within " + Limits.HANDSHAKE_TIMEOUT.toSeconds() + " s")));
        meters.connections.add(protocol, 1);
        input.attach(channel, () -> held.isEmpty() && mayTake(), this::onEndOfInput);
        connections.add(id, this);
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

    /** The client has closed its half of the socket, and all that it sent has been taken. It may still be reading. */
    protected void onInputEnded() {
        closeSocket();
    }

    /** For any thread. */
    protected int subscriptionCount() {
        return session.subscriptionCount();
    }

    /** Whether a connection of this user is about to end in favour of this one, which then needs no room of its own. */
    protected boolean replacesConnectionOf(User user) {
        return false;
    }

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
        held.remove(END_OF_INPUT);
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
            closeSession(null);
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

    /** For any thread. Applies its user's present rights, or ends the connection if its login no longer holds. */
    public final void recheckLogin() {
        execute(login::recheck);
    }

    /** For any thread. Ends the connection if its client has shown a certificate that fails the test. */
    public final void recheckCertificate(Predicate<List<X509Certificate>> isTrusted) {
        execute(() -> {
            List<X509Certificate> chain = ClientCertificates.chain(channel);
            if (!chain.isEmpty() && !isTrusted.test(chain)) {
                abort(new SluiceException(
                        Code.UNAUTHENTICATED, false, "the client's certificate is no longer trusted"));
            }
        });
    }

    /** For any thread. */
    final CompletableFuture<?> closeOnRequest() {
        CompletableFuture<Void> closed = new CompletableFuture<>();
        execute(() -> {
            isClosedOnRequest = true;
            abort(new SluiceException(Code.OTHER, true, "an operator has closed the connection"));
            closed.complete(null);
        });
        return closed;
    }

    /** For any thread. */
    final ConnectionInfo info() {
        long now = clock.nanoTime();
        return new ConnectionInfo(
                id,
                protocol,
                address,
                refusedName.isEmpty() ? user().name() : refusedName,
                requireNonNullElse(clientId, ""),
                hasTls,
                ageMillis(),
                subscriptionCount(),
                session.published().total(),
                outbox.delivered().total(),
                session.published().perSecond(now),
                outbox.delivered().perSecond(now),
                outbox.bytes(),
                reportedUnfinished + session.publishingBytes());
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
        closeSession(reason);
        if (channel.isActive() && !channel.isWritable() && !outbox.linger(unsentBytes())) {
            channel.close();
        }
        end(reason);
    }

    public final void warn(String doing, String detail) {
        Log.warn(doing + " " + address + (refusedName.isEmpty() ? "" : " (" + Log.oneLine(refusedName) + ")") + ": "
                + Log.oneLine(detail));
    }

    /** Throws if the broker would refuse any handshake here. A health check needs no certificate, since few probes can show one. */
    protected final void refuseIfUnwelcome(boolean isHealthCheck) {
        if (refusal != null) {
            throw refusal;
        }
        if (hasTls && !isHealthCheck && ClientCertificates.isMissing(channel)) {
            throw new SluiceException(Code.UNAUTHENTICATED, false, "this broker needs a client certificate");
        }
    }

    /** Later messages wait until the user is known, and then until {@code next} has run. */
    protected final void logIn(Credentials credentials, Runnable next) {
        refuseIfUnwelcome(false);
        CompletableFuture<Login> checked = login.check(credentials, channel);
        handshake.cancel();
        keepAlive.stop();
        Runnable enter = () -> {
            if (!session.isClosed()) {
                enter(checked, credentials);
                isPaused = false;
                next.run();
            }
        };
        isPaused = true;
        if (checked.isDone()) {
            enter.run();
        } else {
            checked.whenComplete((done, failure) -> execute(enter));
        }
    }

    /** Only between {@link #logIn} and {@link #logOut}. */
    public final Login login() {
        return login.get();
    }

    /** For a protocol that logs in for each request: until the next, the connection counts against no user's limit. */
    protected final void logOut() {
        login.end();
    }

    /** Tells those who watch connections of this one, and later of its end. {@code name} is the client's own for itself, or empty. */
    protected final void announce(String name) {
        clientId = name;
        connections.tell(Connections.Change.CONNECTED, this, null, null);
    }

    protected final boolean hasTls() {
        return hasTls;
    }

    protected final long ageMillis() {
        return TimeUnit.NANOSECONDS.toMillis(clock.nanoTime() - startNanos);
    }

    protected final boolean hasInputEnded() {
        return hasInputEnded;
    }

    protected final boolean isClosedOnRequest() {
        return isClosedOnRequest;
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
            closeSession(null);
        }
        Transport.setReading(
                channel,
                !takesInput() || (held.isEmpty() && mayTake() && inbound.admitsFrame(reportedUnfinished, resume)));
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
            if (END_OF_INPUT.equals(message)) {
                onInputEnded();
            } else if (takesInput()) {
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

    private void enter(CompletableFuture<Login> checked, Credentials credentials) {
        try {
            login.begin(checked.join(), this::replacesConnectionOf);
            meters.logins.add("accepted", user().name().isEmpty() ? 0 : 1);
        } catch (RuntimeException e) {
            // A browser first asks without a password.
            if (Failures.unwrap(e) instanceof SluiceException cause
                    && !credentials.secret().isEmpty()) {
                meters.logins.add("refused", 1);
                refusedName = login.claimedName(credentials);
                connections.tell(Connections.Change.REFUSED, this, labelOf(cause), cause.getMessage());
            }
            throw e;
        }
    }

    /** A client that only reads from now on still gets the answers to what it has sent. */
    private void onEndOfInput() {
        hasInputEnded = true;
        if (hasClosedOutput) {
            closeSocket();
        } else if (state == State.OPEN) {
            held.add(END_OF_INPUT);
            proceed();
        }
    }

    private void closeSocket() {
        // From the first handler, since TLS would wait to send its close_notify.
        channel.pipeline().firstContext().close();
    }

    private String labelOf(@Nullable SluiceException reason) {
        return isClosedOnRequest
                ? "closed"
                : reason == null ? causeOfSilentEnd() : reason.code().name().toLowerCase(Locale.ROOT);
    }

    private void countEnd(@Nullable SluiceException reason) {
        meters.disconnects.add(labelOf(reason), 1);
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
                .addListener(written -> {
                    hasClosedOutput = true;
                    if (hasInputEnded) {
                        closeSocket();
                    } else {
                        ((DuplexChannel) channel).shutdownOutput();
                    }
                });
    }

    private void closeSession(@Nullable SluiceException reason) {
        if (!session.isClosed()) {
            if (clientId != null) {
                String label = reason != null
                        ? labelOf(reason)
                        : isBrokerStopping ? "shutting_down" : hasSaidGoodbye() ? "goodbye" : "client";
                connections.tell(
                        Connections.Change.DISCONNECTED, this, label, reason == null ? null : reason.getMessage());
            }
            connections.remove(id);
            login.end();
            stopReading();
            outbox.close();
            session.close(!isBrokerStopping && !hasSaidGoodbye());
            reportUnfinished();
            onSessionClosed();
        }
    }
}

package io.sluice.broker.internal.hub;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.DuplexChannel;
import io.netty.handler.codec.DecoderException;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.ReferenceCountUtil;
import io.sluice.broker.internal.access.User;
import io.sluice.broker.internal.delivery.Limits;
import io.sluice.broker.internal.delivery.Outbox;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Credentials;
import io.sluice.client.internal.MalformedFrameException;
import io.sluice.client.internal.Transport;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.util.ArrayDeque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * What a client of any protocol has in the broker, and its life there: the handshake's deadline, logging in, reading
 * no more than the broker can take, silence, and the end. It runs on the channel's thread.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write reaches exceptionCaught.
public abstract class Connection extends ChannelInboundHandlerAdapter implements Outbox.Owner {
    /** Fired down the pipeline before the last bytes, for a layer that has an ending of its own. */
    public static final Object ENDING = new Object();

    private static final System.Logger LOG = System.getLogger("io.sluice.broker");
    private static final int MAX_LOGGED_CHARACTERS = 500;

    /** A stalled client finds the reason for its end only when it reads again, so the socket is kept this long. */
    private static final long LINGER_SECONDS = 60;

    /** Beyond these, reading pauses. */
    private static final int MAX_WAITING_JOBS = 256;

    private static final long MAX_UNANSWERED_BYTES = 1 << 20;

    public final Channel channel;
    public final Hub hub;
    public final Inbox inbox;
    public final Outbox outbox;
    public final Subscriptions subscriptions;
    public final Settlements settlements;

    private final Arrival arrival;
    private final Runnable evict = this::evict;

    /** What was decoded while the connection could take no more. */
    private final ArrayDeque<Object> held = new ArrayDeque<>(0);

    private Future<?> timer;
    private boolean isPaused;
    private boolean isDraining;
    private boolean isDeaf;
    private boolean isEnding;
    private boolean isGone;
    private boolean isReleased;
    private boolean isShuttingDown;
    private boolean hasHeard;
    private boolean hasFinishedFrame;
    private int reportedUnfinished;
    private long lingeringBytes;

    @SuppressWarnings("this-escape") // None of those that are given it calls back before the first read.
    protected Connection(Arrival arrival) {
        this.arrival = arrival;
        this.channel = arrival.channel();
        this.hub = arrival.hub();
        this.inbox = new Inbox(hub, channel.eventLoop(), this::proceed);
        this.outbox = new Outbox(
                arrival.protocol() + " " + address(), hub.budget, hub.limits, hub.meters, channel.eventLoop(), this);
        this.subscriptions = new Subscriptions(hub, inbox, outbox);
        this.settlements = new Settlements(hub.keeper, channel.eventLoop(), this::proceed);
        this.timer = arrival.atDeadline(() -> abort(new SluiceException(
                Code.TIMEOUT, true, "no handshake within " + Limits.HANDSHAKE_TIMEOUT.toSeconds() + " s")));
        hub.meters.connections.add(arrival.protocol(), 1);
    }

    /** Takes one decoded message. What it throws ends the connection. */
    protected abstract void onMessage(Object message);

    /** Writes what it can, and says whether it has just written the last that it ever will. */
    protected abstract boolean write();

    /** The memory that waits for the socket outside the outbox. */
    protected abstract long unsentBytes();

    /** The memory that input takes which cannot be acted on yet. */
    protected abstract int unfinishedBytes();

    /** Whether its events are waiting in such numbers that it should take no more. */
    protected abstract boolean isCongested();

    protected abstract void discardInput();

    /** Has the reason, or with null nothing, follow whatever is in the outbox. */
    protected abstract void endWith(@Nullable SluiceException reason);

    /** Called once, when the connection's subscriptions have been ended. */
    protected void onRelease() {}

    /** Whether the client has said that it is leaving, so that the events that it has not acknowledged are no failure. */
    protected boolean hasSaidGoodbye() {
        return false;
    }

    /** What an end with no reason is counted as. */
    protected String causeOfSilentEnd() {
        return "client";
    }

    public final User user() {
        return outbox.reader();
    }

    @Override
    public final void channelRead(ChannelHandlerContext context, Object message) {
        hasFinishedFrame = true;
        if (held.isEmpty() && mayTake()) {
            take(message);
        } else {
            held.add(message);
            channel.config().setAutoRead(isDeaf);
        }
    }

    @Override
    public final void channelReadComplete(ChannelHandlerContext context) {
        hasHeard = true;
        reportUnfinished();
        proceed();
    }

    @Override
    public final void channelWritabilityChanged(ChannelHandlerContext context) {
        if (channel.isWritable()) {
            // Later, because this may be called from inside a flush.
            channel.eventLoop().execute(this::onItems);
        }
    }

    @Override
    public final void exceptionCaught(ChannelHandlerContext context, Throwable error) {
        fail(Transport.unwrap(error));
    }

    @Override
    public final void channelInactive(ChannelHandlerContext context) {
        isGone = true;
        hub.meters.connections.add(arrival.protocol(), -1);
        if (!isEnding) {
            countEnd(null);
        }
        timer.cancel(false);
        hub.budget.linger(-lingeringBytes);
        outbox.close();
        proceed();
    }

    @Override
    public final void onItems() {
        if (!isGone && write()) {
            release();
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
            isShuttingDown = true;
            stopReading();
            afterEarlierJobs(() -> routed.complete(null));
        });
        return routed;
    }

    /** For any thread. Sends what is left, then the reason, and closes. */
    public final void finish(String reason) {
        execute(() -> {
            isShuttingDown = true;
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

    /** Ends the connection without the events that wait for it. With no reason, it is the client's own wish. */
    public final void abort(@Nullable SluiceException reason) {
        if (!isEnding && reason != null) {
            warn("closing the connection from", String.valueOf(reason.getMessage()));
        }
        release();
        if (lingeringBytes == 0 && channel.isActive() && !channel.isWritable()) {
            lingeringBytes = unsentBytes();
            if (!hub.budget.linger(lingeringBytes)) {
                channel.close();
            }
        }
        end(reason);
    }

    /** What a client sent stays one short line of the log. */
    public final void warn(String doing, String detail) {
        String line = detail.substring(0, Math.min(detail.length(), MAX_LOGGED_CHARACTERS))
                .replaceAll("[\\p{Cc}\\p{Zl}\\p{Zp}]", " ");
        LOG.log(Level.WARNING, "{0} {1}: {2}", doing, address(), line);
    }

    /** Throws if the broker would refuse any handshake here. */
    protected final void refuseIfUnwelcome() {
        if (arrival.refusal() != null) {
            throw arrival.refusal();
        }
    }

    /** Later messages wait until the user is known, and then until {@code next} has run. */
    protected final void logIn(Credentials credentials, Runnable next) {
        refuseIfUnwelcome();
        CompletableFuture<User> login =
                hub.users.logIn(credentials, hub.users.isOpen() ? null : arrival.certifiedName(), channel::isActive);
        timer.cancel(false);
        Runnable enter = () -> {
            if (!isReleased) {
                outbox.setReader(login.join());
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

    protected final void pause(boolean paused) {
        isPaused = paused;
    }

    /**
     * From now on, calls {@code beat} at that interval, and ends the connection after that many intervals of silence.
     * While the broker is not reading, silence proves nothing.
     */
    protected final void keepAlive(long intervalMillis, long silentIntervals, String complaint, Runnable beat) {
        timer.cancel(false);
        long[] silent = {0};
        timer = isGone || isEnding
                ? timer
                : channel.eventLoop()
                        .scheduleWithFixedDelay(
                                () -> {
                                    silent[0] = hasHeard || !channel.config().isAutoRead() ? 0 : silent[0] + 1;
                                    hasHeard = false;
                                    if (silent[0] >= silentIntervals) {
                                        abort(new SluiceException(Code.TIMEOUT, true, complaint));
                                    } else {
                                        beat.run();
                                    }
                                },
                                intervalMillis,
                                intervalMillis,
                                TimeUnit.MILLISECONDS);
    }

    /** Runs a step on any thread, once everything that the connection has taken so far is done. */
    public final void afterEarlierJobs(Runnable step) {
        seal();
        inbox.addBarrier(step);
        inbox.pump();
    }

    protected final void stopReading() {
        isDeaf = true;
        discardInput();
        held.forEach(ReferenceCountUtil::release);
        held.clear();
    }

    protected final boolean isEnding() {
        return isEnding;
    }

    protected final boolean isReleased() {
        return isReleased;
    }

    protected final boolean isShuttingDown() {
        return isShuttingDown;
    }

    /** Passes on the requests that have been read. */
    protected final void seal() {
        settlements.seal();
        subscriptions.seal();
    }

    protected void fail(Throwable error) {
        Throwable cause = error instanceof CompletionException ? requireNonNull(error.getCause()) : error;
        if (cause instanceof MalformedFrameException malformed) {
            abort(malformed.toFailure());
        } else if (cause instanceof SluiceException refusal) {
            abort(refusal);
        } else if (cause instanceof IOException || cause instanceof DecoderException) {
            channel.close();
        } else {
            abort(new SluiceException(Code.OTHER, true, "the broker failed on this connection: " + cause));
        }
    }

    /** Takes what was held as far as it may, passes it on, and decides whether to read more. */
    private void proceed() {
        if (isDraining) {
            return;
        }
        isDraining = true;
        while (!held.isEmpty() && mayTake()) {
            take(held.remove());
        }
        isDraining = false;
        seal();
        inbox.pump();
        // What a client sent before it closed still counts.
        if (isGone && held.isEmpty()) {
            release();
        }
        channel.config().setAutoRead(isDeaf || (held.isEmpty() && mayTake()));
    }

    private boolean mayTake() {
        return isDeaf
                || (!isPaused
                        && inbox.size() < MAX_WAITING_JOBS
                        && !isCongested()
                        && (isGone
                                || subscriptions.unansweredBytes() + settlements.waitingBytes()
                                        < MAX_UNANSWERED_BYTES));
    }

    private void take(Object message) {
        try {
            if (!isDeaf) {
                onMessage(message);
            }
        } catch (RuntimeException e) {
            fail(e);
        } finally {
            ReferenceCountUtil.release(message);
        }
    }

    private void reportUnfinished() {
        int unfinished = isReleased ? 0 : unfinishedBytes();
        if (reportedUnfinished > 0 || unfinished > 0) {
            reportedUnfinished = unfinished;
            hub.intake.setUnfinished(evict, unfinished, hasFinishedFrame);
        }
        hasFinishedFrame = false;
    }

    private String address() {
        return String.valueOf(channel.remoteAddress()).replace("/", "");
    }

    private void countEnd(@Nullable SluiceException reason) {
        if (reason == null) {
            hub.meters.disconnects.add(causeOfSilentEnd(), 1);
        } else {
            hub.meters.disconnects.add(reason);
        }
    }

    private void evict() {
        execute(
                () -> abort(
                        new SluiceException(
                                Code.LIMIT_REACHED,
                                true,
                                "the broker has no more memory for unfinished frames, and this connection's was the oldest (total-buffer)")));
    }

    private void end(@Nullable SluiceException reason) {
        if (!isEnding && channel.isActive()) {
            isEnding = true;
            countEnd(reason);
            stopReading();
            timer.cancel(false);
            timer = channel.eventLoop().schedule(() -> channel.close(), LINGER_SECONDS, TimeUnit.SECONDS);
            endWith(reason);
            onItems();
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

    private void release() {
        if (!isReleased) {
            isReleased = true;
            stopReading();
            reportUnfinished();
            outbox.close();
            seal();
            subscriptions.endAll(!isShuttingDown && !hasSaidGoodbye());
            onRelease();
            inbox.pump();
        }
    }
}

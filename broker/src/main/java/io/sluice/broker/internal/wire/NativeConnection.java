package io.sluice.broker.internal.wire;

import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.DuplexChannel;
import io.sluice.broker.internal.hub.Connection;
import io.sluice.broker.internal.hub.Hub;
import io.sluice.broker.internal.hub.Inbox;
import io.sluice.broker.internal.hub.Limits;
import io.sluice.broker.internal.hub.Outbox;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.FrameDecoder;
import io.sluice.client.internal.FrameReader;
import io.sluice.client.internal.MalformedFrameException;
import io.sluice.client.internal.Transport;
import io.sluice.client.internal.Welcome;
import io.sluice.client.internal.Wire;
import io.sluice.core.internal.match.Job;
import io.sluice.core.internal.syntax.Parser;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** One client of the native protocol: its handshake, its heart-beats and its end. It runs on the channel's thread. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write reaches exceptionCaught.
public final class NativeConnection extends ChannelInboundHandlerAdapter implements Connection, Outbox.Owner {
    private static final System.Logger LOG = System.getLogger("io.sluice.broker");
    private static final int DEFAULT_HEARTBEAT_MILLIS = 10_000;
    private static final int MIN_HEARTBEAT_MILLIS = 100;
    private static final int MAX_HEARTBEAT_MILLIS = 600_000;

    /** A stalled client finds the reason for its end only when it reads again, so the socket is kept this long. */
    private static final long LINGER_SECONDS = 60;

    /** Beyond these, reading pauses. Credit keeps publishes below them. */
    private static final int MAX_WAITING_JOBS = 256;

    private static final long MAX_UNANSWERED_REQUEST_BYTES = 1 << 20;

    private final Channel channel;
    private final Limits limits;
    private final FrameDecoder decoder = new FrameDecoder();
    private final Inbox inbox;
    private final Outbox outbox;
    private final Publishes publishes;
    private final Requests requests;
    private final Output output;
    private Future<?> timer;
    private boolean welcomed;
    private boolean ending;
    private int silentIntervals;

    private NativeConnection(Channel channel, Hub hub, long handshakeMillisLeft) {
        this.channel = channel;
        this.limits = hub.limits();
        this.inbox = new Inbox(hub, channel.eventLoop(), this::adjustReading);
        this.outbox = new Outbox(hub, channel.eventLoop(), this);
        this.publishes = new Publishes(inbox, limits, this::onItems);
        this.requests = new Requests(inbox, outbox);
        this.output = new Output(channel, outbox, publishes, requests);
        this.timer = channel.eventLoop()
                .schedule(
                        () -> abort(new SluiceException(
                                Code.TIMEOUT, true, "no HELLO within " + Limits.HANDSHAKE_TIMEOUT.toSeconds() + " s")),
                        handshakeMillisLeft,
                        TimeUnit.MILLISECONDS);
    }

    /** Takes over a channel whose first four bytes have been read. */
    public static void install(Channel channel, Hub hub, long handshakeMillisLeft) {
        NativeConnection connection = new NativeConnection(channel, hub, handshakeMillisLeft);
        channel.pipeline().addLast(connection.decoder, connection);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        FrameReader frame = (FrameReader) message;
        if (welcomed == (frame.type() == Wire.HELLO)) {
            throw frame.malformed("HELLO must come first, and only once");
        }
        switch (frame.type()) {
            case Wire.PUBLISH -> {
                requests.seal();
                publishes.take(frame);
            }
            case Wire.SUBSCRIBE -> requests.subscribe(frame);
            case Wire.UNSUBSCRIBE -> requests.unsubscribe(frame);
            case Wire.HEARTBEAT -> frame.expectEnd();
            case Wire.HELLO -> welcome(frame);
            default -> throw frame.malformed("a client does not send this type");
        }
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        silentIntervals = 0;
        requests.seal();
        inbox.pump();
        adjustReading();
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        if (channel.isWritable()) {
            // Later, because this may be called from inside the output's own flush.
            channel.eventLoop().execute(this::onItems);
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable error) {
        Throwable cause = Transport.unwrap(error);
        if (cause instanceof MalformedFrameException malformed) {
            abort(malformed.toFailure());
        } else if (cause instanceof IOException) {
            channel.close();
        } else {
            abort(new SluiceException(Code.OTHER, true, "the broker failed on this connection: " + cause));
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        timer.cancel(false);
        release();
    }

    @Override
    public void onItems() {
        if (output.write()) {
            // Only our half: closing with unread input would reset the connection, and the reason could be lost.
            channel.writeAndFlush(Unpooled.EMPTY_BUFFER)
                    .addListener(written -> ((DuplexChannel) channel).shutdownOutput());
        }
        adjustReading();
    }

    @Override
    public void onTooSlow(String reason) {
        abort(new SluiceException(Code.SLOW_SUBSCRIBER, true, reason));
    }

    @Override
    public CompletableFuture<Void> stopTaking() {
        CompletableFuture<Void> routed = new CompletableFuture<>();
        channel.eventLoop().execute(() -> {
            decoder.discard();
            requests.seal();
            inbox.add(new Job.Changes(() -> routed.complete(null)));
            inbox.pump();
        });
        return routed;
    }

    @Override
    public void finish(String reason) {
        channel.eventLoop().execute(() -> end(new SluiceException(Code.SHUTTING_DOWN, true, reason)));
    }

    private void welcome(FrameReader hello) {
        int oldest = hello.varint();
        int newest = hello.varint();
        if (oldest > Wire.VERSION || newest < Wire.VERSION) {
            throw new MalformedFrameException(
                    Code.UNSUPPORTED,
                    "the client speaks versions " + oldest + " to " + newest + ", and this broker version "
                            + Wire.VERSION);
        }
        int asked = hello.varint();
        int unknown = hello.unknownRequiredOption();
        if (unknown >= 0) {
            throw new MalformedFrameException(Code.UNSUPPORTED, "this broker does not know option " + unknown);
        }
        int heartbeat = asked == 0
                ? DEFAULT_HEARTBEAT_MILLIS
                : Math.max(MIN_HEARTBEAT_MILLIS, Math.min(MAX_HEARTBEAT_MILLIS, asked));
        welcomed = true;
        decoder.setMaxFrameBytes(limits.maxFrameBytes());
        channel.writeAndFlush(new Welcome(
                        Wire.VERSION,
                        heartbeat,
                        limits.maxFrameBytes(),
                        publishes.maxEventBytes(),
                        Parser.MAX_BYTES,
                        Publishes.CREDIT_BYTES)
                .write()
                .toBuffer(channel.alloc()));
        timer.cancel(false);
        timer = channel.eventLoop().scheduleWithFixedDelay(this::beat, heartbeat, heartbeat, TimeUnit.MILLISECONDS);
    }

    private void beat() {
        // While the broker is not reading, silence proves nothing.
        if (channel.config().isAutoRead() && ++silentIntervals > Wire.MISSED_HEARTBEATS) {
            abort(new SluiceException(
                    Code.TIMEOUT, true, "the client has missed " + Wire.MISSED_HEARTBEATS + " heart-beats"));
        } else {
            output.requestHeartbeat();
            onItems();
        }
    }

    private void adjustReading() {
        channel.config()
                .setAutoRead(ending
                        || (inbox.size() < MAX_WAITING_JOBS
                                && requests.unansweredBytes() < MAX_UNANSWERED_REQUEST_BYTES));
    }

    /** Ends the connection without the events that wait for it. */
    private void abort(SluiceException reason) {
        if (!ending) {
            LOG.log(
                    Level.WARNING,
                    "closing the connection from {0}: {1}",
                    String.valueOf(channel.remoteAddress()).replaceFirst("^/", ""),
                    reason.getMessage());
        }
        release();
        end(reason);
    }

    private void end(SluiceException reason) {
        if (!ending && channel.isActive()) {
            ending = true;
            decoder.discard();
            timer.cancel(false);
            timer = channel.eventLoop().schedule(() -> channel.close(), LINGER_SECONDS, TimeUnit.SECONDS);
            output.endWith(reason);
            onItems();
        }
    }

    private void release() {
        outbox.close();
        requests.removeAll();
        inbox.pump();
    }
}

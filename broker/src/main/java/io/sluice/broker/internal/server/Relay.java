package io.sluice.broker.internal.server;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.util.ReferenceCountUtil;
import io.sluice.broker.internal.protocol.Protocol;
import io.sluice.broker.internal.replication.Cluster;
import io.sluice.broker.internal.session.PendingConnection;
import io.sluice.broker.internal.session.RelayedClient;
import io.sluice.client.internal.Transport;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Takes a connection to a node that does not lead, and joins it to the leader. During an election the connection waits,
 * and this node may then serve it after all.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Closing cannot fail in a way that matters.
final class Relay extends ChannelInboundHandlerAdapter {
    private static final long WAIT_MILLIS = 3000;
    private static final long RETRY_MILLIS = 25;

    /** The requests that are about the node that was called. */
    private static final Pattern OWN_REQUEST = Pattern.compile("(GET|HEAD|OPTIONS) /(health|metrics)");

    private final PendingConnection pending;
    private final Cluster cluster;
    private final RunningCore core;

    /** Reading is off, so this is one read at most. */
    private final List<Object> held = new ArrayList<>();

    private @Nullable Future<?> deadline;
    private boolean hasInputEnded;
    private boolean isOver;

    private Relay(PendingConnection pending, Cluster cluster, RunningCore core) {
        this.pending = pending;
        this.cluster = cluster;
        this.core = core;
    }

    /** What a follower speaks. */
    static List<Protocol> protocols(Cluster cluster, RunningCore core) {
        Stream<Protocol> own = core.standbyProtocols().stream()
                .map(http -> Protocol.of(start -> Protocol.Recognition.of(OWN_REQUEST, start), http::install));
        Protocol relayed = Protocol.of(
                start -> Protocol.Recognition.of(OWN_REQUEST, start) == Protocol.Recognition.NEED_MORE_BYTES
                        ? Protocol.Recognition.NEED_MORE_BYTES
                        : Protocol.Recognition.YES,
                (pending, unused) -> pending.channel().pipeline().addLast(new Relay(pending, cluster, core)));
        return Stream.concat(own, Stream.of(relayed)).toList();
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
        context.channel().config().setAutoRead(false);
        context.channel().config().setOption(ChannelOption.ALLOW_HALF_CLOSURE, true);
        deadline = context.executor().schedule(() -> giveUp(context), WAIT_MILLIS, TimeUnit.MILLISECONDS);
        // Later, once the first bytes have been passed on to this handler.
        context.executor().execute(() -> attempt(context));
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object bytes) {
        held.add(bytes);
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        hasInputEnded |= event instanceof ChannelInputShutdownEvent;
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        context.close();
    }

    @Override
    public void handlerRemoved(ChannelHandlerContext context) {
        isOver = true;
        requireNonNull(deadline).cancel(false);
        held.forEach(ReferenceCountUtil::release);
    }

    private void attempt(ChannelHandlerContext context) {
        if (isOver) {
            return;
        }
        if (core.isServing()) {
            serveHere(context, core.protocols());
            return;
        }
        EventLoop loop = context.channel().eventLoop();
        cluster.relay(RelayedClient.of(cluster.status().node(), pending).toBytes(), loop)
                .whenCompleteAsync(
                        (leader, failure) -> {
                            if (failure != null) {
                                loop.schedule(() -> attempt(context), RETRY_MILLIS, TimeUnit.MILLISECONDS);
                            } else {
                                join(context, leader);
                            }
                        },
                        loop);
    }

    private void join(ChannelHandlerContext context, Channel leader) {
        if (isOver || !leader.isActive() || !context.channel().isActive()) {
            leader.close();
            attempt(context);
            return;
        }
        pending.timer().cancel();
        core.onRelayed(context.channel());
        Pipe.join(context.channel(), leader);
        passOn(context);
    }

    /** An HTTP client is told that there is no leader. Any other is closed, as by a broker that is restarting. */
    private void giveUp(ChannelHandlerContext context) {
        String start = held.isEmpty() ? "" : ProtocolDetector.startOf((ByteBuf) held.get(0));
        if (core.standbyProtocols().stream().anyMatch(own -> own.recognize(start) == Protocol.Recognition.YES)) {
            serveHere(context, core.standbyProtocols());
        } else {
            isOver = true;
            context.close();
        }
    }

    private void serveHere(ChannelHandlerContext context, List<Protocol> protocols) {
        context.pipeline().addLast(new ProtocolDetector(pending, () -> protocols, core.inbound(), null, true, false));
        Transport.setReading(context.channel(), true);
        passOn(context);
    }

    private void passOn(ChannelHandlerContext context) {
        List<Object> reads = List.copyOf(held);
        held.clear();
        reads.forEach(context::fireChannelRead);
        context.fireChannelReadComplete();
        if (hasInputEnded) {
            context.fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE);
        }
        context.pipeline().remove(this);
    }
}

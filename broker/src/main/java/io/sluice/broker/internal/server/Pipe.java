package io.sluice.broker.internal.server;

import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.DuplexChannel;
import io.netty.handler.ssl.SslHandler;
import io.sluice.client.internal.Transport;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** One direction of a relayed connection. It reads no faster than the other channel writes. Both share a thread. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write closes its channel.
final class Pipe extends ChannelInboundHandlerAdapter {
    /** A client that does not read is given this long to take the last bytes. */
    private static final long LINGER_SECONDS = 60;

    private final Channel other;

    private Pipe(Channel other) {
        this.other = other;
    }

    static void join(Channel one, Channel other) {
        for (Channel end : List.of(one, other)) {
            end.config().setOption(ChannelOption.ALLOW_HALF_CLOSURE, true);
            end.pipeline().addLast(new Pipe(end.equals(one) ? other : one));
        }
        Transport.setReading(other, true);
        Transport.setReading(one, true);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object bytes) {
        other.write(bytes);
        Transport.setReading(context.channel(), other.isWritable());
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        other.flush();
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        Transport.setReading(other, context.channel().isWritable());
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event instanceof ChannelInputShutdownEvent) {
            SslHandler tls = other.pipeline().get(SslHandler.class);
            other.flush();
            (tls != null ? tls.closeOutbound() : other.writeAndFlush(Unpooled.EMPTY_BUFFER))
                    .addListener(written -> ((DuplexChannel) other).shutdownOutput());
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        if (other.isActive()) {
            Future<?> linger = other.eventLoop().schedule(() -> other.close(), LINGER_SECONDS, TimeUnit.SECONDS);
            other.closeFuture().addListener(closed -> linger.cancel(false));
            other.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(ChannelFutureListener.CLOSE);
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        context.close();
    }
}

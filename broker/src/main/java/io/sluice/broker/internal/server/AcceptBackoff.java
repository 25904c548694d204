package io.sluice.broker.internal.server;

import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.sluice.broker.internal.runtime.Log;
import io.sluice.client.internal.Transport;
import java.util.concurrent.TimeUnit;

/**
 * Pauses a listener that cannot accept, as when no file descriptor is free, and logs the cause once. Netty pauses too,
 * but logs a line each second that names no cause. Each listener needs its own, as its bootstrap's {@code handler}.
 */
final class AcceptBackoff extends ChannelInboundHandlerAdapter {

    private static final long PAUSE_SECONDS = 1;

    private boolean hasLogged;

    @Override
    public void channelRead(ChannelHandlerContext context, Object accepted) {
        hasLogged = false;
        context.fireChannelRead(accepted);
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        ChannelConfig config = context.channel().config();
        if (config.isAutoRead()) {
            config.setAutoRead(false);
            var unused = context.executor().schedule(() -> config.setAutoRead(true), PAUSE_SECONDS, TimeUnit.SECONDS);
        }
        if (!hasLogged) {
            hasLogged = true;
            Log.warn("cannot accept connections, and will try again each second: " + Transport.describe(cause));
        }
    }
}

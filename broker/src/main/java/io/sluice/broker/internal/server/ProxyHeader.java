package io.sluice.broker.internal.server;

import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelPipeline;
import io.netty.handler.codec.haproxy.HAProxyMessage;
import io.netty.handler.codec.haproxy.HAProxyMessageDecoder;
import io.netty.util.NetUtil;
import io.sluice.broker.internal.protocol.Protocol;
import io.sluice.broker.internal.runtime.Log;
import io.sluice.broker.internal.session.ClientAddress;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.regex.Pattern;

/** Reads the PROXY protocol's header, of version 1 or 2, in which a load balancer says where its client is. */
@SuppressWarnings("FutureReturnValueIgnored") // The connection is being closed either way.
final class ProxyHeader extends ChannelInboundHandlerAdapter {
    private static final Pattern START = Pattern.compile("PROXY |\r\n\r\n\0\r\nQUIT\n");

    private ProxyHeader() {}

    static Protocol.Recognition recognize(String start) {
        return Protocol.Recognition.of(START, start);
    }

    /** Its handlers leave the pipeline once they have read the header. */
    static void addTo(ChannelPipeline pipeline) {
        pipeline.addLast(new HAProxyMessageDecoder(), new ProxyHeader());
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        HAProxyMessage header = (HAProxyMessage) message;
        // A proxy's own health check names no client.
        InetAddress client = header.sourceAddress() == null
                ? null
                : NetUtil.createInetAddressFromIpAddressString(header.sourceAddress());
        if (client != null) {
            ClientAddress.set(context.channel(), new InetSocketAddress(client, header.sourcePort()));
        }
        header.release();
        context.pipeline().remove(this);
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        if (!(cause instanceof IOException)) {
            Log.warn("closing the connection from " + ClientAddress.format(context.channel())
                    + ": its PROXY header is not valid");
        }
        context.close();
    }
}

package io.sluice.broker.internal.protocol.http;

import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.DefaultFullHttpRequest;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.websocketx.WebSocketFrameDecoder;
import io.netty.handler.codec.http.websocketx.WebSocketFrameEncoder;
import io.netty.handler.codec.http.websocketx.WebSocketServerHandshaker;
import io.netty.handler.codec.http.websocketx.WebSocketServerHandshaker13;
import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.session.PendingConnection;
import org.jspecify.annotations.Nullable;

/** Reads a connection's first request, and makes it either a WebSocket or an {@link HttpConnection}. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write closes the connection.
final class Upgrade extends ChannelInboundHandlerAdapter {
    private static final String SUBPROTOCOLS = "v12.stomp,v11.stomp,v10.stomp,mqtt,mqttv3.1";
    private static final int MAX_HEAD_BYTES = 64 << 10;

    private final PendingConnection pending;
    private final Runnable serveHttp;
    private final WebRules rules;
    private final Runnable detectInside;
    private final int maxFrameBytes;

    private Upgrade(
            PendingConnection pending, WebRules rules, Limits limits, Runnable serveHttp, Runnable detectInside) {
        this.pending = pending;
        this.serveHttp = serveHttp;
        this.rules = rules;
        this.detectInside = detectInside;
        this.maxFrameBytes = limits.maxFrameBytes();
    }

    /**
     * Takes over a channel that has started a request.
     *
     * @param serveHttp adds the connection for plain requests
     * @param detectInside adds whatever tells the protocol inside a WebSocket
     */
    static void install(
            PendingConnection pending, WebRules rules, Limits limits, Runnable serveHttp, Runnable detectInside) {
        HttpServerCodec codec = new HttpServerCodec(
                new HttpDecoderConfig().setMaxInitialLineLength(MAX_HEAD_BYTES).setMaxHeaderSize(MAX_HEAD_BYTES));
        pending.channel().pipeline().addLast(codec, new Upgrade(pending, rules, limits, serveHttp, detectInside));
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        HttpRequest request = (HttpRequest) message;
        WebSocketServerHandshaker handshaker = handshaker(request);
        if (handshaker == null) {
            serveHttp.run();
            context.pipeline().remove(this);
            context.fireChannelRead(request);
            return;
        }
        handshaker.handshake(
                context.channel(),
                new DefaultFullHttpRequest(
                        request.protocolVersion(),
                        request.method(),
                        request.uri(),
                        Unpooled.EMPTY_BUFFER,
                        request.headers(),
                        EmptyHttpHeaders.INSTANCE));
        // The handshaker has put Netty's own codec in place.
        context.pipeline().remove(WebSocketFrameDecoder.class);
        context.pipeline().remove(WebSocketFrameEncoder.class);
        context.pipeline().replace(this, null, new WebSocketBytes(maxFrameBytes + MAX_HEAD_BYTES));
        detectInside.run();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        context.close();
    }

    /** Null for a request that is no upgrade, or one that HTTP must refuse. */
    private @Nullable WebSocketServerHandshaker handshaker(HttpRequest request) {
        if (pending.refusal() != null
                || request.decoderResult().isFailure()
                || !request.headers().containsValue(HttpHeaderNames.UPGRADE, HttpHeaderValues.WEBSOCKET, true)
                || !request.headers().contains(HttpHeaderNames.SEC_WEBSOCKET_VERSION, "13", false)) {
            return null;
        }
        try {
            rules.check(request);
        } catch (HttpError refused) {
            return null;
        }
        return new WebSocketServerHandshaker13("", SUBPROTOCOLS, false, maxFrameBytes + MAX_HEAD_BYTES);
    }
}

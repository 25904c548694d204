package io.sluice.broker.internal.protocol.http;

import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.DefaultFullHttpRequest;
import io.netty.handler.codec.http.DefaultHttpHeadersFactory;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.websocketx.WebSocketDecoderConfig;
import io.netty.handler.codec.http.websocketx.WebSocketServerHandshaker13;
import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.session.InputBuffer;
import io.sluice.broker.internal.session.PendingConnection;
import io.sluice.client.SluiceException;

/** Reads a connection's first request, and makes it either a WebSocket or an {@link HttpConnection}. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write closes the connection.
final class Upgrade extends ChannelInboundHandlerAdapter {
    private static final String SUBPROTOCOLS = "v12.stomp,v11.stomp,v10.stomp,mqtt,mqttv3.1,amqp";
    private static final int MAX_HEAD_BYTES = 64 << 10;

    /** Requests are decoded one at a time, except for those that a connection leaves behind when it is reset. */
    private static final int MAX_UNANSWERED_REQUESTS = 2 * InputBuffer.FRAMES_AFTER_RESET;

    private final PendingConnection pending;
    private final InputBuffer input;
    private final Runnable serveHttp;
    private final WebRules rules;
    private final Runnable detectInside;
    private final int maxFrameBytes;

    private Upgrade(
            PendingConnection pending,
            InputBuffer input,
            WebRules rules,
            Limits limits,
            Runnable serveHttp,
            Runnable detectInside) {
        this.pending = pending;
        this.input = input;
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
            PendingConnection pending,
            RequestFramer framer,
            InputBuffer input,
            WebRules rules,
            Limits limits,
            Runnable serveHttp,
            Runnable detectInside) {
        HttpServerCodec codec = new HttpServerCodec(
                new HttpDecoderConfig()
                        .setHeadersFactory(framer.tracking(DefaultHttpHeadersFactory.headersFactory()))
                        .setTrailersFactory(framer.tracking(DefaultHttpHeadersFactory.trailersFactory()))
                        .setMaxInitialLineLength(MAX_HEAD_BYTES)
                        .setMaxHeaderSize(MAX_HEAD_BYTES),
                MAX_UNANSWERED_REQUESTS);
        pending.channel()
                .pipeline()
                .addLast(input, codec, new Upgrade(pending, input, rules, limits, serveHttp, detectInside));
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        HttpRequest request = (HttpRequest) message;
        if (!isUpgrade(request)) {
            serveHttp.run();
            context.pipeline().remove(this);
            context.fireChannelRead(request);
            return;
        }
        context.writeAndFlush(new Handshake().responseTo(request));
        context.pipeline().remove(HttpServerCodec.class);
        context.pipeline().replace(this, null, new WebSocketBytes(maxFrameBytes + MAX_HEAD_BYTES));
        detectInside.run();
        context.pipeline().remove(input);
    }

    /** The first request has not come whole. If a limit is the cause, an HTTP connection says which. */
    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        if (cause instanceof SluiceException) {
            serveHttp.run();
            context.pipeline().remove(this);
            context.fireExceptionCaught(cause);
        } else {
            context.close();
        }
    }

    /** False too for an upgrade that HTTP must refuse. */
    private boolean isUpgrade(HttpRequest request) {
        if (pending.refusal() != null
                || request.decoderResult().isFailure()
                || !request.headers().containsValue(HttpHeaderNames.UPGRADE, HttpHeaderValues.WEBSOCKET, true)
                || !request.headers().contains(HttpHeaderNames.SEC_WEBSOCKET_VERSION, "13", false)) {
            return false;
        }
        try {
            rules.check(request);
            return true;
        } catch (HttpError refused) {
            return false;
        }
    }

    /** Netty's checks and its response, without the codec that its {@code handshake} would install. */
    private static final class Handshake extends WebSocketServerHandshaker13 {
        Handshake() {
            super("", SUBPROTOCOLS, WebSocketDecoderConfig.newBuilder().build());
        }

        FullHttpResponse responseTo(HttpRequest request) {
            return newHandshakeResponse(
                    new DefaultFullHttpRequest(
                            request.protocolVersion(),
                            request.method(),
                            request.uri(),
                            Unpooled.EMPTY_BUFFER,
                            request.headers(),
                            EmptyHttpHeaders.INSTANCE),
                    null);
        }
    }
}

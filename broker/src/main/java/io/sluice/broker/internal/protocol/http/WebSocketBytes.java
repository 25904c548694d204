package io.sluice.broker.internal.protocol.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import io.netty.handler.codec.http.websocketx.BinaryWebSocketFrame;
import io.netty.handler.codec.http.websocketx.CloseWebSocketFrame;
import io.netty.handler.codec.http.websocketx.ContinuationWebSocketFrame;
import io.netty.handler.codec.http.websocketx.PingWebSocketFrame;
import io.netty.handler.codec.http.websocketx.PongWebSocketFrame;
import io.netty.handler.codec.http.websocketx.TextWebSocketFrame;
import io.netty.handler.codec.http.websocketx.WebSocketCloseStatus;
import io.netty.handler.codec.http.websocketx.WebSocketFrame;
import io.netty.util.ReferenceCountUtil;
import io.sluice.broker.internal.session.Connection;
import org.jspecify.annotations.Nullable;

/** Makes a WebSocket a stream of bytes, for a protocol that has frames of its own. Each write is one message. */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write reaches exceptionCaught.
final class WebSocketBytes extends ChannelDuplexHandler {
    private @Nullable Boolean isBinary;
    private boolean hasClosed;

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        if (message instanceof PingWebSocketFrame ping && context.channel().isWritable()) {
            context.writeAndFlush(new PongWebSocketFrame(ping.content()));
        } else if (message instanceof CloseWebSocketFrame close) {
            close.release();
            sendClose(context);
            context.close();
        } else if (message instanceof TextWebSocketFrame
                || message instanceof BinaryWebSocketFrame
                || message instanceof ContinuationWebSocketFrame) {
            ByteBuf content = ((WebSocketFrame) message).content();
            if (isBinary == null && content.isReadable()) {
                // MQTT's first packet starts with a control character, and STOMP's with a letter.
                isBinary = content.getByte(content.readerIndex()) == 0x10;
            }
            context.fireChannelRead(content);
        } else {
            ReferenceCountUtil.release(message);
        }
    }

    /** A browser's STOMP client may expect text, so that is what it gets wherever the frame is text. */
    @Override
    public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
        ByteBuf bytes = (ByteBuf) message;
        boolean isText = !Boolean.TRUE.equals(isBinary) && ByteBufUtil.isText(bytes, UTF_8);
        context.write(isText ? new TextWebSocketFrame(bytes) : new BinaryWebSocketFrame(bytes), promise);
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event.equals(Connection.ENDING)) {
            sendClose(context);
        }
        context.fireUserEventTriggered(event);
    }

    private void sendClose(ChannelHandlerContext context) {
        if (!hasClosed) {
            hasClosed = true;
            context.writeAndFlush(new CloseWebSocketFrame(WebSocketCloseStatus.NORMAL_CLOSURE));
        }
    }
}

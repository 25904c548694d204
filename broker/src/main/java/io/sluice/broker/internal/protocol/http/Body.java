package io.sluice.broker.internal.protocol.http;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import java.util.function.Consumer;

/** A request's body as it comes in, and what is to be done with it. */
final class Body {
    private final int maxBytes;
    private final String limitName;
    private final Consumer<ByteBuf> whenWhole;
    private final ByteBuf bytes = Unpooled.buffer(0);

    Body(HttpRequest request, int maxBytes, String limitName, Consumer<ByteBuf> whenWhole) {
        this.maxBytes = maxBytes;
        this.limitName = limitName;
        this.whenWhole = whenWhole;
        checkSize(HttpUtil.getContentLength(request, 0L));
        if (!request.headers().get(HttpHeaderNames.CONTENT_ENCODING, "identity").equals("identity")) {
            throw new HttpError(HttpResponseStatus.UNSUPPORTED_MEDIA_TYPE, "send the body uncompressed");
        }
    }

    void append(ByteBuf content) {
        checkSize((long) bytes.readableBytes() + content.readableBytes());
        bytes.writeBytes(content);
    }

    void finish() {
        whenWhole.accept(bytes);
    }

    int size() {
        return bytes.capacity();
    }

    private void checkSize(long size) {
        if (size > maxBytes) {
            throw new HttpError(
                    HttpResponseStatus.REQUEST_ENTITY_TOO_LARGE,
                    "the body is longer than the limit of " + maxBytes + " bytes (" + limitName + ")");
        }
    }
}

package io.sluice.broker.internal.protocol.http;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.sluice.broker.internal.limits.Limits;
import java.util.function.Consumer;

/** A request's body as it comes in, and what is to be done with it. */
final class Body {
    private final Limits limits;
    private final Consumer<ByteBuf> whenWhole;
    private final ByteBuf bytes = Unpooled.buffer(0);

    Body(HttpRequest request, Limits limits, Consumer<ByteBuf> whenWhole) {
        this.limits = limits;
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
        if (size > limits.maxFrameBytes()) {
            throw new HttpError(
                    HttpResponseStatus.REQUEST_ENTITY_TOO_LARGE,
                    "the body is longer than the limit of " + limits.maxFrameBytes() + " bytes (max-frame)");
        }
    }
}

package io.sluice.broker.internal.protocol.http;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.HttpUtil;
import java.nio.ByteBuffer;
import java.util.function.Consumer;

/** A body that is of use only once all of it has come. Its limit holds both as it is sent and unpacked. */
final class WholeBody implements Body {
    private final int maxBytes;
    private final String limitName;
    private final boolean isGzip;
    private final Consumer<WholeBody> whenWhole;
    private final ByteBuf sent = Unpooled.buffer(0);

    WholeBody(Request request, int maxBytes, String limitName, Consumer<WholeBody> whenWhole) {
        this.maxBytes = maxBytes;
        this.limitName = limitName;
        this.whenWhole = whenWhole;
        checkSize(HttpUtil.getContentLength(request.head(), 0L), "the body");
        this.isGzip = Gunzip.isNeededFor(request);
    }

    @Override
    public void append(ByteBuf piece) {
        checkSize((long) sent.readableBytes() + piece.readableBytes(), "the body");
        sent.writeBytes(piece);
    }

    @Override
    public void finish() {
        whenWhole.accept(this);
    }

    @Override
    public long heldBytes() {
        return sent.capacity();
    }

    ByteBuffer asSent() {
        return sent.nioBuffer();
    }

    Span unpack() {
        if (!isGzip) {
            return Span.of(sent);
        }
        ByteBuf unpacked = Unpooled.buffer(0);
        try (Gunzip gunzip = new Gunzip(piece -> {
            checkSize((long) unpacked.readableBytes() + piece.readableBytes(), "unpacked, the body");
            unpacked.writeBytes(piece);
        })) {
            gunzip.append(sent);
            gunzip.finish();
        }
        return Span.of(unpacked);
    }

    /** The object that it holds. Its content type is ignored, since {@code curl -d} calls everything a form. */
    JsonObject toObject() {

        return JsonObject.parse(unpack(), "the body");
    }

    private void checkSize(long size, String subject) {
        if (size > maxBytes) {
            throw HttpError.tooLarge(
                    subject + " is longer than the limit of " + maxBytes + " bytes (" + limitName + ")");
        }
    }
}

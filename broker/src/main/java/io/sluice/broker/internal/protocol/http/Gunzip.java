package io.sluice.broker.internal.protocol.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.DecoderException;
import io.netty.handler.codec.compression.JdkZlibDecoder;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.zip.GZIPOutputStream;

/** Unpacks gzip as it comes, in pieces of bounded size. It must be closed, since it holds native memory. */
final class Gunzip implements AutoCloseable {
    /** The window and the state of zlib. */
    static final int MEMORY_BYTES = 48 << 10;

    /** Deflate makes at most 1,032 bytes of one, so a step unpacks to about 1 MiB at most. */
    private static final int STEP_BYTES = 1 << 10;

    private static final byte[] MAGIC = {0x1F, (byte) 0x8B};

    /**
     * Netty's decoder cannot tell where the last of several members ends. So one more is put behind the body, which
     * unpacks to this only if the body was whole.
     */
    private static final byte[] END_MARK = "the end of a whole body".getBytes(UTF_8);

    private static final byte[] END_MEMBER = pack(END_MARK);

    private final EmbeddedChannel decoder = new EmbeddedChannel(new JdkZlibDecoder(true, 0));
    private final Consumer<ByteBuf> sink;
    private int checkedBytes;

    /** The sink is only lent each piece. It may throw, to stop the unpacking. */
    Gunzip(Consumer<ByteBuf> sink) {
        this.sink = sink;
    }

    /** Whether the request's body is gzip. Any other compression is refused. */
    static boolean isNeededFor(Request request) {
        String coding = String.join(",", request.head().headers().getAll(HttpHeaderNames.CONTENT_ENCODING));
        return switch (coding.toLowerCase(Locale.ROOT)) {
            case "", "identity" -> false;
            case "gzip", "x-gzip" -> true;
            default ->
                throw new HttpError(
                        HttpResponseStatus.UNSUPPORTED_MEDIA_TYPE, "send the body uncompressed, or as gzip");
        };
    }

    void append(ByteBuf packed) {
        for (int at = packed.readerIndex(); checkedBytes < MAGIC.length && at < packed.writerIndex(); at++) {
            if (packed.getByte(at) != MAGIC[checkedBytes++]) {
                throw notGzip();
            }
        }
        for (int at = packed.readerIndex(); at < packed.writerIndex(); at += STEP_BYTES) {
            byte[] step = ByteBufUtil.getBytes(packed, at, Math.min(STEP_BYTES, packed.writerIndex() - at));
            if (!unpack(step, sink)) {
                throw HttpError.badRequest("the body's gzip is damaged");
            }
        }
    }

    /** Throws unless what it has been given is whole. */
    void finish() {
        if (checkedBytes < MAGIC.length) {
            throw notGzip();
        }
        ByteBuf mark = Unpooled.buffer(END_MARK.length);
        if (!unpack(END_MEMBER, mark::writeBytes) || !mark.equals(Unpooled.wrappedBuffer(END_MARK))) {
            throw HttpError.badRequest("the body's gzip is cut short or damaged");
        }
    }

    @Override
    public void close() {
        try {
            decoder.finishAndReleaseAll();
        } catch (DecoderException reportedAlready) {
            // Closing decodes what is left of a damaged body once more.
        }
    }

    /** Returns false if the bytes are damaged. */
    private boolean unpack(byte[] packed, Consumer<ByteBuf> to) {
        try {
            decoder.writeInbound(Unpooled.wrappedBuffer(packed));
        } catch (DecoderException damaged) {
            return false;
        }
        for (ByteBuf piece = decoder.readInbound(); piece != null; piece = decoder.readInbound()) {
            try {
                to.accept(piece);
            } finally {
                piece.release();
            }
        }
        return true;
    }

    private static HttpError notGzip() {
        return new HttpError(
                HttpResponseStatus.UNSUPPORTED_MEDIA_TYPE, "the body is not gzip, although Content-Encoding says so");
    }

    private static byte[] pack(byte[] bytes) {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(packed)) {
            out.write(bytes);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return packed.toByteArray();
    }
}

package io.sluice.broker.internal.protocol.http;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpHeadersFactory;
import io.sluice.broker.internal.session.InputBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Gives Netty's decoder short pieces, none of which goes beyond the end of a request's head. So a pipelined request stays
 * undecoded until its turn.
 */
final class RequestFramer implements InputBuffer.Framer {
    static final int PIECE_BYTES = 2 << 10;

    /** The objects of one header, without its text. */
    private static final int LINE_BYTES = 128;

    /** Whether the line so far has nothing but a carriage return. */
    private boolean isLineEmpty = true;

    /** Whether the last piece ended with an empty line, so that the headers before it are whole. */
    private boolean endsHead;

    private @Nullable HttpHeaders lastHeaders;
    private int decodedBytes;
    private int bytesSinceMessage;

    /** A copy, since the decoder may keep a part of it. */
    @Override
    public Object next(ByteBuf in) {
        int start = in.readerIndex();
        int end = start + Math.min(PIECE_BYTES, in.readableBytes());
        int at = start;
        int lines = 0;
        lastHeaders = endsHead ? null : lastHeaders;
        endsHead = false;
        while (at < end && !endsHead) {
            int newline = in.indexOf(at, end, (byte) '\n');
            int endOfLine = newline < 0 ? end : newline;
            for (; isLineEmpty && at < endOfLine; at++) {
                isLineEmpty = in.getByte(at) == '\r';
            }
            at = endOfLine;
            if (newline >= 0) {
                endsHead = isLineEmpty;
                isLineEmpty = true;
                lines++;
                at++;
            }
        }
        int length = at - start;
        byte[] piece = new byte[length];
        in.readBytes(piece);
        bytesSinceMessage += length;
        decodedBytes = 2 * length + LINE_BYTES * lines;
        return Unpooled.wrappedBuffer(piece);
    }

    @Override
    public int decodedBytes() {
        return decodedBytes;
    }

    /** The decoder would keep unfinished headers while the closing connection lingers. Whole ones may still be acted on. */
    @Override
    public void discard() {
        if (lastHeaders != null && !endsHead) {
            lastHeaders.clear();
        }
    }

    /** For the decoder, so that {@link #discard} can reach the headers that it is filling. */
    HttpHeadersFactory tracking(HttpHeadersFactory factory) {
        return new HttpHeadersFactory() {
            @Override
            public HttpHeaders newHeaders() {
                lastHeaders = factory.newHeaders();
                return lastHeaders;
            }

            @Override
            public HttpHeaders newEmptyHeaders() {
                return factory.newEmptyHeaders();
            }
        };
    }

    /** Whether the decoder has been given the start of a message that it has not finished. */
    boolean isInMessage() {
        return bytesSinceMessage > 0;
    }

    /** Returns how many bytes the decoder was given for the message that it has just finished. */
    int endMessage() {
        int bytes = bytesSinceMessage;
        bytesSinceMessage = 0;
        return bytes;
    }
}

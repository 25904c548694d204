package io.sluice.amqp.internal;

import io.netty.buffer.ByteBuf;
import io.sluice.broker.internal.session.InputBuffer;
import io.sluice.client.internal.MalformedFrameException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Cuts the input into protocol headers and frames, so that the engine is given one at a time and can be paused between them. */
final class AmqpFramer implements InputBuffer.Framer {
    static final int MAX_FRAME_BYTES = 128 << 10;
    static final int HEADER_BYTES = 8;

    /** "AMQP", which is too large to be the size of a frame. */
    private static final int MAGIC = 0x414D5150;

    private int lastBytes;

    static boolean isProtocolHeader(byte[] frame) {
        return ByteBuffer.wrap(frame).getInt() == MAGIC;
    }

    @Override
    public @Nullable Object next(ByteBuf in) {
        if (in.readableBytes() < HEADER_BYTES) {
            return null;
        }
        long size = in.getInt(in.readerIndex()) == MAGIC ? HEADER_BYTES : in.getUnsignedInt(in.readerIndex());
        if (size < HEADER_BYTES || size > MAX_FRAME_BYTES) {
            throw new MalformedFrameException(
                    "a frame has " + HEADER_BYTES + " to " + MAX_FRAME_BYTES + " bytes, and not " + size);
        }
        if (in.readableBytes() < size) {
            return null;
        }
        byte[] frame = new byte[(int) size];
        in.readBytes(frame);
        lastBytes = frame.length;
        return frame;
    }

    @Override
    public int decodedBytes() {
        return lastBytes;
    }
}

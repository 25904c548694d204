package io.sluice.broker.internal.protocol.sluice;

import io.netty.buffer.ByteBuf;
import io.sluice.broker.internal.session.InputBuffer;
import io.sluice.client.internal.Wire;
import org.jspecify.annotations.Nullable;

/** Skips the magic number, and passes on each frame's bytes as they come. The decoder behind it gathers and checks them. */
final class NativeFramer implements InputBuffer.Framer {
    private boolean hasSkippedMagic;
    private long leftInFrame;

    @Override
    public @Nullable Object next(ByteBuf in) {
        if (leftInFrame == 0 && in.readableBytes() < Integer.BYTES) {
            return null;
        }
        if (!hasSkippedMagic) {
            hasSkippedMagic = true;
            in.skipBytes(Integer.BYTES);
            return null;
        }
        if (leftInFrame == 0) {
            leftInFrame = Wire.LENGTH_BYTES + in.getUnsignedInt(in.readerIndex());
        }
        int length = (int) Math.min(leftInFrame, in.readableBytes());
        leftInFrame -= length;
        return in.readRetainedSlice(length);
    }

    /** The connection asks the decoder. */
    @Override
    public int decodedBytes() {
        return 0;
    }
}

package io.sluice.mpi.internal.wire;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Puts one sender's frames together again, from bytes that were cut anywhere. */
public final class FrameAssembler {
    private static final Frame.Type[] TYPES = Frame.Type.values();

    private final ByteBuffer header = ByteBuffer.allocate(Frame.HEADER_BYTES);
    private @Nullable Frame frame;
    private int filled;
    private int worker;

    /** Returns the next whole frame, or null once the bytes are used up. */
    public @Nullable Frame next(ByteBuffer bytes) throws IOException {
        if (frame == null) {
            while (header.hasRemaining() && bytes.hasRemaining()) {
                header.put(bytes.get());
            }
            if (header.hasRemaining()) {
                return null;
            }
            frame = begin(header.flip().get(), header.getInt(), header.getInt());
            header.clear();
            filled = 0;
            worker = frame.worker;
        }
        Frame current = frame;
        int count = Math.min(bytes.remaining(), current.payload.length - filled);
        bytes.get(current.payload, filled, count);
        filled += count;
        if (filled < current.payload.length) {
            return null;
        }
        frame = null;
        return current;
    }

    /** The worker of the last frame that has begun. */
    public int worker() {
        return worker;
    }

    private static Frame begin(int type, int worker, int length) throws IOException {
        if (type < 0 || type >= TYPES.length || length < 0 || length > Frame.MAX_PAYLOAD_BYTES) {
            throw new IOException(
                    "a frame has type " + type + " and length " + length + "; do all hosts run the same build?");
        }
        return new Frame(TYPES[type], worker, new byte[length]);
    }
}

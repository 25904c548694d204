package io.sluice.mpi.internal.wire;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.concurrent.locks.ReentrantLock;

/** The Unix socket between the owner and rank 0. One thread reads, and any may write. */
public final class FrameSocket implements AutoCloseable {
    private static final int BUFFER_BYTES = 128 << 10;

    private final SocketChannel channel;
    private final ByteBuffer input = ByteBuffer.allocateDirect(BUFFER_BYTES).flip();
    private final ByteBuffer output = ByteBuffer.allocateDirect(BUFFER_BYTES);
    private final FrameAssembler assembler = new FrameAssembler();
    private final ReentrantLock writing = new ReentrantLock();

    public FrameSocket(SocketChannel channel) {
        this.channel = channel;
    }

    /** Throws {@link EOFException} when the other side has gone. */
    public Frame read() throws IOException {
        Frame frame;
        while ((frame = assembler.next(input)) == null) {
            if (channel.read(input.clear()) < 0) {
                throw new EOFException("the socket was closed");
            }
            input.flip();
        }
        return frame;
    }

    public void write(Frame frame) throws IOException {
        writing.lock();
        try {
            for (int sent = 0; sent < frame.length(); ) {
                sent = frame.writePiece(sent, output);
                while (output.hasRemaining()) {
                    channel.write(output);
                }
            }
        } finally {
            writing.unlock();
        }
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }
}

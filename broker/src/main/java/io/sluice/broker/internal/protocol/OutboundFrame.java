package io.sluice.broker.internal.protocol;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.sluice.broker.internal.delivery.Delivery;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The frame that carries one event to one client, in any protocol. A short one is encoded at once. The rest of a long one
 * is encoded as the socket takes it, from the bytes that all the event's subscribers share.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A failed write reaches the connection's exceptionCaught.
public final class OutboundFrame {
    private static final int FIRST_CHUNK_BYTES = 2 << 10;

    /** A guess at what a protocol adds to an event, and room for the step that overshoots a chunk. */
    private static final int SPARE_BYTES = 128;

    /** Null once the frame needs the event no more. */
    private @Nullable Source source;

    private @Nullable ByteBuf firstChunk;

    private record Source(Delivery delivery, Consumer<FrameEncoder> content, FrameEncoder encoder) {}

    /** {@code content} must write the same bytes each time that it runs. */
    public OutboundFrame(Delivery delivery, Consumer<FrameEncoder> content) {
        FrameEncoder encoder = new FrameEncoder();
        // On the heap, so that a frame which is never sent needs no release.
        firstChunk = Unpooled.buffer(SPARE_BYTES + (int) Math.min(delivery.bytes(), FIRST_CHUNK_BYTES));
        encoder.append(content);
        encoder.fill(firstChunk, FIRST_CHUNK_BYTES);
        source = encoder.hasMore() ? new Source(delivery, content, encoder) : null;
    }

    /** Writes the next chunk, of about {@code maxBytes} at most, and returns its size. */
    public int writeChunk(Channel channel, int maxBytes) {
        ByteBuf chunk = firstChunk;
        firstChunk = null;
        if (chunk == null) {
            Source rest = requireNonNull(source);
            int bytes = (int) Math.min(maxBytes, rest.delivery.bytes());
            chunk = channel.alloc().ioBuffer(bytes);
            rest.encoder.fill(chunk, Math.max(SPARE_BYTES, bytes - SPARE_BYTES));
            source = rest.encoder.hasMore() ? rest : null;
        }
        int size = chunk.readableBytes();
        channel.write(chunk, channel.voidPromise());
        return size;
    }

    public boolean isWritten() {
        return firstChunk == null && source == null;
    }

    /** The size of the shared array that the frame keeps alive, or 0 if all the rest of it is encoded. */
    public long borrowedBytes() {
        return source == null ? 0 : source.delivery.events().data().length;
    }

    /** The memory of what is encoded and not yet written. */
    int encodedBytes() {
        return firstChunk == null ? 0 : firstChunk.capacity();
    }

    /** Null unless the frame is still to be written, and will take several chunks. */
    @Nullable
    Start start() {
        return firstChunk == null || source == null
                ? null
                : new Start(FrameEncoder.lengthOf(source.content), source.delivery.body());
    }

    /** Tells a WebSocket that the next {@code length} bytes are one message, which has this body. */
    public record Start(long length, ByteBuffer body) {}
}

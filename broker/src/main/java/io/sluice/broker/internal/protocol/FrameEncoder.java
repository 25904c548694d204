package io.sluice.broker.internal.protocol;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Iterator;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Encodes a frame a chunk at a time. A protocol writes the whole frame to it at once. What does not fit the chunk is
 * remembered as steps, which read the event's shared bytes when a later chunk is filled.
 */
public final class FrameEncoder {
    private static final int MAX_ESCAPED_PIECE_BYTES = 8 << 10;

    /** Null while it only counts, and between chunks. */
    private @Nullable ByteBuf chunk;

    private long size;
    private long limit;
    private ArrayDeque<Runnable> deferred = new ArrayDeque<>(0);

    FrameEncoder() {}

    /** How many bytes the content writes. */
    public static long lengthOf(Consumer<FrameEncoder> content) {
        FrameEncoder counter = counter();
        content.accept(counter);
        return counter.size;
    }

    /** One that writes nothing, and only adds to its {@link #size}. */
    static FrameEncoder counter() {
        FrameEncoder counter = new FrameEncoder();
        counter.limit = Long.MAX_VALUE;
        return counter;
    }

    /** All that the content writes, in one array. */
    public static byte[] toBytes(Consumer<FrameEncoder> content) {
        byte[] bytes = new byte[Math.toIntExact(lengthOf(content))];
        FrameEncoder whole = new FrameEncoder();
        whole.limit = Long.MAX_VALUE;
        whole.chunk = Unpooled.wrappedBuffer(bytes).clear();
        content.accept(whole);
        return bytes;
    }

    /** What the content writes, in arrays of about {@code chunkBytes} that are encoded as they are asked for. */
    public static Iterator<byte[]> chunksOf(Consumer<FrameEncoder> content, int chunkBytes) {
        FrameEncoder encoder = new FrameEncoder();
        encoder.append(content);
        return new Iterator<>() {
            @Override
            public boolean hasNext() {
                return encoder.hasMore();
            }

            @Override
            public byte[] next() {
                ByteBuf chunk = Unpooled.buffer();
                encoder.fill(chunk, chunkBytes);
                return ByteBufUtil.getBytes(chunk);
            }
        };
    }

    /** Writes the lowest {@code bytes} bytes of the value, the highest first. */
    public FrameEncoder number(long value, int bytes) {
        if (isFull()) {
            return defer(() -> number(value, bytes));
        }
        for (int i = bytes - 1; chunk != null && i >= 0; i--) {
            chunk.writeByte((int) (value >>> (Byte.SIZE * i)));
        }
        size += bytes;
        return this;
    }

    /** Seven bits a byte, the lowest first, as both MQTT and the native protocol write them. */
    public FrameEncoder varint(long value) {
        long rest = value;
        for (; rest > 0x7F; rest >>>= 7) {
            number(rest | 0x80, 1);
        }
        return number(rest, 1);
    }

    /** For text that is short, or that the connection holds anyway. */
    public FrameEncoder text(String text) {
        if (isFull()) {
            return defer(() -> text(text));
        }
        // Netty would reserve three bytes for each character, which an array of the exact size does not have.
        int length = ByteBufUtil.utf8Bytes(text);
        if (chunk != null && length > 0) {
            ByteBufUtil.reserveAndWriteUtf8(chunk, text, length);
        }
        size += length;
        return this;
    }

    /** The source is asked again for each chunk, because an outbox may move an event's bytes meanwhile. */
    public FrameEncoder bytes(Supplier<ByteBuffer> source, @Nullable Escaper escaper) {
        return bytes(source, escaper, 0);
    }

    /** Runs {@code item} for each number below {@code count}, when its turn comes. */
    public FrameEncoder repeat(int count, IntConsumer item) {
        return repeat(0, count, item);
    }

    /** Adds to the end of the frame. */
    void append(Consumer<FrameEncoder> content) {
        defer(() -> content.accept(this));
    }

    /** Writes until the chunk has {@code maxBytes} or the frame ends. The last step may overshoot a little. */
    void fill(ByteBuf next, int maxBytes) {
        chunk = next;
        size = 0;
        limit = maxBytes;
        ArrayDeque<Runnable> steps = deferred;
        deferred = new ArrayDeque<>(0);
        while (!isFull() && !steps.isEmpty()) {
            steps.remove().run();
        }
        // What the last step has deferred comes before the steps that were behind it.
        deferred.addAll(steps);
        chunk = null;
    }

    long size() {
        return size;
    }

    boolean hasMore() {
        return !deferred.isEmpty();
    }

    private FrameEncoder repeat(int from, int count, IntConsumer item) {
        for (int i = from; i < count; i++) {
            if (isFull()) {
                int next = i;
                return defer(() -> repeat(next, count, item));
            }
            item.accept(i);
        }
        return this;
    }

    private FrameEncoder bytes(Supplier<ByteBuffer> source, @Nullable Escaper escaper, int written) {
        ByteBuffer view = source.get();
        int start = view.arrayOffset() + view.position();
        int end = start + view.remaining();
        for (int at = start + written; at < end; at = putPiece(view.array(), at, end, escaper)) {
            if (isFull()) {
                int done = at - start;
                return defer(() -> bytes(source, escaper, done));
            }
        }
        return this;
    }

    /** Returns where the next piece starts. */
    private int putPiece(byte[] bytes, int from, int end, @Nullable Escaper escaper) {
        int fitting = (int) Math.min(end - from, limit - size);
        int plainEnd = escaper == null ? from + fitting : escaper.endOfPlain(bytes, from, from + fitting);
        if (escaper == null || plainEnd > from) {
            put(bytes, from, plainEnd);
            return plainEnd;
        }
        long wanted = Math.min(MAX_ESCAPED_PIECE_BYTES, 1 + (limit - size) / Escaper.MAX_EXPANSION);
        int to = Escaper.boundary(bytes, (int) Math.min(end, from + wanted), end);
        byte[] escaped = escaper.escape(bytes, from, to);
        put(escaped, 0, escaped.length);
        return to;
    }

    private void put(byte[] bytes, int from, int to) {
        if (chunk != null) {
            chunk.writeBytes(bytes, from, to - from);
        }
        size += to - from;
    }

    private boolean isFull() {
        return size >= limit;
    }

    private FrameEncoder defer(Runnable step) {
        deferred.add(step);
        return this;
    }
}

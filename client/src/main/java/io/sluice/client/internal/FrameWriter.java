package io.sluice.client.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.sluice.client.SluiceException;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** Builds frames in a growing array. */
public final class FrameWriter {
    private static final int MAX_VARINT_BYTES = 10;

    private byte[] bytes;
    private int size;
    private int frameStart;

    public FrameWriter() {
        this(64);
    }

    public FrameWriter(int capacity) {
        bytes = new byte[capacity];
    }

    /** The bytes that {@link #varint} takes for the value. */
    public static int varintSize(long value) {
        return (Long.SIZE - Long.numberOfLeadingZeros(value | 1) + 6) / 7;
    }

    public FrameWriter begin(byte type) {
        reserve(Wire.LENGTH_BYTES + 1);
        frameStart = size;
        size += Wire.LENGTH_BYTES;
        bytes[size++] = type;
        return this;
    }

    public FrameWriter end() {
        ByteBuffer.wrap(bytes).putInt(frameStart, size - frameStart - Wire.LENGTH_BYTES);
        return this;
    }

    public FrameWriter varint(long value) {
        reserve(MAX_VARINT_BYTES);
        long rest = value;
        for (; rest > 0x7F; rest >>>= 7) {
            bytes[size++] = (byte) (rest | 0x80);
        }
        bytes[size++] = (byte) rest;
        return this;
    }

    public FrameWriter bytes(byte[] source, int from, int length) {
        return varint(length).raw(source, from, length);
    }

    /** Adds the whole frames of another writer. */
    public void append(FrameWriter frames) {
        raw(frames.bytes, 0, frames.size);
    }

    public FrameWriter bytes(byte[] source) {
        return bytes(source, 0, source.length);
    }

    public FrameWriter text(String text) {
        return bytes(text.getBytes(UTF_8));
    }

    public FrameWriter failure(SluiceException failure) {
        return varint(ErrorCodes.numberOf(failure.code()))
                .varint(failure.isRetryable() ? 1 : 0)
                .varint(failure.column())
                .text(String.valueOf(failure.getMessage()));
    }

    public int size() {
        return size;
    }

    public void clear() {
        size = 0;
    }

    public byte[] toArray() {
        return Arrays.copyOf(bytes, size);
    }

    /** A copy, ready for the socket. */
    public ByteBuf toBuffer(ByteBufAllocator allocator) {
        return allocator.ioBuffer(size).writeBytes(bytes, 0, size);
    }

    private FrameWriter raw(byte[] source, int from, int length) {
        reserve(length);
        System.arraycopy(source, from, bytes, size, length);
        size += length;
        return this;
    }

    private void reserve(int more) {
        if (size + more > bytes.length) {
            bytes = Arrays.copyOf(bytes, Math.max(size + more, size * 2));
        }
    }
}

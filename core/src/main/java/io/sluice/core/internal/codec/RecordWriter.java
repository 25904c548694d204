package io.sluice.core.internal.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;

/** Builds a stored value. A number is unsigned LEB128, and bytes or UTF-8 text follow their length. */
public final class RecordWriter {
    private static final int MAX_NUMBER_BYTES = 10;

    private byte[] bytes;
    private int size;

    public RecordWriter() {
        this(32);
    }

    public RecordWriter(int capacity) {
        this.bytes = new byte[capacity];
    }

    /** The bytes that {@link #number} takes for the value. */
    public static int sizeOf(long number) {
        return (Long.SIZE - Long.numberOfLeadingZeros(number | 1) + 6) / 7;
    }

    public RecordWriter number(long value) {
        if (size + MAX_NUMBER_BYTES > bytes.length) {
            reserve(sizeOf(value));
        }
        long rest = value;
        for (; (rest & ~0x7FL) != 0; rest >>>= 7) {
            bytes[size++] = (byte) (rest | 0x80);
        }
        bytes[size++] = (byte) rest;
        return this;
    }

    /** For a number that may be negative, in the zigzag encoding. */
    public RecordWriter signed(long value) {
        return number((value << 1) ^ (value >> 63));
    }

    /** Its bytes are reversed, since a round number ends in zeros. */
    public RecordWriter decimal(double value) {
        return number(Long.reverseBytes(Double.doubleToRawLongBits(value)));
    }

    public RecordWriter flag(boolean value) {
        return number(value ? 1 : 0);
    }

    public RecordWriter bytes(byte[] source, int from, int length) {
        number(length).reserve(length);
        System.arraycopy(source, from, bytes, size, length);
        size += length;
        return this;
    }

    public RecordWriter bytes(byte[] source) {
        return bytes(source, 0, source.length);
    }

    public RecordWriter text(String text) {
        return bytes(text.getBytes(UTF_8));
    }

    /** Ends the record. A writer that is exactly full hands its array over without a copy. */
    public byte[] toArray() {
        return size == bytes.length ? bytes : Arrays.copyOf(bytes, size);
    }

    private void reserve(int more) {
        if (size + more > bytes.length) {
            bytes = Arrays.copyOf(bytes, Math.max(size + more, size * 2));
        }
    }
}

package io.sluice.core.internal.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;

/** Reads what a {@link RecordWriter} wrote. A record that ends too soon throws {@link IllegalStateException}. */
public final class RecordReader {
    private final byte[] bytes;
    private final int end;
    private int at;

    public RecordReader(byte[] bytes) {
        this(bytes, 0, bytes.length);
    }

    public RecordReader(byte[] bytes, int from, int length) {
        this.bytes = bytes;
        this.at = from;
        this.end = from + length;
    }

    public boolean hasMore() {
        return at < end;
    }

    public int position() {
        return at;
    }

    public long number() {
        long value = 0;
        for (int shift = 0; ; shift += 7) {
            need(1);
            byte next = bytes[at++];
            value |= (long) (next & 0x7F) << shift;
            if (next >= 0) {
                return value;
            }
        }
    }

    public long signed() {
        long zigzag = number();
        return (zigzag >>> 1) ^ -(zigzag & 1);
    }

    public double decimal() {
        return Double.longBitsToDouble(Long.reverseBytes(number()));
    }

    public int intNumber() {
        return Math.toIntExact(number());
    }

    public boolean flag() {
        return number() != 0;
    }

    /** Passes a field of bytes without copying it, and returns its length. */
    public int skipBytes() {
        int length = intNumber();
        need(length);
        at += length;
        return length;
    }

    public byte[] bytes() {
        int length = skipBytes();
        return Arrays.copyOfRange(bytes, at - length, at);
    }

    public String text() {
        int length = skipBytes();
        return new String(bytes, at - length, length, UTF_8);
    }

    private void need(int count) {
        if (count > end - at) {
            throw new IllegalStateException("a stored record ends inside a field");
        }
    }
}

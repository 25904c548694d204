package io.sluice.client.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.client.SluiceException;
import java.util.Arrays;

/** Reads the fields of one frame. Whatever does not fit the frame throws {@link MalformedFrameException}. */
public final class FrameReader {
    private final byte[] bytes;
    private int at = 1;

    /** {@code bytes} is what follows the frame's length: its type, then its fields. */
    public FrameReader(byte[] bytes) {
        this.bytes = bytes;
    }

    public byte type() {
        return bytes[0];
    }

    public byte[] array() {
        return bytes;
    }

    public int position() {
        return at;
    }

    public boolean hasMore() {
        return at < bytes.length;
    }

    public long varlong() {
        long value = 0;
        for (int shift = 0; shift < Long.SIZE - 1; shift += 7) {
            if (at == bytes.length) {
                throw malformed("it ends inside a field");
            }
            byte b = bytes[at++];
            value |= (long) (b & 0x7F) << shift;
            if (b >= 0) {
                return value;
            }
        }
        throw malformed("a number is longer than 9 bytes");
    }

    public int varint() {
        long value = varlong();
        if (value > Integer.MAX_VALUE) {
            throw malformed("the number " + value + " is above the limit of " + Integer.MAX_VALUE);
        }
        return (int) value;
    }

    /** Passes a length and that many bytes, and returns the length. */
    public int skipBytes() {
        int length = varint();
        if (length > bytes.length - at) {
            throw malformed("a field of " + length + " bytes runs past its end");
        }
        at += length;
        return length;
    }

    public byte[] bytes() {
        int length = skipBytes();
        return Arrays.copyOfRange(bytes, at - length, at);
    }

    public String text() {
        int length = skipBytes();
        if (!EventLayout.isUtf8(bytes, at - length, length)) {
            throw malformed("a text is not UTF-8");
        }
        return new String(bytes, at - length, length, UTF_8);
    }

    /** Passes a field of bytes that has fields of its own, and returns a reader for those. */
    public FrameReader nested() {
        int length = skipBytes();
        byte[] inner = Arrays.copyOfRange(bytes, at - length - 1, at);
        inner[0] = type();
        return new FrameReader(inner);
    }

    public SluiceException failure() {
        SluiceException.Code code = ErrorCodes.codeOf(varint());
        boolean retryable = varint() != 0;
        int column = varint();
        return new SluiceException(code, retryable, text(), column);
    }

    public void expectEnd() {
        if (hasMore()) {
            throw malformed("more follows its last field");
        }
    }

    public MalformedFrameException malformed(String cause) {
        return new MalformedFrameException(
                "malformed frame of type " + (type() & 0xFF) + ", at byte " + at + ": " + cause);
    }
}

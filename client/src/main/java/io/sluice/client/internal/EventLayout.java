package io.sluice.client.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import org.jspecify.annotations.Nullable;

/** Where the parts of one encoded event lie in its frame. One instance is used for event after event. */
public final class EventLayout {
    private static final int ROW = 1;
    private static final int HAS_HEADERS = 2;

    public boolean row;
    public int topicAt;
    public int topicLength;
    public int bodyAt;
    public int bodyLength;
    public int headerCount;

    /** For each header: where its name starts, the name's length, and the same for its value. */
    public int[] headers = new int[0];

    private int encodedLength;

    /** The number that an event starts with. */
    public static int flags(boolean row, int headerCount) {
        return (row ? ROW : 0) | (headerCount > 0 ? HAS_HEADERS : 0);
    }

    /** Starts an event. Its headers, each a name and a value, and then its body must follow. */
    public static void writeStart(
            FrameWriter out, boolean row, byte[] topic, int topicAt, int topicLength, int headerCount) {
        out.varint(flags(row, headerCount)).bytes(topic, topicAt, topicLength);
        if (headerCount > 0) {
            out.varint(headerCount);
        }
    }

    public void read(FrameReader frame) {
        int start = frame.position();
        int flags = frame.varint();
        if ((flags & ~(ROW | HAS_HEADERS)) != 0) {
            throw frame.malformed("an event has the unknown flags " + flags);
        }
        row = (flags & ROW) != 0;
        topicLength = frame.skipBytes();
        topicAt = frame.position() - topicLength;
        headerCount = (flags & HAS_HEADERS) == 0 ? 0 : frame.varint();
        int kept = 4 * Math.min(headerCount, Wire.MAX_HEADERS);
        if (headers.length < kept) {
            headers = new int[kept];
        }
        for (long text = 0; text < 2L * headerCount; text++) {
            int length = frame.skipBytes();
            if (2 * text < kept) {
                headers[2 * (int) text] = frame.position() - length;
                headers[2 * (int) text + 1] = length;
            }
        }
        bodyLength = frame.skipBytes();
        bodyAt = frame.position() - bodyLength;
        encodedLength = frame.position() - start;
    }

    /** Why a broker refuses the event just read from {@code bytes}, or null if it does not. */
    public @Nullable SluiceException fault(byte[] bytes, int maxEventBytes) {
        SluiceException fault = sizeFault(encodedLength, headerCount, maxEventBytes);
        for (int i = 0; fault == null && i < 4 * headerCount; i += 2) {
            if (!isUtf8(bytes, headers[i], headers[i + 1])) {
                return new SluiceException(Code.BAD_HEADER, false, "header " + (i / 4 + 1) + " is not UTF-8");
            }
        }
        return fault != null ? fault : topicFault(bytes, topicAt, topicLength);
    }

    public static @Nullable SluiceException sizeFault(long encodedLength, int headerCount, int maxEventBytes) {
        if (encodedLength > maxEventBytes) {
            return new SluiceException(
                    Code.TOO_LARGE,
                    false,
                    "the event has " + encodedLength + " bytes; the broker's limit is " + maxEventBytes
                            + ", which is a little less than a frame (max-frame)");
        }
        return headerCount <= Wire.MAX_HEADERS
                ? null
                : new SluiceException(
                        Code.TOO_LARGE,
                        false,
                        "the event has " + headerCount + " headers; the limit is " + Wire.MAX_HEADERS);
    }

    public static @Nullable SluiceException topicFault(byte[] bytes, int at, int length) {
        boolean valid = length > 0 && length <= Wire.MAX_TOPIC_BYTES && isUtf8(bytes, at, length);
        for (int i = at; valid && i < at + length; i++) {
            valid = bytes[i] != '+' && bytes[i] != '#' && bytes[i] != 0;
        }
        return valid
                ? null
                : new SluiceException(
                        Code.BAD_TOPIC,
                        false,
                        "an event's topic has 1 to " + Wire.MAX_TOPIC_BYTES
                                + " bytes of UTF-8, with no +, # or NUL; wildcards are for subscribing");
    }

    static boolean isUtf8(byte[] bytes, int at, int length) {
        for (int i = at; i < at + length; i++) {
            if (bytes[i] < 0) {
                return ByteBufUtil.isText(Unpooled.wrappedBuffer(bytes, at, length), UTF_8);
            }
        }
        return true;
    }
}

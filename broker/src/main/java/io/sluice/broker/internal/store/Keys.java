package io.sluice.broker.internal.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.client.internal.FrameWriter;
import io.sluice.core.internal.value.Texts;
import java.nio.ByteBuffer;

/** The keys of format 1: a letter, and then big-endian numbers, so that they sort as the numbers do. */
final class Keys {
    /** The count of commits, and the next offset. */
    static final byte[] PROGRESS = {'M'};

    static final byte DEFINITION = 'D';
    static final byte TOTALS = 'T';
    static final byte ENTRY = 'B';
    static final byte LAST_OF_KEY = 'K';
    static final byte HOLDERS = 'H';
    static final byte PRODUCER = 'P';
    static final byte NOTE = 'N';

    /** Events are in a column family of their own, where no other key comes between them. */
    static final byte EVENT = 'E';

    private static final int LONGEST_PLAIN_KEY = 256;

    private Keys() {}

    static byte[] of(byte kind, long number) {
        return ByteBuffer.allocate(1 + Long.BYTES).put(kind).putLong(number).array();
    }

    static byte[] of(byte kind, long first, long second) {
        return ByteBuffer.allocate(1 + 2 * Long.BYTES)
                .put(kind)
                .putLong(first)
                .putLong(second)
                .array();
    }

    static byte[] lastOfKey(Log log, String key) {
        byte[] text = key.getBytes(UTF_8);
        // Topics stay whole, since they are looked up by how they start.
        boolean isHashed =
                text.length > LONGEST_PLAIN_KEY && !log.definition().filter().equals("$topic");
        byte[] rest = isHashed ? Texts.sha256(key) : text;
        return ByteBuffer.allocate(2 + Long.BYTES + rest.length)
                .put(LAST_OF_KEY)
                .putLong(log.id)
                .put((byte) (isHashed ? 1 : 0))
                .put(rest)
                .array();
    }

    static String plainKey(byte[] lastOfKey) {
        return new String(lastOfKey, 2 + Long.BYTES, lastOfKey.length - 2 - Long.BYTES, UTF_8);
    }

    static long number(byte[] key, int index) {
        return ByteBuffer.wrap(key).getLong(1 + index * Long.BYTES);
    }

    /** A value is a byte that says what it is, and then fields as the native protocol encodes them. */
    static FrameWriter value(byte kind) {
        return new FrameWriter().varint(kind);
    }
}

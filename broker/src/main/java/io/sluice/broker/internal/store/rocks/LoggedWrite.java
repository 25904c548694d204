package io.sluice.broker.internal.store.rocks;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/**
 * An intact write in a write-ahead log, with its first and last bytes. RocksDB starts a write with a sequence number
 * and a count of changes. In format 2 a stamp comes next, which says how far the logs had been synced.
 */
record LoggedWrite(LogPosition start, LogPosition end, ByteBuffer head, ByteBuffer tail) {
    static final int HEADER_BYTES = Long.BYTES + Integer.BYTES;
    static final int HEAD_BYTES = HEADER_BYTES + 2 + LogPosition.BYTES;
    static final int TAIL_BYTES = 32;

    /** RocksDB's tag for data that goes to the log only. A length follows it. */
    private static final byte LOG_DATA = 3;

    /** The tag of a put, the key M, and after the value's length its first byte, M again. */
    private static final int PROGRESS_PREFIX_BYTES = 5;

    static byte[] stamp(LogPosition synced) {
        return synced.write(ByteBuffer.allocate(LogPosition.BYTES)).array();
    }

    long sequence() {
        return head.duplicate().order(ByteOrder.LITTLE_ENDIAN).getLong(0);
    }

    long nextSequence() {
        return sequence() + head.duplicate().order(ByteOrder.LITTLE_ENDIAN).getInt(Long.BYTES);
    }

    /** How far the logs had been synced when this was written, or null if it has no stamp. */
    @Nullable
    LogPosition synced() {
        boolean isStamped = head.limit() == HEAD_BYTES
                && head.get(HEADER_BYTES) == LOG_DATA
                && head.get(HEADER_BYTES + 1) == LogPosition.BYTES;
        return isStamped ? LogPosition.read(head.slice(HEADER_BYTES + 2, LogPosition.BYTES)) : null;
    }

    /**
     * Each write of format 1 ends by putting two varints under the key M: a count of commits, and the offset that the
     * next event will get. Returns the bytes of that offset, or null if this write does not end so.
     */
    @Nullable
    ByteBuffer format1NextOffset() {
        for (int at = tail.limit() - PROGRESS_PREFIX_BYTES - 2; at >= 0; at--) {
            byte[] prefix = {1, 1, 'M', (byte) (tail.limit() - at - PROGRESS_PREFIX_BYTES + 1), 'M'};
            if (tail.slice(at, prefix.length).equals(ByteBuffer.wrap(prefix))) {
                int offsetAt = tail.limit() - 1;
                // Only the last byte of a varint has its top bit clear.
                while (tail.get(offsetAt - 1) < 0) {
                    offsetAt--;
                }
                return tail.slice(offsetAt, tail.limit() - offsetAt);
            }
        }
        return null;
    }
}

package io.sluice.broker.internal.store.rocks;

import java.io.Closeable;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Finds the intact writes of one write-ahead log, also those behind damage, with one block in memory at a time. A log
 * is blocks of records, and a record is a masked CRC-32C, a length, a type, and a write or a fragment of one.
 */
final class LogReader implements Closeable {
    private static final int BLOCK_BYTES = 32 << 10;
    private static final int HEADER_BYTES = 7;
    private static final int LENGTH_AT = 4;
    private static final int TYPE_AT = 6;
    private static final int WHOLE_WRITE = 1;
    private static final int START_OF_WRITE = 2;
    private static final int END_OF_WRITE = 4;
    private static final int CRC_MASK = 0xA282EAD8;

    /** A disk writes a sector whole or not at all. */
    private static final int SECTOR_BYTES = 512;

    private final long log;
    private final InputStream input;
    private final ByteBuffer block =
            ByteBuffer.allocate(BLOCK_BYTES).order(ByteOrder.LITTLE_ENDIAN).limit(0);
    private final CRC32C crc = new CRC32C();
    private long blockStart;
    private int at;
    private boolean sawBlankSector;

    LogReader(DatabaseFiles files, long log) throws IOException {
        this.log = log;
        this.input = new FileInputStream(files.log(log));
    }

    /** The most room that a write of this size takes in a log, with its records' headers and a block's padding. */
    static long maxLoggedBytes(long writeBytes) {
        return writeBytes + (writeBytes / (BLOCK_BYTES - HEADER_BYTES) + 3) * HEADER_BYTES;
    }

    /** The next intact write, or null. It starts where the last one ended, unless there is damage between them. */
    @Nullable
    LoggedWrite next() throws IOException {
        ByteBuffer head = ByteBuffer.allocate(LoggedWrite.HEAD_BYTES);
        ByteBuffer tail = ByteBuffer.allocate(LoggedWrite.TAIL_BYTES);
        LogPosition start = null;
        LogPosition recordStart = position();
        for (; hasRoomForRecord(); recordStart = position()) {
            if (!isIntact()) {
                sawBlankSector |= at % SECTOR_BYTES == 0 && isBlankSector();
                start = null;
                at++;
                continue;
            }
            int type = block.get(at + TYPE_AT);
            int length = length();
            if (type == WHOLE_WRITE || type == START_OF_WRITE) {
                start = recordStart;
                head.clear();
            }
            head.put(block.array(), at + HEADER_BYTES, Math.min(length, head.remaining()));
            at += HEADER_BYTES + length;
            int kept = Math.min(length, tail.capacity());
            tail.position(kept).compact().put(block.array(), at - kept, kept);
            if (type == WHOLE_WRITE || type == END_OF_WRITE) {
                if (start != null && head.position() >= LoggedWrite.HEADER_BYTES) {
                    return new LoggedWrite(start, position(), head.flip(), tail.clear());
                }
                start = null;
            }
        }
        return null;
    }

    /** Whether the damage so far includes a sector of zeros, as a power cut leaves of one that was not yet written. */
    boolean sawBlankSector() {
        return sawBlankSector;
    }

    @Override
    public void close() throws IOException {
        input.close();
    }

    private LogPosition position() {
        return new LogPosition(log, blockStart + at);
    }

    /** Skips the padding at the end of a block. */
    private boolean hasRoomForRecord() throws IOException {
        if (block.limit() - at < HEADER_BYTES) {
            blockStart += block.limit();
            block.limit(input.readNBytes(block.array(), 0, BLOCK_BYTES));
            at = 0;
        }
        return block.limit() - at >= HEADER_BYTES;
    }

    private boolean isIntact() {
        int type = block.get(at + TYPE_AT);
        if (type < WHOLE_WRITE || type > END_OF_WRITE || at + HEADER_BYTES + length() > block.limit()) {
            return false;
        }
        crc.reset();
        crc.update(block.array(), at + TYPE_AT, 1 + length());
        return Integer.rotateRight((int) crc.getValue(), 15) + CRC_MASK == block.getInt(at);
    }

    private boolean isBlankSector() {
        return at + SECTOR_BYTES <= block.limit()
                && block.slice(at, SECTOR_BYTES).equals(ByteBuffer.allocate(SECTOR_BYTES));
    }

    private int length() {
        return Short.toUnsignedInt(block.getShort(at + LENGTH_AT));
    }
}

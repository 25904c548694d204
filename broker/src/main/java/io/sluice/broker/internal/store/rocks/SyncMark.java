package io.sluice.broker.internal.store.rocks;

import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * What the file {@code db/SYNCED} says: which write-ahead logs there were at the last sync, and how long. Without it, a
 * log that was deleted or cut short would look like one that was never written.
 *
 * <p>The file is overwritten after each sync, and is not synced itself. So it is exact after a kill. After a power cut
 * it may be old or torn, but it never claims more than is on the disk.
 *
 * @param logEnds oldest first
 * @param lastWriteBytes at most this many of the last bytes belong to the last write
 */
record SyncMark(List<LogPosition> logEnds, long lastWriteBytes) {
    /** For a database whose every write is in its tables. */
    static final SyncMark NO_LOGS = new SyncMark(List.of(), 0);

    /** A checksum of the rest, the count of logs, and {@link #lastWriteBytes}. */
    private static final int HEADER_BYTES = 2 * Integer.BYTES + Long.BYTES;

    private static final int MAX_FILE_BYTES = 1 << 20;

    static RandomAccessFile openFile(DatabaseFiles files) throws IOException {
        return new RandomAccessFile(fileIn(files), "rw");
    }

    /** Null if the file is missing or torn. */
    static @Nullable SyncMark read(DatabaseFiles files) throws IOException {
        File file = fileIn(files);
        if (file.length() < HEADER_BYTES || file.length() > MAX_FILE_BYTES) {
            return null;
        }
        ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(file.toPath()));
        int checksum = bytes.getInt();
        int count = bytes.getInt();
        long lastWriteBytes = bytes.getLong();
        if (count < 0 || count > bytes.remaining() / LogPosition.BYTES || checksum != checksum(bytes, count)) {
            return null;
        }
        List<LogPosition> logEnds = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            logEnds.add(LogPosition.read(bytes));
        }
        return new SyncMark(logEnds, lastWriteBytes);
    }

    /** Writes in place, which needs no free space. */
    void write(RandomAccessFile file) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(HEADER_BYTES + logEnds.size() * LogPosition.BYTES);
        bytes.putInt(0).putInt(logEnds.size()).putLong(lastWriteBytes);
        logEnds.forEach(end -> end.write(bytes));
        file.seek(0);
        file.write(bytes.putInt(0, checksum(bytes, logEnds.size())).array());
    }

    private static int checksum(ByteBuffer bytes, int count) {
        CRC32C crc = new CRC32C();
        crc.update(bytes.slice(Integer.BYTES, HEADER_BYTES - Integer.BYTES + count * LogPosition.BYTES));
        return (int) crc.getValue();
    }

    private static File fileIn(DatabaseFiles files) {
        return files.directory().resolve("SYNCED").toFile();
    }
}

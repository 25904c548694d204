package io.sluice.broker.internal.store.rocks;

import io.sluice.broker.internal.runtime.Folders;
import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.util.ArrayList;
import java.util.List;

/** Follows how far the write-ahead logs of an open database are synced, and keeps the {@link SyncMark} up to date. */
final class SyncTracker implements Closeable {
    private final DatabaseFiles files;
    private final RandomAccessFile markFile;
    private List<LogPosition> logEnds;
    private long listedAtVersion;

    /** The logs must be synced already. */
    SyncTracker(DatabaseFiles files, long version) throws IOException {
        this.files = files;
        this.logEnds = listLogs(files);
        this.listedAtVersion = version;
        this.markFile = SyncMark.openFile(files);
        try {
            new SyncMark(logEnds, 0).write(markFile);
            markFile.getFD().sync();
        } catch (IOException e) {
            markFile.close();
            throw e;
        }
    }

    LogPosition synced() {
        return logEnds.get(logEnds.size() - 1);
    }

    /** Call it after a sync and before the next write. The version is {@link RocksDatabase#version}. */
    void onSync(long version, long lastWriteBytes) {
        try {
            if (version == listedAtVersion) {
                long newest = synced().log();
                logEnds.set(
                        logEnds.size() - 1,
                        new LogPosition(newest, files.log(newest).length()));
            } else {
                logEnds = listLogs(files);
                listedAtVersion = version;
            }
            new SyncMark(logEnds, LogReader.maxLoggedBytes(lastWriteBytes)).write(markFile);
        } catch (IOException e) {
            // The sync itself has succeeded, and an old or torn mark only makes the next start notice less.
        }
    }

    /** Call it when every write is in the tables, and no more will follow. */
    void onFinalFlush() throws IOException {
        SyncMark.NO_LOGS.write(markFile);
    }

    @Override
    public void close() throws IOException {
        markFile.close();
    }

    private static List<LogPosition> listLogs(DatabaseFiles files) throws IOException {
        List<LogPosition> ends = new ArrayList<>(files.logEnds());
        if (ends.isEmpty()) {
            throw new DamageException("its write-ahead log, db/*.log, is missing");
        }
        // The mark must not name a file that a power cut could take back.
        Folders.sync(files.directory());
        return ends;
    }
}

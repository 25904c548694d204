package io.sluice.broker.internal.store.rocks;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.runtime.Folders;
import io.sluice.broker.internal.store.Checkpoint;
import io.sluice.broker.internal.store.KeyValueStore;
import io.sluice.broker.internal.store.MutationBatch;
import io.sluice.broker.internal.store.rocks.RocksDatabase.Mode;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** A key-value store in a data folder. It starts with every write that was synced, or says why it cannot. */
public final class RocksStore implements KeyValueStore {
    /** A larger folder would take too long to read at every start, so its damage is found where it is read. */
    private static final long MAX_VERIFIED_BYTES = 4L << 30;

    /** While the disk is short of room, it is measured again after this many bytes of writes. */
    private static final long ROOM_CHECK_BYTES = 1 << 20;

    /** What lasts from one opening of RocksDB to its closing. */
    private record Opened(RocksDatabase database, SyncTracker tracker, Compactor compactor) {}

    private final Path path;
    private DatabaseFiles files;
    private @Nullable DataFolder folder;
    private @Nullable Opened opened;

    /** Why nothing can be written until the store is opened again. */
    private @Nullable IOException failure;

    private boolean hasSyncFailed;
    private boolean isLowOnDisk;
    private long bytesSinceRoomCheck;

    /** The size of the last write, or 0 if it has been synced. */
    private long unsyncedWriteBytes;

    /** The sequence number of a failed write that could not yet be looked for in the log, or 0. */
    private long failedSequence;

    private int runningScans;

    public RocksStore(Path folder) {
        this.path = folder;
        this.files = new DatabaseFiles(folder.resolve("db"));
    }

    @Override
    public String description() {
        return "the data folder " + path;
    }

    @Override
    public boolean exists() throws IOException {
        return DataFolder.holdsData(path);
    }

    /** If the first opening fails, nothing is held. If a later one fails, the folder stays locked until {@link #close}. */
    @Override
    public void open() throws IOException {
        try {
            if (folder == null) {
                openFolder();
            } else {
                closeDatabase();
                openDatabase(folder.format(), false);
            }
        } catch (AccessDeniedException e) {
            throw new IOException("permission denied", e);
        }
    }

    @Override
    public boolean isOpen() {
        return opened != null;
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        try {
            return opened().database.get(key);
        } catch (IOException e) {
            throw unreadable(e);
        }
    }

    @Override
    public void scan(byte[] from, byte[] end, Visitor visitor) {
        runningScans++;
        try {
            opened().database.scan(from, end, visitor);
        } catch (IOException e) {
            throw unreadable(e);
        } finally {
            runningScans--;
        }
    }

    @Override
    public void write(MutationBatch batch) throws IOException {
        Opened open = writable();
        long sequence = open.database.nextSequence();
        try {
            long bytes = open.database.write(LoggedWrite.stamp(open.tracker.synced()), batch);
            bytesSinceRoomCheck += bytes;
            unsyncedWriteBytes = bytes > 0 ? bytes : unsyncedWriteBytes;
        } catch (IOException e) {
            failure = e;
            try {
                LogRecovery.dropFailedWrite(files, sequence);
            } catch (IOException second) {
                e.addSuppressed(second);
                failedSequence = sequence;
            }
            throw e;
        }
    }

    @Override
    public void sync() throws IOException {
        Opened open = opened();
        if (hasSyncFailed) {
            // The system may have dropped the pages that it could not write, so a second sync would prove nothing.
            throw repeatedFailure();
        }
        if (unsyncedWriteBytes == 0) {
            return;
        }
        try {
            if (failure == null) {
                open.database.sync();
                open.tracker.onSync(open.database.version(), unsyncedWriteBytes);
            } else {
                // RocksDB no longer syncs after a failed write, but the writes before that one are sound.
                for (LogPosition end : files.logEnds()) {
                    files.syncLog(end.log());
                }
            }
            unsyncedWriteBytes = 0;
        } catch (IOException e) {
            failure = e;
            hasSyncFailed = true;
            throw e;
        }
    }

    @Override
    public Usage usage() {
        return new Usage(files.bytes(""), files.freeBytes());
    }

    /** Also returns false while the store cannot be written. */
    @Override
    public boolean startCompaction() {
        try {
            Compactor compactor = writable().compactor;
            if (compactor.isRunning()) {
                return false;
            }
            compactor.start();
            return true;
        } catch (IOException e) {
            // The next write reports the same cause.
            return false;
        }
    }

    @Override
    public Checkpoint checkpoint() throws IOException {
        Opened open = writable();
        sync();
        Path copy = Files.createTempDirectory(
                Files.createDirectories(requireNonNull(folder).checkpoints()), "");
        try {
            open.database.checkpoint(copy.resolve("db"));
            Files.copy(path.resolve("FORMAT"), copy.resolve("FORMAT"));
            try (RandomAccessFile mark = SyncMark.openFile(new DatabaseFiles(copy.resolve("db")))) {
                SyncMark.NO_LOGS.write(mark);
            }
            return new Checkpoint(copy);
        } catch (IOException e) {
            Folders.delete(copy);
            throw e;
        }
    }

    @Override
    public void close() throws IOException {
        try (DataFolder held = folder) {
            try {
                if (opened != null && failure == null) {
                    sync();
                    flushIfPossible(opened);
                }
            } finally {
                closeDatabase();
            }
        } finally {
            folder = null;
            files = new DatabaseFiles(path.resolve("db"));
        }
    }

    private void openFolder() throws IOException {
        DataFolder taken = DataFolder.take(path);
        folder = taken;
        files = new DatabaseFiles(taken.database());
        try {
            Folders.delete(taken.checkpoints());
            int format = taken.format();
            openDatabase(format, files.bytes("") < MAX_VERIFIED_BYTES);
            if (format != DataFolder.FORMAT) {
                taken.writeFormat();
            }
        } catch (IOException | RuntimeException e) {
            try (RocksStore unopened = this) {
                throw e;
            }
        }
    }

    private void openDatabase(int format, boolean verifiesTables) throws IOException {
        try {
            RocksDatabase database = format == DataFolder.NO_FORMAT ? create() : recover(format, verifiesTables);
            try {
                opened = new Opened(database, new SyncTracker(files, database.version()), new Compactor(database));
            } catch (IOException e) {
                database.close();
                throw e;
            }
        } catch (IOException e) {
            failure = e;
            throw e;
        }
        failure = null;
        hasSyncFailed = false;
        unsyncedWriteBytes = 0;
    }

    private RocksDatabase create() throws IOException {
        if (files.bytes(".sst") + files.bytes(".log") > 0) {
            throw new DamageException("its file FORMAT is missing");
        }
        isLowOnDisk = false;
        return new RocksDatabase(files.directory(), Mode.CREATE);
    }

    /** Every check comes before the first change, so a folder that is refused opens once its files are put back. */
    private RocksDatabase recover(int format, boolean verifiesTables) throws IOException {
        if (failedSequence != 0) {
            LogRecovery.dropFailedWrite(files, failedSequence);
            failedSequence = 0;
        }
        try (RocksDatabase tables = new RocksDatabase(files.directory(), Mode.TABLES_ONLY)) {
            if (verifiesTables) {
                tables.verify();
            }
            LogRecovery.run(files, format, tables.tables());
        }
        isLowOnDisk = !hasRoomForTables();
        if (!isLowOnDisk) {
            try {
                return new RocksDatabase(files.directory(), Mode.NORMAL);
            } catch (DamageException e) {
                throw e;
            } catch (IOException e) {
                // A quota may leave less room than the disk shows.
                isLowOnDisk = true;
            }
        }
        return new RocksDatabase(files.directory(), Mode.LOW_DISK);
    }

    /** Whether the logs would fit as tables, with room left for a compaction. */
    private boolean hasRoomForTables() {
        return files.freeBytes() >= files.bytes(".log") + 4 * RocksDatabase.WRITE_BUFFER_BYTES;
    }

    private Opened opened() throws IOException {
        if (opened == null) {
            throw repeatedFailure();
        }
        return opened;
    }

    private Opened writable() throws IOException {
        if (failure != null) {
            throw repeatedFailure();
        }
        if (opened().compactor.hasFailed() && runningScans == 0) {
            open();
        }
        if (isLowOnDisk && bytesSinceRoomCheck >= ROOM_CHECK_BYTES) {
            bytesSinceRoomCheck = 0;
            if (hasRoomForTables()) {
                opened().database.resumeFlushes();
                isLowOnDisk = false;
            }
        }
        return opened();
    }

    /** Spares the next start the replay of the logs. */
    private static void flushIfPossible(Opened open) {
        try {
            open.database.flush();
            open.tracker.onFinalFlush();
        } catch (IOException e) {
            // Nothing is lost, since the logs are synced.
        }
    }

    private void closeDatabase() throws IOException {
        Opened closing = opened;
        opened = null;
        if (closing != null) {
            closing.compactor.stop();
            closing.database.close();
            closing.tracker.close();
        }
    }

    private IOException repeatedFailure() {
        return failure == null ? new IOException("it is not open") : new IOException(failure.getMessage(), failure);
    }

    private UncheckedIOException unreadable(IOException cause) {
        String message = "cannot read " + description() + ": " + cause.getMessage();
        return new UncheckedIOException(message, new IOException(message, cause));
    }
}

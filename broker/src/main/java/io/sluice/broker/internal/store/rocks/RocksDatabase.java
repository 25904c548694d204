package io.sluice.broker.internal.store.rocks;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.broker.internal.store.KeyValueStore.Visitor;
import io.sluice.broker.internal.store.MutationBatch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.rocksdb.AbstractNativeReference;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.Checkpoint;
import org.rocksdb.ColumnFamilyDescriptor;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.ColumnFamilyOptions;
import org.rocksdb.CompactRangeOptions;
import org.rocksdb.CompactRangeOptions.BottommostLevelCompaction;
import org.rocksdb.CompressionType;
import org.rocksdb.DBOptions;
import org.rocksdb.FlushOptions;
import org.rocksdb.InfoLogLevel;
import org.rocksdb.LRUCache;
import org.rocksdb.LevelMetaData;
import org.rocksdb.LiveFileMetaData;
import org.rocksdb.MutableColumnFamilyOptions;
import org.rocksdb.MutableDBOptions;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.Slice;
import org.rocksdb.SstFileMetaData;
import org.rocksdb.Status;
import org.rocksdb.WALRecoveryMode;
import org.rocksdb.WriteBatch;
import org.rocksdb.WriteOptions;

/** An open RocksDB, with the settings that bound its memory. */
final class RocksDatabase implements AutoCloseable {
    static final long WRITE_BUFFER_BYTES = 16 << 20;

    private static final long MAX_LOG_BYTES = 4 * WRITE_BUFFER_BYTES;
    private static final long CACHE_BYTES = 32 << 20;

    /** A size that neither a write buffer nor the logs reach on a disk that is short of room. */
    private static final long NO_FLUSH_BYTES = 1 << 30;

    /** The keys from the first up to the second are events, which have a column family of their own. */
    private static final byte[] EVENTS_FROM = {'E'};

    private static final byte[] EVENTS_END = {'F'};

    enum Mode {
        CREATE,
        NORMAL,
        /** Writes no table unless it is told to, so it needs almost no room. The logs' contents stay in memory. */
        LOW_DISK,
        /** Changes no file, and does not read the logs. */
        TABLES_ONLY
    }

    /** What the tables hold: all of the logs before {@code firstNeededLog}, and no write after {@code lastSequence}. */
    record Tables(long firstNeededLog, long lastSequence) {}

    private final Path path;
    private final Deque<AbstractNativeReference> resources = new ArrayDeque<>();
    private final List<ColumnFamilyHandle> families = new ArrayList<>();
    private final WriteOptions unsynced;
    private final RocksDB rocks;

    RocksDatabase(Path path, Mode mode) throws IOException {
        NativeLibrary.load();
        this.path = path;
        this.unsynced = keep(new WriteOptions());
        DBOptions options = databaseOptions(mode);
        ColumnFamilyOptions family = familyOptions(mode);
        List<ColumnFamilyDescriptor> descriptors = List.of(
                new ColumnFamilyDescriptor(RocksDB.DEFAULT_COLUMN_FAMILY, family),
                new ColumnFamilyDescriptor("events".getBytes(UTF_8), family));
        try {
            this.rocks = keep(
                    mode == Mode.TABLES_ONLY
                            ? RocksDB.openReadOnly(options, path.toString(), descriptors, families)
                            : RocksDB.open(options, path.toString(), descriptors, families));
        } catch (RocksDBException e) {
            resources.forEach(AbstractNativeReference::close);
            throw describe(e);
        }
        families.forEach(resources::push);
    }

    byte @Nullable [] get(byte[] key) throws IOException {
        try {
            return rocks.get(familyOf(key), key);
        } catch (RocksDBException e) {
            throw describe(e);
        }
    }

    void scan(byte[] from, byte[] end, Visitor visitor) throws IOException {
        try (Slice bound = new Slice(end);
                ReadOptions options = new ReadOptions().setIterateUpperBound(bound);
                RocksIterator entries = rocks.newIterator(familyOf(from), options)) {
            entries.seek(from);
            while (entries.isValid() && visitor.visit(entries.key(), entries.value())) {
                entries.next();
            }
            entries.status();
        } catch (RocksDBException e) {
            throw describe(e);
        }
    }

    /** Writes the stamp to the log only, ahead of the batch. Returns the size of the write, or 0 if none was needed. */
    long write(byte[] stamp, MutationBatch batch) throws IOException {
        try (WriteBatch write = new WriteBatch()) {
            write.putLogData(stamp);
            for (MutationBatch.Mutation mutation : batch.mutations()) {
                if (mutation instanceof MutationBatch.Put put) {
                    write.put(familyOf(put.key()), put.key(), put.value());
                } else if (mutation instanceof MutationBatch.Delete delete) {
                    write.delete(familyOf(delete.key()), delete.key());
                } else {
                    addDeleteRange(write, (MutationBatch.DeleteRange) mutation);
                }
            }
            if (write.count() == 0) {
                return 0;
            }
            rocks.write(unsynced, write);
            return write.getDataSize();
        } catch (RocksDBException e) {
            throw describe(e);
        }
    }

    /** The sequence number that the next write will start with. */
    long nextSequence() {
        return rocks.getLatestSequenceNumber() + 1;
    }

    /** A number that changes whenever RocksDB has started a new log, and at some other rare times. */
    long version() throws IOException {
        try {
            return rocks.getAggregatedLongProperty("rocksdb.current-super-version-number");
        } catch (RocksDBException e) {
            throw describe(e);
        }
    }

    Tables tables() throws IOException {
        try {
            return new Tables(
                    rocks.getLongProperty("rocksdb.min-log-number-to-keep"),
                    rocks.getLiveFilesMetaData().stream()
                            .mapToLong(LiveFileMetaData::largestSeqno)
                            .max()
                            .orElse(0));
        } catch (RocksDBException e) {
            throw describe(e);
        }
    }

    void sync() throws IOException {
        attempt(rocks::syncWal);
    }

    void verify() throws IOException {
        attempt(rocks::verifyChecksum);
    }

    /** Moves everything from the logs into tables, and deletes the logs. */
    void flush() throws IOException {
        try (FlushOptions wait = new FlushOptions().setWaitForFlush(true).setAllowWriteStall(true)) {
            attempt(() -> rocks.flush(wait, families));
        }
    }

    /** Flushes, and makes a database in a new folder out of links to the tables. */
    void checkpoint(Path folder) throws IOException {
        try (Checkpoint checkpoint = Checkpoint.create(rocks)) {
            attempt(() -> checkpoint.createCheckpoint(folder.toString()));
        }
    }

    /** Gives back the room of what has been deleted. Another thread may call it. */
    void compact() throws IOException {
        flush();
        // Events go first, since they are likely to free the most room for the rest.
        attempt(() -> compact(families.get(1)));
        attempt(() -> compact(families.get(0)));
    }

    /** Goes from {@link Mode#LOW_DISK} to {@link Mode#NORMAL}. */
    void resumeFlushes() throws IOException {
        MutableColumnFamilyOptions normal = MutableColumnFamilyOptions.builder()
                .setWriteBufferSize(WRITE_BUFFER_BYTES)
                .setDisableAutoCompactions(false)
                .build();
        for (ColumnFamilyHandle family : families) {
            attempt(() -> rocks.setOptions(family, normal));
        }
        attempt(() -> rocks.setDBOptions(
                MutableDBOptions.builder().setMaxTotalWalSize(MAX_LOG_BYTES).build()));
    }

    /** Makes a running {@link #compact} end soon. Only {@link #close} may follow. */
    void cancelBackgroundWork() {
        rocks.cancelAllBackgroundWork(true);
    }

    @Override
    public void close() {
        resources.forEach(AbstractNativeReference::close);
    }

    private DBOptions databaseOptions(Mode mode) {
        DBOptions options = keep(new DBOptions())
                .setCreateIfMissing(mode == Mode.CREATE)
                .setCreateMissingColumnFamilies(mode == Mode.CREATE)
                .setWalRecoveryMode(WALRecoveryMode.PointInTimeRecovery)
                .setMaxTotalWalSize(mode == Mode.LOW_DISK ? NO_FLUSH_BYTES : MAX_LOG_BYTES)
                .setAllowFAllocate(false)
                .setAvoidFlushDuringRecovery(mode == Mode.LOW_DISK)
                .setMaxOpenFiles(512)
                .setInfoLogLevel(InfoLogLevel.WARN_LEVEL)
                .setKeepLogFileNum(2)
                .setMaxLogFileSize(1 << 20)
                .setStatsDumpPeriodSec(0);
        if (mode == Mode.TABLES_ONLY) {
            // RocksDB has no option to skip the logs, so it is told to look for them where there are none.
            options.setWalDir(String.valueOf(path.getParent()))
                    .setWalRecoveryMode(WALRecoveryMode.SkipAnyCorruptedRecords);
        }
        return options;
    }

    private ColumnFamilyOptions familyOptions(Mode mode) {
        return keep(new ColumnFamilyOptions())
                .setWriteBufferSize(mode == Mode.LOW_DISK ? NO_FLUSH_BYTES : WRITE_BUFFER_BYTES)
                .setDisableAutoCompactions(mode == Mode.LOW_DISK)
                .setMaxWriteBufferNumber(3)
                .setTargetFileSizeBase(WRITE_BUFFER_BYTES)
                .setCompressionType(CompressionType.LZ4_COMPRESSION)
                .setTableFormatConfig(new BlockBasedTableConfig()
                        .setBlockCache(keep(new LRUCache(CACHE_BYTES, 2)))
                        .setBlockSize(16 << 10)
                        .setCacheIndexAndFilterBlocks(true));
    }

    private ColumnFamilyHandle familyOf(byte[] key) {
        return families.get(key[0] == EVENTS_FROM[0] ? 1 : 0);
    }

    private void addDeleteRange(WriteBatch write, MutationBatch.DeleteRange range) throws RocksDBException {
        byte[] from = range.from();
        byte[] end = range.end();
        // RocksDB would log a range that runs backwards, and then stop taking writes.
        if (!isBefore(from, end)) {
            return;
        }
        if (isBefore(from, EVENTS_FROM) || isBefore(EVENTS_END, end)) {
            write.deleteRange(families.get(0), from, end);
        }
        if (isBefore(from, EVENTS_END) && isBefore(EVENTS_FROM, end)) {
            write.deleteRange(families.get(1), from, end);
        }
    }

    private static boolean isBefore(byte[] key, byte[] other) {
        return Arrays.compareUnsigned(key, other) < 0;
    }

    private void compact(ColumnFamilyHandle family) throws RocksDBException {
        rocks.compactRange(family);
        // A table that overlaps no other is moved to the last level as it is, with its tombstones.
        try (CompactRangeOptions rewrite =
                new CompactRangeOptions().setBottommostLevelCompaction(BottommostLevelCompaction.kForceOptimized)) {
            for (LevelMetaData level : rocks.getColumnFamilyMetaData(family).levels()) {
                for (SstFileMetaData table : level.files()) {
                    if (level.level() > 0 && table.numDeletions() > 0) {
                        rocks.compactRange(family, table.smallestKey(), table.largestKey(), rewrite);
                    }
                }
            }
        }
    }

    private interface Step {
        void run() throws RocksDBException;
    }

    private void attempt(Step step) throws IOException {
        try {
            step.run();
        } catch (RocksDBException e) {
            throw describe(e);
        }
    }

    private <T extends AbstractNativeReference> T keep(T resource) {
        resources.push(resource);
        return resource;
    }

    private IOException describe(RocksDBException error) {
        String said = String.valueOf(error.getMessage()).replace(path.toString(), "db");
        Status.Code code = error.getStatus() == null
                ? Status.Code.Undefined
                : error.getStatus().getCode();
        boolean isDamage = code == Status.Code.Corruption
                || code == Status.Code.InvalidArgument
                || code == Status.Code.NotFound
                || said.contains("No such file");
        IOException described = isDamage ? new DamageException(said) : new IOException(said);
        described.initCause(error);
        return described;
    }
}

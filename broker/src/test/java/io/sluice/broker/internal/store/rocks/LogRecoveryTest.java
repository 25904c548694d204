package io.sluice.broker.internal.store.rocks;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.broker.internal.store.MutationBatch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.rocksdb.ColumnFamilyDescriptor;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.DBOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.WriteBatch;
import org.rocksdb.WriteOptions;

class LogRecoveryTest extends RocksFixture {
    private Path running;
    private RocksStore store;

    @BeforeEach
    void openStore() throws IOException {
        running = temp.resolve("running");
        store = open(running);
    }

    /** A power cut may leave the mark as it was at any earlier time. */
    private static void ageMark(Path folder, byte[] earlier) throws IOException {
        Files.write(folder.resolve("db/SYNCED"), earlier);
    }

    private byte[] mark() throws IOException {
        return Files.readAllBytes(running.resolve("db/SYNCED"));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 10})
    void aDeletedLogIsRefusedUntilItIsPutBack(int syncedWrites) throws IOException {
        write(store, 0, 5);
        store.close();
        store.open();
        writeSynced(store, 5, 5 + syncedWrites);
        write(store, 5 + syncedWrites, 20);
        Path folder = copy(running);
        Path log = newestLog(folder);
        Path away = Files.move(log, temp.resolve("away"));

        assertRefused(folder, "it is damaged: db/" + log.getFileName() + ", a write-ahead log, is missing");
        Files.move(away, log);
        assertThat(count(open(folder))).isEqualTo(20);
    }

    @Test
    void theEmptyLogOfAStoppedStoreIsNotNeeded() throws IOException {
        write(store, 0, 5);
        store.close();
        Files.delete(newestLog(running));
        assertThat(count(open(running))).isEqualTo(5);
    }

    @ParameterizedTest
    @CsvSource({"1, 0", "10, 0", "10, 0.5", "10, 0.55", "10, 0.85", "10, 0.9"})
    void aLogThatLacksSyncedWritesIsRefused(int writes, double keptShare) throws IOException {
        writeSynced(store, 0, writes);
        Path folder = copy(running);
        long synced = Files.size(newestLog(folder));
        long kept = Math.round(synced * keptShare);
        truncate(newestLog(folder), kept);
        assertRefused(folder, "has " + kept + " bytes, and " + synced + " had been synced");
    }

    @ParameterizedTest
    @CsvSource({"0, deleted", "0, emptied", "1, deleted", "1, emptied"})
    void eachOfSeveralLogsIsNeeded(int index, String fate) throws Exception {
        Path folder = twoLogs(true);
        Path log = files(folder, ".log").get(index);
        if (fate.equals("deleted")) {
            Files.delete(log);
        } else {
            truncate(log, 0);
        }
        assertRefused(folder, "it is damaged: db/" + log.getFileName());
    }

    @Test
    void damageToWhatATableShowsWasSyncedIsRefused() throws Exception {
        Path folder = twoLogs(false);
        zeroPage(files(folder, ".log").get(0), 1);
        assertRefused(folder, "has a bad write");
    }

    /** RocksDB starts a second log when the events' write buffer is full, and keeps the first for the other family. */
    private Path twoLogs(boolean syncs) throws Exception {
        write(store, 0, 10);
        store.write(new MutationBatch().put(key('E', 10), new byte[17 << 20]).put(key('B', 10), new byte[1]));
        write(store, 11, 20);
        if (syncs) {
            store.sync();
        }
        while (tablesOf(running).lastSequence() == 0) {
            Thread.sleep(5);
        }
        Path folder = copy(running);
        assertThat(files(folder, ".log")).hasSize(2);
        return folder;
    }

    private static RocksDatabase.Tables tablesOf(Path folder) throws IOException {
        try (RocksDatabase tables = new RocksDatabase(folder.resolve("db"), RocksDatabase.Mode.TABLES_ONLY)) {
            return tables.tables();
        }
    }

    @Test
    void writesInALaterLogAreDroppedIfTheUnsyncedEndOfAnEarlierOneIsLost() throws IOException {
        writeSynced(store, 0, 3);
        long writeBytes = Files.size(newestLog(running)) / 3;
        write(store, 3, 10);
        Path folder = copy(running);
        byte[] bytes = Files.readAllBytes(newestLog(folder));
        truncate(newestLog(folder), 5 * writeBytes);
        Files.write(folder.resolve("db/000099.log"), Arrays.copyOfRange(bytes, (int) (7 * writeBytes), bytes.length));
        assertThat(count(open(folder))).isEqualTo(5);
    }

    @ParameterizedTest
    @CsvSource({"cut short, 1000", "cut short, 200000", "followed by rubbish, 1000"})
    void aTornLastWriteIsDropped(String tear, int bytes) throws IOException {
        writeSynced(store, 0, 9);
        store.write(new MutationBatch().put(key('E', 9), body(9, bytes)).put(key('B', 9), new byte[1]));
        store.sync();
        Path folder = copy(running);
        Path log = newestLog(folder);
        if (tear.equals("cut short")) {
            truncate(log, Files.size(log) - bytes / 2);
        } else {
            Files.write(log, body(0, 300), StandardOpenOption.APPEND);
        }
        RocksStore recovered = open(folder);
        int survivors = tear.equals("cut short") ? 9 : 10;
        assertThat(count(recovered)).isEqualTo(survivors);
        writeSynced(recovered, survivors, 12);
        assertThat(count(open(copy(folder)))).isEqualTo(12);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aZeroedPageIsDamageOnlyIfItHadBeenSynced(boolean isMarkOld) throws IOException {
        byte[] oldMark = mark();
        write(store, 0, 35);
        store.sync();
        long synced = Files.size(newestLog(running));
        write(store, 35, 70);
        for (long page = 0; page < Files.size(newestLog(running)) / PAGE_BYTES - 1; page++) {
            Path folder = copy(running);
            zeroPage(newestLog(folder), page);
            if (isMarkOld) {
                ageMark(folder, oldMark);
            }
            if (page * PAGE_BYTES < synced) {
                assertRefused(folder, "has a bad write at byte");
            } else {
                try (RocksStore recovered = open(folder)) {
                    assertThat(count(recovered)).isBetween(35, 69);
                }
            }
        }
    }

    @Test
    void damageToAnyByteBeforeTheLastWriteIsRefused() throws IOException {
        for (int n = 0; n < 3; n++) {
            store.write(new MutationBatch().put(key('E', n), new byte[1]));
        }
        store.sync();
        Path folder = copy(running);
        Path log = newestLog(folder);
        byte[] bytes = Files.readAllBytes(log);
        for (int at = 0; at < bytes.length * 2 / 3; at++) {
            bytes[at] ^= 0x40;
            Files.write(log, bytes);
            assertRefused(folder, "it is damaged: db/" + log.getFileName());
            bytes[at] ^= 0x40;
        }
    }

    @Test
    void writesThatEndAnywhereNearTheEndOfABlockAreIntact() throws IOException {
        DatabaseFiles files = new DatabaseFiles(running.resolve("db"));
        int writes = 0;
        for (int left = 0; left < 48; left++) {
            long size = Files.size(newestLog(running));
            int overhead = 7 + LoggedWrite.HEAD_BYTES + 1 + 2 + 3;
            store.write(new MutationBatch()
                    .put(new byte[] {'A'}, new byte[(int) (32768 - size % 32768) - overhead - left]));
            store.write(new MutationBatch().put(key('C', left), new byte[1]));
            writes += 2;
        }
        LogPosition end = new LogPosition(files.logEnds().get(0).log(), 0);
        try (LogReader reader = new LogReader(files, end.log())) {
            for (LoggedWrite write = reader.next(); write != null; write = reader.next()) {
                assertThat(write.start()).isEqualTo(end);
                assertThat(write.synced()).isEqualTo(new LogPosition(end.log(), 0));
                end = write.end();
                writes--;
            }
        }
        assertThat(writes).isZero();
        assertThat(files.logEnds()).containsExactly(end);
    }

    @ParameterizedTest
    @ValueSource(strings = {"missing", "empty", "torn"})
    void aBrokenMarkIsNotDamage(String state) throws IOException {
        writeSynced(store, 0, 5);
        Path folder = copy(running);
        byte[] torn = mark();
        torn[torn.length - 2] ^= 0x40;
        if (state.equals("missing")) {
            Files.delete(folder.resolve("db/SYNCED"));
        } else {
            ageMark(folder, state.equals("empty") ? new byte[0] : torn);
        }
        assertThat(count(open(folder))).isEqualTo(5);
    }

    @Test
    void aMarkFromBeforeARestartIsNotDamage() throws IOException {
        writeSynced(store, 0, 5);
        byte[] oldMark = mark();
        Path restarted = copy(running);
        open(restarted);
        Path folder = copy(restarted);
        ageMark(folder, oldMark);
        assertThat(count(open(folder))).isEqualTo(5);
    }

    @Test
    void aFailedWriteThatReachedTheLogIsDropped() throws IOException {
        writeSynced(store, 0, 5);
        write(store, 5, 6);
        Path folder = copy(running);
        LogRecovery.dropFailedWrite(new DatabaseFiles(folder.resolve("db")), 2 * 5 + 1);
        assertThat(count(open(folder))).isEqualTo(5);
    }

    @Test
    void format1IsRefusedWithoutItsLog() throws IOException {
        Path folder = copy(Path.of("src/test/data/format-1"));
        Files.delete(newestLog(folder));
        assertRefused(folder, "it is damaged: its write-ahead log, db/*.log, is missing");
        assertThat(folder.resolve("FORMAT")).hasContent("sluice 1");
    }

    @ParameterizedTest
    @CsvSource({"0, false", "1, false", "4, true"})
    void format1SurvivesAZeroedPageOnlyIfNoEventWasStoredFromThereOn(int page, boolean opens) throws Exception {
        Path folder = format1WithTenEventsAndThenOtherWrites();
        zeroPage(newestLog(folder), page);
        if (opens) {
            assertThat(numbers(open(folder), 'E')).hasSize(10);
        } else {
            assertRefused(folder, "and later writes follow it");
        }
    }

    private Path format1WithTenEventsAndThenOtherWrites() throws Exception {
        store.close();
        Files.writeString(running.resolve("FORMAT"), "sluice 1\n");
        List<ColumnFamilyHandle> families = new ArrayList<>();
        List<ColumnFamilyDescriptor> names = List.of(
                new ColumnFamilyDescriptor(RocksDB.DEFAULT_COLUMN_FAMILY),
                new ColumnFamilyDescriptor(new byte[] {'e', 'v', 'e', 'n', 't', 's'}));
        try (DBOptions options = new DBOptions();
                WriteOptions unsynced = new WriteOptions();
                RocksDB rocks = RocksDB.open(options, running.resolve("db").toString(), names, families)) {
            for (int n = 0; n < 30; n++) {
                try (WriteBatch batch = new WriteBatch()) {
                    batch.put(families.get(n < 10 ? 1 : 0), key(n < 10 ? 'E' : 'B', n), body(n, EVENT_BYTES));
                    batch.put(new byte[] {'M'}, new byte[] {'M', (byte) (n + 1), (byte) Math.min(n + 1, 10)});
                    rocks.write(unsynced, batch);
                }
            }
            return copy(running);
        }
    }
}

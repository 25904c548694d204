package io.sluice.broker.internal.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.broker.internal.store.Database;
import io.sluice.broker.internal.store.DiskQuota;
import io.sluice.broker.internal.store.LocalCommitLog;
import io.sluice.broker.internal.store.MutationBatch;
import io.sluice.broker.internal.store.Offsets;
import io.sluice.broker.internal.store.StoreSettings;
import io.sluice.broker.internal.store.rocks.RocksStore;
import io.sluice.core.internal.codec.RecordWriter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Kills the migration from format 1 before and after each of its writes and syncs. */
class KilledMigrationTest {
    private static final Path FORMAT_1 = Path.of("src/test/data/format-1-stopped");
    private static final Path SESSIONS = Path.of("src/test/data/format-1-sessions");
    private static final long EXTRA_QUEUE_ID = 1000;
    private static final long FIRST_EXTRA_OFFSET = 10_000;
    private static final int EXTRA_EVENTS = 2500;

    private final SimulatedClock clock = new SimulatedClock();

    @AutoClose
    final QuietLog quiet = new QuietLog();

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    @Tag("slow")
    void itEndsInTheSameStateWhereverItIsKilled(boolean hasOverlaps, @TempDir Path folder) throws IOException {
        MutationBatch format1 = hasOverlaps ? read(SESSIONS, folder) : enlarged(read(FORMAT_1, folder));
        SimulatedStore undisturbed = storeOf(format1);
        load(undisturbed);
        int commits = undisturbed.writes() - 1;
        assertThat(commits).isGreaterThan(4);

        // It opens and syncs the store, and then each commit has a write, and the last a sync. All but opening have two
        // sides.
        for (int point = 0; point < 5 + 2 * commits; point++) {
            for (boolean isPowerCut : List.of(false, true)) {
                SimulatedStore store = storeOf(format1);
                store.putOn(new DiskThatDies(point));
                assertThatThrownBy(() -> load(store)).isInstanceOf(FaultyDisk.Crash.class);
                store.abandon();
                if (isPowerCut) {
                    store.rollBackTo(store.syncedWrites());
                }

                load(store);

                assertThat(firstDifference(store, undisturbed))
                        .as("killed at point %d, power cut %s", point, isPowerCut)
                        .isEmpty();
            }
        }
    }

    @Test
    void aStompSelectorsCommentBecomesOne(@TempDir Path folder) throws IOException {
        String wildcards = "$topic LIKE 'it''s%' ESCAPE '!' AND $topic REGEXP '(?s)^it\\''s\\.[^.]*$'";
        byte[] key = DiskFormat.key('D', EXTRA_QUEUE_ID);
        RecordWriter durable =
                new RecordWriter().number('D').number(1).text("d").text("#").text(wildcards + " AND (t > 30 -- hot)");
        SimulatedStore store = storeOf(read(FORMAT_1, folder).put(key, durable.toArray()));

        load(store);

        assertThat(new String(store.entries().get(key), UTF_8)).contains(wildcards + " AND (t > 30)");
    }

    private static final class DiskThatDies implements SimulatedStore.Disk {
        private int pointsLeft;

        DiskThatDies(int points) {
            this.pointsLeft = points;
        }

        @Override
        public void before(SimulatedStore.Operation operation) {
            after(operation);
        }

        @Override
        public void after(SimulatedStore.Operation operation) {
            if (pointsLeft-- == 0) {
                throw new FaultyDisk.Crash();
            }
        }
    }

    private void load(SimulatedStore store) throws IOException {
        StoreSettings settings = new StoreSettings(Duration.ZERO, Long.MAX_VALUE, 0);
        DiskQuota quota = new DiskQuota(store, settings, clock);
        new Database(store, new LocalCommitLog(store), new Offsets(clock), quota, settings, clock).load();
    }

    private SimulatedStore storeOf(MutationBatch entries) throws IOException {
        SimulatedStore store = new SimulatedStore(clock);
        store.open();
        store.write(entries);
        store.close();
        return store;
    }

    /** The entries of a folder that the release of format 1 wrote. */
    private static MutationBatch read(Path original, Path copy) throws IOException {
        try (Stream<Path> files = Files.walk(original)) {
            for (Path file : files.skip(1).toList()) {
                Files.copy(file, copy.resolve(original.relativize(file)));
            }
        }
        MutationBatch entries = new MutationBatch();
        try (RocksStore store = new RocksStore(copy)) {
            store.open();
            for (byte letter : "BDEHKMNPT".getBytes(UTF_8)) {
                store.scan(new byte[] {letter}, new byte[] {(byte) (letter + 1)}, (key, value) -> {
                    entries.put(key, value);
                    return true;
                });
            }
        }
        return entries;
    }

    /** Adds a session with a long backlog, and large notes, so that each step of the migration takes several commits. */
    private static MutationBatch enlarged(MutationBatch entries) {
        List<byte[]> events = entries.mutations().stream()
                .map(MutationBatch.Put.class::cast)
                .filter(put -> put.key()[0] == 'E' && put.value().length < 300)
                .map(MutationBatch.Put::value)
                .toList();
        RecordWriter session = new RecordWriter()
                .number('D')
                .number(1)
                .text("$mqtt:extra:1")
                .text("#")
                .text("");
        entries.put(DiskFormat.key('D', EXTRA_QUEUE_ID), session.toArray());
        for (int i = 0; i < EXTRA_EVENTS; i++) {
            RecordWriter reference = new RecordWriter()
                    .number('B')
                    .number(100)
                    .number(1_700_000_000_000L)
                    .flag(false)
                    .number(0);
            entries.put(DiskFormat.key('E', FIRST_EXTRA_OFFSET + i), events.get(i % events.size()))
                    .put(DiskFormat.key('B', EXTRA_QUEUE_ID, FIRST_EXTRA_OFFSET + i), reference.toArray());
        }
        RecordWriter head =
                new RecordWriter().number('N').text("").number(7).number(1000).number(0);
        RecordWriter subscription = new RecordWriter()
                .number('N')
                .text("")
                .text("#")
                .text("")
                .number(1)
                .flag(false)
                .flag(false)
                .number(0)
                .text("$mqtt:extra:1");
        entries.put("Nextra\0".getBytes(UTF_8), head.toArray())
                .put("Nextra\0s#".getBytes(UTF_8), subscription.toArray());
        for (int i = 0; i < 5; i++) {
            entries.put(("Nextra\0i" + i).getBytes(UTF_8), "N".repeat(40 << 10).getBytes(UTF_8));
        }
        return entries;
    }

    private static Optional<String> firstDifference(SimulatedStore one, SimulatedStore other) {
        return Stream.concat(one.entries().keySet().stream(), other.entries().keySet().stream())
                .filter(key ->
                        !Arrays.equals(one.entries().get(key), other.entries().get(key)))
                .map(HexFormat.of()::formatHex)
                .findFirst();
    }
}

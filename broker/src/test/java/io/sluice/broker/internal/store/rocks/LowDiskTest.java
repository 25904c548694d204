package io.sluice.broker.internal.store.rocks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A store on a real, small disk. It needs the right to mount a tmpfs. */
@Tag("slow")
@Timeout(60)
class LowDiskTest extends RocksFixture {
    private static final int EVENTS = 12_000;

    private Path disk;
    private Path folder;
    private boolean isMounted;

    private static boolean run(String command, Path path) throws Exception {
        return new ProcessBuilder("sh", "-c", command + " \"$0\"", path.toString())
                        .start()
                        .waitFor()
                == 0;
    }

    @BeforeEach
    void mount() throws Exception {
        assumeTrue(System.getProperty("os.name").equals("Linux"), "it needs Linux");
        disk = Files.createDirectory(temp.resolve("disk"));
        folder = disk.resolve("data");
        isMounted = run("mount -t tmpfs -o size=160m tmpfs", disk);
        assumeTrue(isMounted, "it needs the right to mount a tmpfs");
    }

    @AfterEach
    void unmount() throws Exception {
        if (isMounted) {
            assertThat(run("umount -l", disk)).isTrue();
        }
    }

    private Path fillDiskBut(long freeBytes) throws IOException {
        Path filler = disk.resolve("filler");
        byte[] page = new byte[PAGE_BYTES];
        try (OutputStream out = Files.newOutputStream(filler)) {
            for (long left = disk.toFile().getUsableSpace() - freeBytes; left > 0; left -= page.length) {
                out.write(page);
            }
        }
        return filler;
    }

    private void crashWithALargeLog() throws IOException {
        RocksStore store = open(temp.resolve("running"));
        write(store, 0, EVENTS);
        store.sync();
        copy(temp.resolve("running"), folder);
    }

    private static void awaitCompaction(RocksStore store) throws InterruptedException {
        while (!store.startCompaction()) {
            Thread.sleep(5);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {5 << 20, 1536 << 10})
    void itOpensTakesDeletesAndGivesRoomBack(int freeBytes) throws Exception {
        crashWithALargeLog();
        fillDiskBut(freeBytes);
        try (RocksStore store = open(folder)) {
            assertThat(count(store)).isEqualTo(EVENTS);
        }
        RocksStore store = open(folder);
        // The first compaction has ended when the second starts. Neither has room for the events.
        awaitCompaction(store);
        awaitCompaction(store);
        store.close();
        store.open();
        delete(store, 0, EVENTS);
        store.sync();
        awaitCompaction(store);
        while (store.usage().usedBytes() > 500_000) {
            Thread.sleep(5);
        }
        assertThat(count(store)).isZero();
    }

    @Test
    void itOpensWithAlmostNoRoom() throws Exception {
        crashWithALargeLog();
        fillDiskBut(128 << 10);
        RocksStore store = open(folder);
        delete(store, EVENTS - 100, EVENTS);
        store.sync();
        assertThat(count(store)).isEqualTo(EVENTS - 100);
    }

    @Test
    void tablesAreWrittenAgainOnceThereIsRoom() throws Exception {
        crashWithALargeLog();
        Path filler = fillDiskBut(5 << 20);
        RocksStore store = open(folder);
        Files.delete(filler);
        write(store, EVENTS, 2 * EVENTS);
        while (files(folder, ".sst").isEmpty()) {
            Thread.sleep(5);
        }
        assertThat(count(store)).isEqualTo(2 * EVENTS);
    }

    @Test
    void aFailedWriteNeverTakesEffect() throws Exception {
        RocksStore store = open(folder);
        write(store, 0, 10);
        Path filler = fillDiskBut(100_000);
        assertThatThrownBy(() -> write(store, 10, 1000)).hasMessageContaining("No space left on device");
        int written = count(store);
        store.sync();
        assertThatThrownBy(store::open).hasMessageContaining("No space left on device");
        assertThat(store.isOpen()).isFalse();

        Files.delete(filler);
        assertThat(count(open(copy(folder)))).isEqualTo(written);
        store.open();
        assertThat(count(store)).isEqualTo(written);
        writeSynced(store, written, 1000);
        assertThat(count(open(copy(folder)))).isEqualTo(1000);
    }
}

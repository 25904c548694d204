package io.sluice.broker.internal.store.rocks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.broker.internal.store.MutationBatch;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/** Stores of numbered events, and ways to break their files. */
abstract class RocksFixture {
    static final int EVENT_BYTES = 1000;
    static final int PAGE_BYTES = 4096;

    private final List<RocksStore> stores = new ArrayList<>();

    @TempDir
    Path temp;

    @AfterEach
    void closeStores() throws IOException {
        for (RocksStore store : stores) {
            store.close();
        }
    }

    RocksStore open(Path folder) throws IOException {
        RocksStore store = new RocksStore(folder);
        stores.add(store);
        store.open();
        return store;
    }

    static byte[] key(char kind, long number) {
        return ByteBuffer.allocate(9).put((byte) kind).putLong(number).array();
    }

    /** Bytes that do not compress. */
    static byte[] body(long number, int bytes) {
        byte[] body = new byte[bytes];
        new Random(number).nextBytes(body);
        return body;
    }

    /** Each event is one write, to both column families. */
    static void write(RocksStore store, int from, int end) throws IOException {
        for (int n = from; n < end; n++) {
            store.write(
                    new MutationBatch().put(key('E', n), body(n, EVENT_BYTES)).put(key('B', n), new byte[] {1}));
        }
    }

    static void writeSynced(RocksStore store, int from, int end) throws IOException {
        for (int n = from; n < end; n++) {
            write(store, n, n + 1);
            store.sync();
        }
    }

    static void delete(RocksStore store, int from, int end) throws IOException {
        for (int n = from; n < end; n++) {
            store.write(new MutationBatch().delete(key('E', n)).delete(key('B', n)));
        }
    }

    static List<Long> numbers(RocksStore store, char kind) {
        List<Long> numbers = new ArrayList<>();
        store.scan(
                new byte[] {(byte) kind},
                new byte[] {(byte) (kind + 1)},
                (key, value) -> numbers.add(ByteBuffer.wrap(key).getLong(1)));
        return numbers;
    }

    /** Counts the events, and checks that they run from 0 with no gap and that no write is there in part. */
    static int count(RocksStore store) {
        List<Long> events = numbers(store, 'E');
        assertThat(events.isEmpty() ? -1 : events.get(events.size() - 1)).isEqualTo(events.size() - 1);
        assertThat(numbers(store, 'B')).isEqualTo(events);
        return events.size();
    }

    /** A copy of an open store's folder is what a kill would leave. */
    Path copy(Path from) throws IOException {
        Path to = Files.createTempDirectory(temp, "copy").resolve("data");
        copy(from, to);
        return to;
    }

    static void copy(Path from, Path to) throws IOException {
        try (Stream<Path> files = Files.walk(from)) {
            for (Path file : files.toList()) {
                Files.copy(file, to.resolve(from.relativize(file)));
            }
        }
    }

    static List<Path> files(Path folder, String suffix) throws IOException {
        try (Stream<Path> files = Files.list(folder.resolve("db"))) {
            return files.filter(file -> file.toString().endsWith(suffix))
                    .sorted()
                    .toList();
        }
    }

    static Path newestLog(Path folder) throws IOException {
        List<Path> logs = files(folder, ".log");
        return logs.get(logs.size() - 1);
    }

    static void truncate(Path file, long length) throws IOException {
        try (RandomAccessFile open = new RandomAccessFile(file.toFile(), "rw")) {
            open.setLength(length);
        }
    }

    static void zeroPage(Path file, long page) throws IOException {
        try (RandomAccessFile open = new RandomAccessFile(file.toFile(), "rw")) {
            open.seek(page * PAGE_BYTES);
            open.write(new byte[PAGE_BYTES]);
        }
    }

    /** It tries twice, since a refusal must not wear off. */
    void assertRefused(Path folder, String reason) {
        for (int attempt = 0; attempt < 2; attempt++) {
            assertThatThrownBy(() -> open(folder))
                    .isInstanceOf(IOException.class)
                    .hasMessageContaining(reason);
        }
    }
}

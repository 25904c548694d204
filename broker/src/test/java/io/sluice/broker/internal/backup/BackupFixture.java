package io.sluice.broker.internal.backup;

import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.store.Database;
import io.sluice.broker.internal.store.DiskQuota;
import io.sluice.broker.internal.store.LocalCommitLog;
import io.sluice.broker.internal.store.MutationBatch;
import io.sluice.broker.internal.store.Offsets;
import io.sluice.broker.internal.store.StoreSettings;
import io.sluice.broker.internal.store.rocks.RocksStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/** Real stores, and a clock that the test moves. */
abstract class BackupFixture implements Clock {
    private final List<RocksStore> stores = new ArrayList<>();

    @TempDir
    Path temp;

    long nowMillis = 1_000_000;

    @Override
    public long nanoTime() {
        return TimeUnit.MILLISECONDS.toNanos(nowMillis);
    }

    @Override
    public long currentTimeMillis() {
        return nowMillis;
    }

    @AfterEach
    void closeStores() throws IOException {
        for (RocksStore store : stores) {
            store.close();
        }
    }

    RocksStore open(String name) throws IOException {
        RocksStore store = new RocksStore(temp.resolve(name));
        stores.add(store);
        store.open();
        return store;
    }

    Database database(RocksStore store, Offsets offsets) throws IOException {
        StoreSettings settings = new StoreSettings(Duration.ZERO, Long.MAX_VALUE, 0);
        Database database = new Database(
                store, new LocalCommitLog(store), offsets, new DiskQuota(store, settings, this), settings, this);
        database.load();
        return database;
    }

    /** Stores bytes that do not compress, under a key that {@link #seedsIn} finds. */
    static RocksStore put(RocksStore store, int seed) throws IOException {
        byte[] value = new byte[20_000];
        new Random(seed).nextBytes(value);
        store.write(new MutationBatch().put(new byte[] {'E', (byte) seed}, value));
        return store;
    }

    static List<Integer> seedsIn(RocksStore store) {
        List<Integer> seeds = new ArrayList<>();
        store.scan(new byte[] {'E'}, new byte[] {'F'}, (key, value) -> seeds.add((int) key[1]));
        return seeds;
    }

    static void flipMiddleByte(Path file) throws IOException {
        byte[] bytes = Files.readAllBytes(file);
        bytes[bytes.length / 2] ^= 1;
        Files.write(file, bytes);
    }
}

package io.sluice.cluster.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.broker.internal.store.MutationBatch;
import io.sluice.broker.internal.store.rocks.RocksStore;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A replica on a real store, whose log is a list in memory. */
abstract class ReplicaFixture {
    static final UUID CLUSTER = new UUID(1, 2);

    final List<Entry> log = new ArrayList<>();

    @TempDir
    Path folder;

    Replica replica;

    @BeforeEach
    void found() throws IOException {
        replica = open("leader");
    }

    @AfterEach
    void close() throws IOException {
        replica.close();
    }

    Replica open(String name) throws IOException {
        Replica opened = new Replica(new RocksStore(folder.resolve(name)));
        opened.open();
        opened.found(CLUSTER, List.of("a:1"));
        return opened;
    }

    CompletableFuture<Boolean> append(Entry entry) {
        log.add(entry);
        try {
            return CompletableFuture.completedFuture(replica.apply(1, log.size() - 1, Entry.read(entry.toBytes())));
        } catch (IOException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    Leadership begin() throws IOException {
        Leadership leadership = new Leadership(this::append, replica, () -> {});
        leadership.announce(Entry.Kind.BEGIN);
        return leadership;
    }

    static MutationBatch put(String key, String value) {
        return new MutationBatch().put(key.getBytes(UTF_8), value.getBytes(UTF_8));
    }

    static String get(Replica from, String key) throws IOException {
        byte[] value = from.use(store -> store.get(key.getBytes(UTF_8)));
        return value == null ? null : new String(value, UTF_8);
    }
}

package io.sluice.broker.internal.backup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.broker.internal.routing.CommitPath;
import io.sluice.broker.internal.store.KeyValueStore;
import io.sluice.broker.internal.store.Offsets;
import io.sluice.broker.internal.store.rocks.RocksStore;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class CheckpointTakerTest extends BackupFixture {
    private final CommitPath commitPath = new CommitPath();
    private long freeBytes = 1 << 20;

    @Test
    void aFullDiskOrAFailedCheckpointIsARefusalAndTheStoresThreadGoesOn() throws IOException {
        RocksStore store = put(open("store"), 1);
        KeyValueStore onSmallDisk = (KeyValueStore) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {KeyValueStore.class},
                (proxy, method, arguments) -> method.getName().equals("usage")
                        ? new KeyValueStore.Usage(0, freeBytes)
                        : method.getName().equals("checkpoint") ? store.checkpoint() : method.invoke(store, arguments));
        Offsets offsets = new Offsets(this);
        CheckpointTaker taker = new CheckpointTaker(commitPath, database(store, offsets), onSmallDisk, offsets, this);
        assertThatThrownBy(take(taker)::join).hasMessageContaining("the disk is full");

        freeBytes = 1 << 30;
        Files.createFile(temp.resolve("store/checkpoints"));
        assertThatThrownBy(take(taker)::join).hasMessageContaining("cannot take a checkpoint");

        Files.delete(temp.resolve("store/checkpoints"));
        assertThat(take(taker).join().checkpoint()).isNotNull();
    }

    private CompletableFuture<CheckpointTaker.Taken> take(CheckpointTaker taker) {
        CompletableFuture<CheckpointTaker.Taken> taken = taker.take();
        commitPath.drain().forEach(entry -> entry.tasks().forEach(task -> task.complete(null)));
        return taken;
    }
}

package io.sluice.broker.internal.backup;

import io.sluice.broker.internal.routing.CommitPath;
import io.sluice.broker.internal.routing.StoreRequest;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.store.Checkpoint;
import io.sluice.broker.internal.store.Database;
import io.sluice.broker.internal.store.KeyValueStore;
import io.sluice.broker.internal.store.Offsets;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Takes checkpoints on the store's thread, between two commits. For any thread. */
public final class CheckpointTaker {
    /** A checkpoint writes the store's buffers to tables, and a store that fails at that stops taking writes. */
    private static final long MIN_FREE_BYTES = 64 << 20;

    /** The checkpoint is null, and the id 0, if the broker has stored nothing and so has no data folder. */
    public record Taken(long storeId, @Nullable Checkpoint checkpoint, long epoch, long timeMillis) {}

    private final CommitPath commitPath;
    private final Database database;
    private final KeyValueStore store;
    private final Offsets offsets;
    private final Clock clock;

    public CheckpointTaker(
            CommitPath commitPath, Database database, KeyValueStore store, Offsets offsets, Clock clock) {
        this.commitPath = commitPath;
        this.database = database;
        this.store = store;
        this.offsets = offsets;
        this.clock = clock;
    }

    public CompletableFuture<Taken> take() {
        return StoreRequest.read(
                commitPath,
                database,
                () -> new Taken(
                        database.exists() ? database.storeId() : 0,
                        database.exists() ? checkpoint() : null,
                        offsets.epoch(),
                        clock.currentTimeMillis()));
    }

    private Checkpoint checkpoint() {
        if (store.usage().freeBytes() < MIN_FREE_BYTES) {
            throw refusal("the disk is full, with less than " + MIN_FREE_BYTES + " bytes free");
        }
        try {
            return store.checkpoint();
        } catch (IOException | UncheckedIOException e) {
            throw refusal(e.getMessage());
        }
    }

    private SluiceException refusal(@Nullable String cause) {
        return new SluiceException(
                Code.STORAGE, true, "cannot take a checkpoint of " + store.description() + ": " + cause);
    }
}

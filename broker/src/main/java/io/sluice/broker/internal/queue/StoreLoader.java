package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.sets.StoredSets;
import io.sluice.broker.internal.store.ChangedFilters;
import io.sluice.broker.internal.store.Database;
import io.sluice.broker.internal.store.MutationBatch;
import io.sluice.core.internal.match.Job;
import java.io.IOException;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Brings what is stored into memory, before the store's thread starts. The filters come first, since they take longest:
 * a follower loads them, and keeps them current until it leads. A {@code loader} runs each job, on any thread, and puts
 * the bindings that it returns into the pipeline.
 */
public final class StoreLoader {
    private final Database database;
    private final StoredSets sets;
    private final StoredQueues queues;
    private final Producers producers;
    private final FanOutWriter fanOut;
    private final Retention retention;
    private boolean hasFilters;

    public StoreLoader(
            Database database,
            StoredSets sets,
            StoredQueues queues,
            Producers producers,
            FanOutWriter fanOut,
            Retention retention) {
        this.database = database;
        this.sets = sets;
        this.queues = queues;
        this.producers = producers;
        this.fanOut = fanOut;
        this.retention = retention;
    }

    /** The store must be open. */
    public void loadFilters(Consumer<Supplier<Job.Changes>> loader) {
        sets.load(loader);
        queues.load(loader);
        hasFilters = true;
    }

    /** For each batch that reaches the store after {@link #loadFilters}. The loader must run each job before it returns. */
    public void follow(MutationBatch applied, Consumer<Supplier<Job.Changes>> loader) {
        ChangedFilters changed = ChangedFilters.by(applied);
        sets.follow(changed, loader);
        queues.follow(changed.queues(), loader);
    }

    /** Opens the store, and loads all that has not been loaded. */
    public void load(Consumer<Supplier<Job.Changes>> loader) throws IOException {
        database.load();
        if (database.exists()) {
            if (!hasFilters) {
                loadFilters(loader);
            }
            producers.load();
            sets.finish();
            queues.finish();
            fanOut.load();
        }
        Job.Changes histories = retention.start();
        loader.accept(() -> histories);
    }
}

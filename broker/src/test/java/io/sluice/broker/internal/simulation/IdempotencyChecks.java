package io.sluice.broker.internal.simulation;

import static io.sluice.broker.internal.simulation.Violation.require;

import io.sluice.broker.internal.store.MutationBatch;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;

/** Checks that of the batches with one idempotency key only one is taken, and that the others are truly duplicates. */
final class IdempotencyChecks {
    private final Model model;
    private final SimulatedStore store;
    private final Trace trace;

    /** The write that holds each key. No run lasts long enough for a key to be forgotten while clients publish. */
    private final Map<UUID, Integer> writes = new HashMap<>();

    IdempotencyChecks(Model model, SimulatedStore store, Trace trace) {
        this.model = model;
        this.store = store;
        this.trace = trace;
    }

    void onWrite(MutationBatch batch, StoreMirror.Commit commit) {
        for (MutationBatch.Mutation mutation : batch.mutations()) {
            if (mutation instanceof MutationBatch.Put put && put.key()[0] == 'Y') {
                UUID key = new UUID(DiskFormat.number(put.key(), 1), DiskFormat.number(put.key(), 2));
                require(writes.put(key, store.writes()) == null, "two batches are taken with the key %s", key);
            }
        }
        for (StoredEvent stored : commit.stored) {
            UUID key = stored.event.idempotencyKey;
            require(
                    key == null || writes.getOrDefault(key, 0) == stored.write,
                    "%s is stored without its key",
                    stored.event);
        }
    }

    void rollBackTo(int keptWrites) {
        writes.values().removeIf(write -> write > keptWrites);
    }

    /** For a batch that is acknowledged, or is said to be a duplicate. Either way its sender will not try again. */
    void onTaken(UUID key, boolean isDuplicate) {
        trace.reachIf(isDuplicate, Coverage.IDEMPOTENT_RETRY);
        require(
                writes.containsKey(key) && model.isSafe(writes.get(key)),
                "a batch is answered before its key is on disk");
    }
}

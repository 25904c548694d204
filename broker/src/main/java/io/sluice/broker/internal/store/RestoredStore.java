package io.sluice.broker.internal.store;

import io.sluice.core.internal.codec.RecordReader;
import java.io.IOException;

/** Cuts a restored store's ties to the broker that gave the backup. */
public final class RestoredStore {
    /** The keys that say which cluster the store is in, and how much of its log it has. */
    private static final byte CLUSTER = 'C';

    private RestoredStore() {}

    /**
     * Takes the store out of any cluster, and records an epoch after {@code lastEpoch} that starts at the store's end.
     * Without that, {@link Offsets} could repeat an epoch: the clock may be behind, and a run that stored no event is not
     * on record.
     */
    public static void prepare(KeyValueStore store, long lastEpoch) throws IOException {
        MutationBatch batch = new MutationBatch().deleteRange(Keys.of(CLUSTER), Keys.endOf(CLUSTER));
        byte[] stored = store.get(Keys.PROGRESS);
        if (stored == null) {
            // Epochs are loaded only from a store that has had a commit.
            stored = Keys.newValue(Keys.PROGRESS[0])
                    .number(1)
                    .number(1)
                    .number(0)
                    .toArray();
            batch.put(Keys.PROGRESS, stored);
        }
        RecordReader progress = Keys.fields(stored);
        long unusedCommits = progress.number();
        long nextOffset = progress.number();
        store.write(batch.put(
                Keys.of(Keys.EPOCH, lastEpoch + 1),
                Keys.newValue(Keys.EPOCH).number(nextOffset).toArray()));
        store.sync();
    }
}

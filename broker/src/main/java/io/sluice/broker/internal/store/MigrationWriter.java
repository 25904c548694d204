package io.sluice.broker.internal.store;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Walks over a store's keys, and commits a migration's changes as it goes. */
final class MigrationWriter {
    private static final int PAGE_BYTES = 64 << 10;

    interface Step {
        void migrate(byte[] key, byte[] value) throws IOException;
    }

    private final KeyValueStore store;
    private final CommitLog log;
    private MutationBatch batch = new MutationBatch();

    MigrationWriter(KeyValueStore store, CommitLog log) {
        this.store = store;
        this.log = log;
    }

    /** What the next commit writes. */
    MutationBatch batch() {
        return batch;
    }

    /** Commits after each page of keys, so that no scan is open during a commit. A commit never divides one key's changes. */
    void forEach(byte[] from, byte[] end, Step step) throws IOException {
        List<byte[][]> page = new ArrayList<>();
        for (byte[] start = from; ; start = Keys.after(page.get(page.size() - 1)[0])) {
            page.clear();
            long[] bytes = {0};
            store.scan(start, end, (key, value) -> {
                page.add(new byte[][] {key, value});
                bytes[0] += key.length + value.length;
                return bytes[0] < PAGE_BYTES;
            });
            for (byte[][] entry : page) {
                step.migrate(entry[0], entry[1]);
            }
            commit(false);
            if (bytes[0] < PAGE_BYTES) {
                return;
            }
        }
    }

    /** As {@link #forEach}, for the keys that start with a letter and a queue's id. */
    void forEachOf(byte letter, long queueId, Step step) throws IOException {
        forEach(Keys.of(letter, queueId), Keys.of(letter, queueId + 1), step);
    }

    /** A crash loses only the last of the commits that were not synced, so only the migration's last needs to be. */
    void commit(boolean syncs) throws IOException {
        if (batch.mutations().isEmpty()) {
            return;
        }
        CommitLog.Outcome outcome = log.commit(batch, syncs);
        batch = new MutationBatch();
        if (outcome instanceof CommitLog.Refused refused) {
            throw refused.cause();
        } else if (outcome instanceof CommitLog.Unknown unknown) {
            throw unknown.cause();
        }
    }
}

package io.sluice.broker.internal.store;

import java.io.IOException;

/** The commit log of a single broker, which is the key-value store's own write-ahead log. */
public final class LocalCommitLog implements CommitLog {
    private final KeyValueStore store;

    public LocalCommitLog(KeyValueStore store) {
        this.store = store;
    }

    @Override
    public Outcome commit(MutationBatch batch, boolean isDurable) {
        try {
            if (!batch.mutations().isEmpty()) {
                store.write(batch);
            }
        } catch (IOException e) {
            return new Refused(e);
        }
        try {
            if (isDurable) {
                store.sync();
            }
        } catch (IOException e) {
            return new Unknown(e);
        }
        return new Done();
    }
}

package io.sluice.broker.internal.session;

import io.sluice.broker.internal.limits.SubscriptionQuota;
import io.sluice.broker.internal.queue.StoreReader;
import io.sluice.broker.internal.routing.PreparedFilter;
import io.sluice.broker.internal.runtime.SerialExecutor;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.IntConsumer;

/** A connection's replays and readers of retained messages that have not finished. It belongs to the connection's thread. */
final class ReaderTable {
    /** A reader without its filter. */
    private static final int READER_BYTES = 512;

    private final SubscriptionQuota quota;
    private final SerialExecutor executor;
    private final IntConsumer onReaderFailed;
    private final Map<Integer, StoreReader> readers = new HashMap<>(0);

    /** {@code onReaderFailed} gets the id of a subscription that must be ended. */
    ReaderTable(SubscriptionQuota quota, SerialExecutor executor, IntConsumer onReaderFailed) {
        this.quota = quota;
        this.executor = executor;
        this.onReaderFailed = onReaderFailed;
    }

    Set<Integer> ids() {
        return readers.keySet();
    }

    boolean hasFailed(int id) {
        StoreReader reader = readers.get(id);
        return reader != null && reader.hasFailed();
    }

    /** Throws {@link SluiceException} if there is no memory for one more. */
    void checkRoom(PreparedFilter filter) {
        quota.checkForClient(READER_BYTES + filter.treeBytes());
    }

    /** Starts the reader if the request that was answered last is confirmed. */
    void start(RequestBatch batch, int id, StoreReader reader, PreparedFilter filter) {
        stop(batch, id);
        long bytes = READER_BYTES + filter.treeBytes();
        quota.addForClient(bytes);
        readers.put(id, reader);
        reader.whenFinished(() -> executor.execute(() -> {
            quota.addForClient(-bytes);
            if (reader.hasFailed()) {
                onReaderFailed.accept(id);
            } else {
                readers.remove(id, reader);
            }
        }));
        int request = batch.answers.size() - 1;
        batch.changes.addTask(reader);
        batch.afterAnswers.add(() -> {
            if (batch.answers.rejection(request) == null) {
                reader.start();
            } else {
                reader.stop();
            }
        });
    }

    void stop(RequestBatch batch, int id) {
        StoreReader reader = readers.remove(id);
        if (reader != null) {
            batch.changes.addTask(failure -> reader.stop());
        }
    }
}

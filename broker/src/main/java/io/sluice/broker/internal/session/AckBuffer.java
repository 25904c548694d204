package io.sluice.broker.internal.session;

import io.sluice.broker.internal.limits.InboundMemory;
import io.sluice.broker.internal.queue.QueueService;
import io.sluice.broker.internal.queue.Settlement;
import io.sluice.broker.internal.runtime.SerialExecutor;
import io.sluice.broker.internal.store.SessionStateStore;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A connection's settlements and changes of session state on their way to the store. Those that are flushed together
 * share a commit. It belongs to the connection's thread.
 */
final class AckBuffer {
    private static final int BYTES_PER_SETTLEMENT = 32;
    private static final int BYTES_PER_CHANGE = 128;

    private final QueueService queues;
    private final InboundMemory inbound;
    private final SerialExecutor executor;
    private final Runnable onProgress;
    private List<Settlement> settlements = new ArrayList<>(0);
    private List<SessionStateStore.Change> changes = new ArrayList<>(0);
    private List<CompletionCallback> waiters = new ArrayList<>(0);
    private long openBytes;
    private long flushedBytes;

    AckBuffer(QueueService queues, InboundMemory inbound, SerialExecutor executor, Runnable onProgress) {
        this.queues = queues;
        this.inbound = inbound;
        this.executor = executor;
        this.onProgress = onProgress;
    }

    void add(Settlement settlement) {
        settlements.add(settlement);
        openBytes += BYTES_PER_SETTLEMENT;
    }

    /** They are synced as an acknowledged event is, before the callback is told. */
    void addAwaited(List<Settlement> awaited, CompletionCallback whenWritten) {
        awaited.forEach(this::add);
        waiters.add(whenWritten);
        openBytes += BYTES_PER_CHANGE;
    }

    /** With a callback, the change is synced as an acknowledged event is. */
    void add(SessionStateStore.Change change, @Nullable CompletionCallback whenWritten) {
        changes.add(change);
        if (whenWritten != null) {
            waiters.add(whenWritten);
        }
        byte[] value = change.value();
        openBytes += BYTES_PER_CHANGE + change.key().length() + (value == null ? 0 : value.length);
    }

    /** They go straight to the store, so that no later request overtakes them. */
    void flush() {
        if (openBytes == 0) {
            return;
        }
        List<CompletionCallback> waiting = waiters;
        long bytes = openBytes;
        inbound.charge(bytes);
        queues.settle(settlements, changes, !waiting.isEmpty(), failure -> {
            inbound.charge(-bytes);
            executor.execute(() -> {
                flushedBytes -= bytes;
                waiting.forEach(waiter -> waiter.accept(failure));
                onProgress.run();
            });
        });
        settlements = new ArrayList<>(0);
        changes = new ArrayList<>(0);
        waiters = new ArrayList<>(0);
        flushedBytes += bytes;
        openBytes = 0;
    }

    long waitingBytes() {
        return openBytes + flushedBytes;
    }
}

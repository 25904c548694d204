package io.sluice.broker.internal.session;

import io.sluice.broker.internal.limits.InboundMemory;
import io.sluice.broker.internal.queue.QueueService;
import io.sluice.broker.internal.queue.Settlement;
import io.sluice.broker.internal.runtime.SerialExecutor;
import io.sluice.broker.internal.store.SessionStateStore;
import io.sluice.client.SluiceException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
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

    /** A worker's step with no results. It goes to the store at once, behind the earlier settlements. */
    void addStep(List<Settlement> acceptances, CompletionCallback outcome) {
        flush();
        queues.accept(
                acceptances,
                untilDone(BYTES_PER_CHANGE + (long) BYTES_PER_SETTLEMENT * acceptances.size(), List.of(outcome)));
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
        queues.settle(settlements, changes, !waiters.isEmpty(), untilDone(openBytes, waiters));
        settlements = new ArrayList<>(0);
        changes = new ArrayList<>(0);
        waiters = new ArrayList<>(0);
        openBytes = 0;
    }

    long waitingBytes() {
        return openBytes + flushedBytes;
    }

    /** Charges the bytes until the store's thread gives its answer to the callback that is returned. */
    private Consumer<@Nullable SluiceException> untilDone(long bytes, List<CompletionCallback> waiting) {
        inbound.charge(bytes);
        flushedBytes += bytes;
        return failure -> {
            inbound.charge(-bytes);
            executor.execute(() -> {
                flushedBytes -= bytes;
                waiting.forEach(waiter -> waiter.accept(failure));
                onProgress.run();
            });
        };
    }
}

package io.sluice.broker.internal.session;

import io.sluice.broker.internal.limits.InboundMemory;
import io.sluice.broker.internal.routing.CompileTask;
import io.sluice.broker.internal.routing.FilterCompiler;
import io.sluice.broker.internal.routing.PublishQueue;
import io.sluice.broker.internal.routing.Subscriber;
import io.sluice.broker.internal.runtime.SerialExecutor;
import java.util.ArrayDeque;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Takes a connection's subscription requests through their stages, in order: gathered into a batch, given a place among
 * the connection's events, compiled in the background, applied, and answered. It belongs to the connection's thread.
 */
final class RequestQueue {
    // Small enough that a batch holds other clients' events up for only a few milliseconds.
    private static final int REQUESTS_PER_BATCH = 1024;
    private static final int BYTES_PER_BATCH = 128 << 10;

    /** A compiled filter takes much more memory on its way into the pipeline than it keeps there. */
    private static final int MAX_APPLIED_BATCHES = 4;

    private final PublishQueue queue;
    private final Subscriber subscriber;
    private final FilterCompiler compiler;
    private final InboundMemory inbound;
    private final SerialExecutor executor;
    private final Consumer<RequestBatch> apply;
    private final Runnable onProgress;

    /** The batches that have their place, and wait to be compiled. */
    private final ArrayDeque<RequestBatch> sealed = new ArrayDeque<>(0);

    private @Nullable RequestBatch open;
    private boolean isCompiling;
    private int appliedBatches;
    private long unansweredBytes;

    RequestQueue(
            PublishQueue queue,
            Subscriber subscriber,
            FilterCompiler compiler,
            InboundMemory inbound,
            SerialExecutor executor,
            Consumer<RequestBatch> apply,
            Runnable onProgress) {
        this.queue = queue;
        this.subscriber = subscriber;
        this.compiler = compiler;
        this.inbound = inbound;
        this.executor = executor;
        this.apply = apply;
        this.onProgress = onProgress;
    }

    /** {@code request} runs after the filter, if there is one, has been compiled. */
    void add(int requestBytes, @Nullable CompileTask filter, Consumer<RequestBatch> request) {
        if (open != null && (open.requests.size() >= REQUESTS_PER_BATCH || open.bytes >= BYTES_PER_BATCH)) {
            seal();
        }
        open = open != null ? open : new RequestBatch(subscriber, this::onDone);
        if (filter != null) {
            open.filters.add(filter);
        }
        open.requests.add(request);
        open.bytes += requestBytes;
        unansweredBytes += requestBytes;
        inbound.charge(requestBytes);
    }

    /** Gives the open batch its place, behind the events that have been published so far. */
    void seal() {
        RequestBatch batch = open;
        if (batch != null) {
            open = null;
            batch.answers.afterWriting.add(() -> unansweredBytes -= batch.bytes);
            queue.reserve(batch.changes);
            sealed.add(batch);
            advance();
        }
    }

    /** Whether any request has yet to take effect. */
    boolean isWaiting() {
        return open != null || !sealed.isEmpty() || appliedBatches > 0;
    }

    /** The size of the requests whose answers have not been written. */
    long unansweredBytes() {
        return unansweredBytes;
    }

    private void advance() {
        while (!isCompiling && !sealed.isEmpty() && appliedBatches < MAX_APPLIED_BATCHES) {
            if (sealed.element().filters.isEmpty()) {
                applyNext();
            } else {
                isCompiling = true;
                compiler.compile(sealed.element().filters, () -> executor.execute(this::onCompiled));
            }
        }
    }

    private void onCompiled() {
        isCompiling = false;
        applyNext();
        advance();
    }

    private void applyNext() {
        RequestBatch batch = sealed.remove();
        apply.accept(batch);
        batch.requests.clear();
        batch.filters.clear();
        appliedBatches++;
        queue.markReady(batch.changes);
    }

    /** On the pipeline's or the store's thread. */
    private void onDone(RequestBatch batch) {
        subscriber.send(batch.answers);
        batch.afterAnswers.forEach(Runnable::run);
        inbound.charge(-batch.bytes);
        executor.execute(() -> {
            appliedBatches--;
            advance();
            onProgress.run();
        });
    }
}

package io.sluice.broker.internal.session;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.delivery.SharedBytes;
import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.routing.Producer;
import io.sluice.broker.internal.routing.PublishBatch;
import io.sluice.broker.internal.routing.PublishQueue;
import io.sluice.broker.internal.routing.Router;
import io.sluice.broker.internal.runtime.SerialExecutor;
import io.sluice.client.SluiceException;
import io.sluice.core.internal.read.EventBatch;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** Gathers a connection's events into batches, and tells it what became of them. It belongs to the connection's thread. */
final class PublishBatcher {
    /** Small publishes are joined up to this size while they wait, so that a turn is worth its hand-over. */
    private static final int JOINED_BYTES = 32 << 10;

    /** What waits for the outcome of one publish: its part, its callbacks and its place among the responses. */
    private static final int PART_BYTES = 128;

    /** One publish within a batch. It covers the events after the part before it, up to and without {@code end}. */
    private record Part(int end, Consumer<List<PublishBatch.Refusal>> whenRouted) {}

    private final Router router;
    private final PublishQueue queue;
    private final SerialExecutor executor;
    private final Runnable onProgress;
    private final IntConsumer onPublished;
    private @Nullable Producer producer;
    private @Nullable PublishBatch open;
    private List<Part> openParts = new ArrayList<>(0);
    private int queuedBatches;
    private long queuedBytes;

    PublishBatcher(
            Router router, PublishQueue queue, SerialExecutor executor, Runnable onProgress, IntConsumer onPublished) {
        this.onPublished = onPublished;
        this.router = router;
        this.queue = queue;
        this.executor = executor;
        this.onProgress = onProgress;
    }

    /** Later events are that producer's. */
    void identify(Producer known) {
        producer = known;
    }

    /** Returns the batch that has the message as its last event. */
    PublishBatch add(InboundMessage message, CompletionCallback outcome) {
        PublishBatch batch = hasRoom(message.size()) ? requireNonNull(open) : begin(new EventBatch(), false);
        batch.add(message);
        endPart(batch, refusals -> outcome.accept(firstCause(refusals)));
        return batch;
    }

    /** Takes the events over. If one must be refused, all are. {@code setUp} may add to what their commit does. */
    void addAtomic(EventBatch events, Consumer<PublishBatch> setUp, CompletionCallback outcome) {
        PublishBatch batch = begin(events, true);
        setUp.accept(batch);
        batch.charge(events.data().length + (long) PublishBatch.EVENT_OVERHEAD_BYTES * events.size());
        endPart(batch, refusals -> outcome.accept(firstCause(refusals)));
        seal();
    }

    /** Takes the frame over. If decoding throws, none of its events is published. */
    void addFrame(byte[] frame, FrameEvents decoder, Consumer<List<PublishBatch.Refusal>> whenRouted) {
        boolean joins = hasRoom(frame.length);
        PublishBatch batch = joins
                ? requireNonNull(open)
                : begin(new EventBatch(frame, frame.length, 1 + frame.length / 128), false);
        EventBatch events = batch.events();
        int before = events.size();
        try {
            decoder.addTo(batch, joins ? events.append(frame, 0, frame.length) : 0);
        } catch (RuntimeException e) {
            events.truncate(before);
            throw e;
        }
        batch.charge(frame.length + (long) PublishBatch.EVENT_OVERHEAD_BYTES * (events.size() - before));
        endPart(batch, whenRouted);
    }

    /** Queues the open batch, unless it would only wait behind others. It can then take more events meanwhile. */
    void flush() {
        if (open != null && (queuedBatches == 0 || !hasRoom(1) || queue.size() == 0)) {
            seal();
        }
    }

    /** Queues the open batch. */
    void seal() {
        PublishBatch batch = open;
        if (batch != null) {
            List<Part> parts = openParts;
            open = null;
            openParts = new ArrayList<>();
            queuedBatches++;
            onPublished.accept(batch.events().size());
            long bytes = batch.chargedBytes();
            queuedBytes += bytes;
            // The task must not hold the batch, which is no longer charged while the task waits for a busy thread.
            queue.add(batch, refusals -> executor.execute(() -> onRouted(bytes, parts, refusals)));
        }
    }

    /** The memory of the events that have been taken and not yet routed. Other threads get a figure that is a moment old. */
    long waitingBytes() {
        PublishBatch filling = open;
        return queuedBytes + (filling == null ? 0 : filling.chargedBytes());
    }

    private boolean hasRoom(long bytes) {
        return open != null && open.events().usedBytes() + bytes <= JOINED_BYTES;
    }

    private PublishBatch begin(EventBatch events, boolean isAtomic) {
        seal();
        // An atomic batch has no sequence numbers and is never sent again, so it must not be taken for a duplicate.
        open = isAtomic
                ? router.newBatch(events, PublishBatch.Kind.ATOMIC, null)
                : router.newBatch(events, PublishBatch.Kind.PLAIN, producer);
        return open;
    }

    private void endPart(PublishBatch batch, Consumer<List<PublishBatch.Refusal>> whenRouted) {
        EventBatch events = batch.events();
        int start =
                openParts.isEmpty() ? 0 : openParts.get(openParts.size() - 1).end();
        if (!openParts.isEmpty()) {
            router.onJoined(batch, start);
        }
        int headers = events.firstHeader(events.size()) - events.firstHeader(start);
        batch.charge(PART_BYTES + (long) SharedBytes.BYTES_PER_HEADER * headers);
        openParts.add(new Part(events.size(), whenRouted));
    }

    private void onRouted(long bytes, List<Part> parts, List<PublishBatch.Refusal> refusals) {
        queuedBatches--;
        queuedBytes -= bytes;
        int from = 0;
        for (Part part : parts) {
            int end = from;
            while (end < refusals.size() && refusals.get(end).event() < part.end()) {
                end++;
            }
            part.whenRouted().accept(end == from ? List.of() : refusals.subList(from, end));
            from = end;
        }
        onProgress.run();
    }

    private static @Nullable SluiceException firstCause(List<PublishBatch.Refusal> refusals) {
        return refusals.isEmpty() ? null : refusals.get(0).cause();
    }
}

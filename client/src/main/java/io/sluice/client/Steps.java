package io.sluice.client;

import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.FrameWriter;
import io.sluice.client.internal.Welcome;
import io.sluice.client.internal.Wire;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** Encodes a client's steps, and follows them to their answers. For any thread. */
final class Steps {
    /** A frame's length, and the room that a writer reserves for a number. */
    private static final int OVERHEAD_BYTES = 20;

    private final AtomicInteger lastId = new AtomicInteger();
    private final Map<Integer, CompletableFuture<Void>> unanswered = new ConcurrentHashMap<>();

    /** Throws {@link SluiceException} for results that a broker with those limits would refuse. */
    Outgoing.Step encode(int subscription, long offset, List<Message> results, Welcome limits) {
        if (results.size() > Wire.MAX_EVENTS_PER_FRAME) {
            throw tooLarge(results.size() + " results; the limit is " + Wire.MAX_EVENTS_PER_FRAME);
        }
        int id = lastId.incrementAndGet() & Integer.MAX_VALUE;
        long length =
                1L + FrameWriter.varintSize(id) + FrameWriter.varintSize(subscription) + FrameWriter.varintSize(offset);
        for (Message result : results) {
            length += result.checkedLength(limits.maxEventBytes());
        }
        if (length > limits.maxFrameBytes()) {
            throw tooLarge(length + " bytes; the broker's limit is " + limits.maxFrameBytes() + " (max-frame)");
        }
        FrameWriter frame = new FrameWriter((int) length + OVERHEAD_BYTES);
        frame.begin(Wire.STEP).varint(id).varint(subscription).varint(offset);
        results.forEach(result -> result.writeTo(frame));
        CompletableFuture<Void> answer = new CompletableFuture<>();
        unanswered.put(id, answer);
        CompletableFuture<?> unused = answer.whenComplete((done, failure) -> unanswered.remove(id));
        return new Outgoing.Step(id, frame.end(), answer);
    }

    /** Completes when every step so far has committed or failed. */
    CompletableFuture<?> allAnswered() {
        return CompletableFuture.allOf(unanswered.values().toArray(CompletableFuture<?>[]::new))
                .exceptionally(failure -> null);
    }

    private static SluiceException tooLarge(String what) {
        return new SluiceException(Code.TOO_LARGE, false, "the step has " + what);
    }
}

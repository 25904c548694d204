package io.sluice.broker.internal.bridge;

import io.sluice.broker.internal.runtime.Clock;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** The events of one partition that have been read, and not acknowledged. */
final class Lane {
    private static final Set<Code> WANT_OF_ROOM =
            Set.of(Code.BACKLOG_FULL, Code.STORAGE, Code.LIMIT_REACHED, Code.TOO_LARGE);
    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
    private static final long SLOW_NANOS = TimeUnit.SECONDS.toNanos(10);

    private record Write(List<BridgedEvent> events, long bytes, long startedAt, CompletableFuture<?> outcome) {
        Position end() {
            return events.get(events.size() - 1).position();
        }
    }

    private final String partition;
    private final Endpoint.Source source;
    private final Endpoint.Sink sink;
    private final Clock clock;
    private final ArrayDeque<BridgedEvent> waiting = new ArrayDeque<>();
    private final ArrayDeque<Write> writes = new ArrayDeque<>();

    /** Of the last event that the sink has taken. */
    private Position taken;

    /** Where the source resumes once all is written, which is past any events that were left out. Null once it has been told. */
    private @Nullable Position end;

    private long bytes;

    /** It is halved after a refusal, since a queue may have room for fewer. */
    private int mostEvents = Batch.MAX_EVENTS;

    private @Nullable String refusal;
    private long refusedAt;
    private boolean isPaused;

    Lane(String partition, Endpoint.Source source, Endpoint.Sink sink, Clock clock) {
        this.partition = partition;
        this.source = source;
        this.sink = sink;
        this.clock = clock;
        this.taken = sink.positions().getOrDefault(partition, Position.START);
    }

    long bytes() {
        return bytes;
    }

    /**
     * Whether the source should not be read until a write has ended. Pausing the partition instead would leave Kafka's client
     * waiting for the others, which may have nothing.
     */
    boolean holdsUpReading() {
        return isFull() && !isPaused;
    }

    boolean isIdle() {
        return end == null;
    }

    boolean isWriting() {
        return !writes.isEmpty();
    }

    /** Why its events wait, or null. */
    @Nullable
    String obstacle() {
        boolean isSlow = isWriting() && clock.nanoTime() - writes.element().startedAt > SLOW_NANOS;
        return refusal == null && isSlow ? "the target has not answered for 10 s" : refusal;
    }

    /** Returns how many of the events it left out, because they have been in the sink before. */
    int add(Batch batch) {
        int looped = 0;
        for (BridgedEvent event : batch.events()) {
            if (event.hasLeft(sink.id())) {
                looped++;
            } else {
                waiting.add(event);
                bytes += event.bytes();
            }
        }
        end = batch.end();
        return looped;
    }

    /** Acknowledges the writes that have ended, and returns whether there were any. Throws unless a failure is for want of room. */
    boolean finishWrites(LongConsumer onForwarded) {
        boolean hasFinished = false;
        while (isWriting() && writes.element().outcome.isDone()) {
            finishOldest(onForwarded);
            hasFinished = true;
        }
        if (end != null && !isWriting() && waiting.isEmpty()) {
            source.acknowledge(partition, end);
            end = null;
        }
        return hasFinished;
    }

    /** {@code onEnded} runs on any thread, once for each write. */
    void startWrites(Runnable onEnded) {
        // While the sink is short of room, the writes behind the first would only fail too.
        int window = isShortOfRoom() ? 1 : sink.window();
        while (!waiting.isEmpty()
                && writes.size() < window
                && (refusal == null || clock.nanoTime() - refusedAt >= RETRY_NANOS)) {
            CompletableFuture<?> unused = startWrite().whenComplete((done, failure) -> onEnded.run());
        }
        boolean pauses = refusal != null || (isShortOfRoom() && isFull());
        if (pauses != isPaused) {
            isPaused = pauses;
            source.pause(partition, pauses);
        }
    }

    private boolean isShortOfRoom() {
        return mostEvents < Batch.MAX_EVENTS;
    }

    private boolean isFull() {
        return bytes >= (sink.window() + 1L) * Batch.BYTES;
    }

    private CompletableFuture<?> startWrite() {
        List<BridgedEvent> events = new ArrayList<>(Math.min(mostEvents, waiting.size()));
        long size = 0;
        while (!waiting.isEmpty() && events.size() < mostEvents && size < Batch.BYTES) {
            size += waiting.element().bytes();
            events.add(waiting.remove());
        }
        CompletableFuture<?> outcome;
        try {
            outcome = sink.write(partition, isWriting() ? writes.getLast().end() : taken, events);
        } catch (SluiceException e) {
            outcome = CompletableFuture.failedFuture(e);
        }
        writes.add(new Write(events, size, clock.nanoTime(), outcome));
        return outcome;
    }

    private void finishOldest(LongConsumer onForwarded) {
        Write write = writes.element();
        try {
            Waits.await(write.outcome);
        } catch (SluiceException e) {
            if (!WANT_OF_ROOM.contains(e.code())) {
                throw e;
            }
            takeBackWrites();
            mostEvents = Math.max(1, write.events.size() / 2);
            // Only a single event's refusal shows that there is no room at all.
            refusal = write.events.size() == 1 ? String.valueOf(e.getMessage()) : null;
            refusedAt = clock.nanoTime();
            return;
        }
        writes.remove();
        taken = write.end();
        bytes -= write.bytes;
        refusal = null;
        mostEvents = Math.min(Batch.MAX_EVENTS, 2 * mostEvents);
        source.acknowledge(partition, taken);
        onForwarded.accept(write.events.size());
    }

    /** The sink refuses the writes behind one that has failed, so none of them need be waited for. */
    private void takeBackWrites() {
        while (isWriting()) {
            List<BridgedEvent> events = writes.removeLast().events;
            for (int i = events.size() - 1; i >= 0; i--) {
                waiting.addFirst(events.get(i));
            }
        }
    }
}

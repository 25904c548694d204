package io.sluice.broker.internal.bridge;

import io.sluice.broker.internal.runtime.Clock;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Moves events from an open source to an open sink, in each partition's order. One that the sink has no room for waits alone. */
final class Pump {
    private static final Set<Code> WANT_OF_ROOM =
            Set.of(Code.BACKLOG_FULL, Code.STORAGE, Code.LIMIT_REACHED, Code.TOO_LARGE);
    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
    private static final long SLOW_NANOS = TimeUnit.SECONDS.toNanos(10);

    /** Beyond this, nothing more is read. */
    private static final long MAX_HELD_BYTES = 16L * Batch.BYTES;

    /** What has been read of one partition, and not acknowledged. */
    private static final class Lane {
        final String partition;
        final ArrayDeque<BridgedEvent> waiting = new ArrayDeque<>();
        List<BridgedEvent> written = List.of();

        @Nullable
        CompletableFuture<?> write;

        Position end = Position.START;
        long bytes;

        /** It is halved after a refusal, since a queue may have room for fewer. */
        int mostEvents = Batch.MAX_EVENTS;

        /** When its write began, or was refused. */
        long changedAt;

        @Nullable
        String refusal;

        boolean isPaused;

        Lane(String partition) {
            this.partition = partition;
        }
    }

    private final Endpoint.Source source;
    private final Endpoint.Sink sink;
    private final LongConsumer onForwarded;
    private final LongConsumer onLooped;
    private final Runnable onWritten;
    private final Clock clock;
    private final Map<String, Lane> lanes = new LinkedHashMap<>();

    /** {@code onWritten} runs on any thread when a write has ended. */
    Pump(
            Endpoint.Source source,
            Endpoint.Sink sink,
            LongConsumer onForwarded,
            LongConsumer onLooped,
            Runnable onWritten,
            Clock clock) {
        this.source = source;
        this.sink = sink;
        this.onForwarded = onForwarded;
        this.onLooped = onLooped;
        this.onWritten = onWritten;
        this.clock = clock;
    }

    /** Whether all that has been read is acknowledged. */
    boolean isIdle() {
        return lanes.isEmpty();
    }

    boolean isWriting() {
        return lanes.values().stream().anyMatch(lane -> lane.write != null);
    }

    /** Why events wait, or null. */
    @Nullable
    String obstacle() {
        for (Lane lane : lanes.values()) {
            if (lane.refusal != null) {
                return lane.refusal;
            }
            if (lane.write != null && clock.nanoTime() - lane.changedAt > SLOW_NANOS) {
                return "the target has not answered for 10 s";
            }
        }
        return null;
    }

    /** Returns whether the source gave anything. */
    boolean read() {
        if (lanes.values().stream().mapToLong(lane -> lane.bytes).sum() >= MAX_HELD_BYTES) {
            return false;
        }
        List<Batch> batches = source.poll(isIdle());
        for (Batch batch : batches) {
            Lane lane = lanes.computeIfAbsent(batch.partition(), Lane::new);
            List<BridgedEvent> fresh = batch.events().stream()
                    .filter(event -> !event.hasLeft(sink.id()))
                    .toList();
            onLooped.accept((long) batch.events().size() - fresh.size());
            lane.waiting.addAll(fresh);
            lane.bytes += bytesOf(fresh);
            lane.end = batch.end();
        }
        return !batches.isEmpty();
    }

    /** Acknowledges the writes that have ended, and unless it is to stop, starts the next ones. Returns whether any had ended. */
    boolean write(boolean isStopping) {
        boolean hasMoved = false;
        for (Iterator<Lane> all = lanes.values().iterator(); all.hasNext(); ) {
            Lane lane = all.next();
            if (lane.write != null && lane.write.isDone()) {
                finish(lane, lane.write);
                hasMoved = true;
            }
            if (lane.write == null && lane.waiting.isEmpty()) {
                source.acknowledge(lane.partition, lane.end);
                all.remove();
            } else if (lane.write == null
                    && !isStopping
                    && (lane.refusal == null || clock.nanoTime() - lane.changedAt >= RETRY_NANOS)) {
                begin(lane);
            }
            boolean isFull = lane.refusal != null || lane.bytes >= 2L * Batch.BYTES;
            if (isFull != lane.isPaused) {
                lane.isPaused = isFull;
                source.pause(lane.partition, isFull);
            }
        }
        return hasMoved;
    }

    private void begin(Lane lane) {
        lane.written = new ArrayList<>();
        for (long bytes = 0;
                !lane.waiting.isEmpty() && lane.written.size() < lane.mostEvents && bytes < Batch.BYTES; ) {
            bytes += lane.waiting.element().bytes();
            lane.written.add(lane.waiting.remove());
        }
        lane.changedAt = clock.nanoTime();
        try {
            lane.write = sink.write(lane.partition, lane.written);
        } catch (SluiceException e) {
            lane.write = CompletableFuture.failedFuture(e);
        }
        CompletableFuture<?> unused = lane.write.whenComplete((done, failure) -> onWritten.run());
    }

    private void finish(Lane lane, CompletableFuture<?> write) {
        List<BridgedEvent> events = lane.written;
        lane.write = null;
        try {
            Waits.await(write);
            lane.refusal = null;
            lane.bytes -= bytesOf(events);
            lane.mostEvents = Math.min(Batch.MAX_EVENTS, 2 * lane.mostEvents);
            source.acknowledge(lane.partition, events.get(events.size() - 1).position());
            onForwarded.accept(events.size());
        } catch (SluiceException e) {
            if (!WANT_OF_ROOM.contains(e.code())) {
                throw e;
            }
            for (int i = events.size() - 1; i >= 0; i--) {
                lane.waiting.addFirst(events.get(i));
            }
            lane.mostEvents = Math.max(1, events.size() / 2);
            // Only a single event's refusal shows that there is no room at all.
            lane.refusal = events.size() == 1 ? String.valueOf(e.getMessage()) : null;
            lane.changedAt = clock.nanoTime();
        }
    }

    private static long bytesOf(List<BridgedEvent> events) {
        long bytes = 0;
        for (BridgedEvent event : events) {
            bytes += event.bytes();
        }
        return bytes;
    }
}

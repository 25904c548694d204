package io.sluice.broker.internal.bridge;

import io.sluice.broker.internal.runtime.Clock;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Moves events from an open source to an open sink, in each partition's order. One that the sink has no room for waits alone. */
final class Pump {

    /** Beyond this, nothing more is read. */
    private static final long MAX_HELD_BYTES = 16L * Batch.BYTES;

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
        return lanes.values().stream().allMatch(Lane::isIdle);
    }

    boolean isWriting() {
        return lanes.values().stream().anyMatch(Lane::isWriting);
    }

    /** Why events wait, or null. */
    @Nullable
    String obstacle() {
        return lanes.values().stream()
                .map(Lane::obstacle)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }

    /** Returns whether the source gave anything. */
    boolean read() {
        if (lanes.values().stream().mapToLong(Lane::bytes).sum() >= MAX_HELD_BYTES
                || lanes.values().stream().anyMatch(Lane::holdsUpReading)) {
            return false;
        }
        List<Batch> batches = source.poll(isIdle());
        for (Batch batch : batches) {
            Lane lane = lanes.computeIfAbsent(batch.partition(), name -> new Lane(name, source, sink, clock));
            onLooped.accept(lane.add(batch));
        }
        return !batches.isEmpty();
    }

    /** Acknowledges the writes that have ended, and unless it is to stop, starts the next ones. Returns whether any had ended. */
    boolean write(boolean isStopping) {
        boolean hasMoved = false;
        for (Lane lane : lanes.values()) {
            hasMoved |= lane.finishWrites(onForwarded);
            if (!isStopping) {
                lane.startWrites(onWritten);
            }
        }
        return hasMoved;
    }
}

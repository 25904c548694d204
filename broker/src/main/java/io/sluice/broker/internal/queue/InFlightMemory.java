package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.limits.Limits;

/** Bounds the memory of all {@link InFlight} records. As it fills, consumers get fewer events at a time, but never none. */
final class InFlightMemory {
    private static final int REDUCED_PREFETCH = 64;
    private static final int MAX_WAITING = 4096;

    /** An offset in a {@link Subqueue}, with the room that its array has to spare. */
    private static final int OFFSET_BYTES = 12;

    private final long limit;
    private final long offsetLimit;
    private long records;
    private long offsets;

    InFlightMemory(Limits limits) {
        this.limit = limits.inFlightMemoryBytes() / InFlight.BYTES;
        this.offsetLimit = limits.inFlightMemoryBytes() / OFFSET_BYTES;
    }

    /** Negative to give back. */
    void add(int count) {
        records += count;
    }

    /** For the offsets in subqueues, which have a limit of their own. Negative to give back. */
    void addOffsets(long count) {
        offsets += count;
    }

    /** Delayed offsets leave half of that limit to the ready ones. */
    boolean hasRoomForDelayed() {
        return offsets < offsetLimit / 2;
    }

    boolean hasRoomForOffsets() {
        return offsets < offsetLimit;
    }

    long usedBytes() {
        return records * InFlight.BYTES + offsets * OFFSET_BYTES;
    }

    int maxPrefetch() {
        return records < limit / 2 ? Integer.MAX_VALUE : records < limit ? REDUCED_PREFETCH : 1;
    }

    /** How many events of one queue may wait in memory, with no consumer. */
    int maxWaiting() {
        return records < limit / 4 ? MAX_WAITING : Math.min(maxPrefetch(), REDUCED_PREFETCH);
    }
}

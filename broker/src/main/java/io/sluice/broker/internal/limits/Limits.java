package io.sluice.broker.internal.limits;

import java.time.Duration;

/**
 * The limits on connections and memory. {@code Broker.Builder} explains those that can be set.
 *
 * @param heapBytes what the fixed shares of memory are taken from
 */
public record Limits(
        int maxFrameBytes,
        long subscriberBufferBytes,
        long totalBufferBytes,
        Duration drainTimeout,
        Duration maxHoldPerMinute,
        int maxConnections,
        long maxSubscriptions,
        long subscriptionMemoryBytes,
        int maxFilterBytes,
        long maxUnindexedCost,
        long heapBytes) {
    public static final Duration HANDSHAKE_TIMEOUT = Duration.ofSeconds(10);

    /** For the expressions of one event or row, in a rule or in a subscription's columns. That is about 30 ms. */
    public static final long MAX_ROW_STEPS = 2_000_000;

    /** A PUBLISH frame's type and sequence number, rounded up. */
    private static final int FRAME_OVERHEAD_BYTES = 16;

    public int maxEventBytes() {
        return maxFrameBytes - FRAME_OVERHEAD_BYTES;
    }

    /** For the values that filters read from events: once in the pipeline, and once more for background evaluation. */
    public long matchingMemoryBytes() {
        return Math.max(heapBytes / 16, Math.min(16 << 20, heapBytes / 8));
    }

    /** For the matches of all-or-nothing publishes, which are held until the last event has been matched. */
    public long transactionMemoryBytes() {
        return heapBytes / 16;
    }

    /** For the records of stored events that are in flight to consumers. */
    public long inFlightMemoryBytes() {
        return heapBytes / 32;
    }

    /** For the fields that many filters share, and once more for their constants. */
    public long sharedFilterPartBytes() {
        return subscriptionMemoryBytes / 32;
    }

    /** For the rules that are loaded, with the part of their state that is cached. */
    public long ruleCacheBytes() {
        return heapBytes / 16;
    }

    /** For recently stored events, from which consumers that have caught up are served. */
    public long messageCacheBytes() {
        return Math.min(8 << 20, heapBytes / 64);
    }
}

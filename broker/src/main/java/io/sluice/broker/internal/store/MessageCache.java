package io.sluice.broker.internal.store;

import io.sluice.broker.internal.delivery.SharedBytes;
import io.sluice.core.internal.read.EventBatch;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Stored events in memory: the latest, for consumers that have caught up, and large ones, so that readers share them. */
public final class MessageCache {
    /** Events with consecutive offsets, as their numbers in one batch. */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    private record Run(long firstOffset, EventBatch events, int[] numbers, SharedBytes memory) {}

    private final long limit;
    private final TreeMap<Long, Run> byFirstOffset = new TreeMap<>();
    private final ArrayDeque<Run> oldestFirst = new ArrayDeque<>();
    private long bytes;

    public MessageCache(long limitBytes) {
        this.limit = limitBytes;
    }

    /** {@code numbers} are those of the batch's events that have the offsets from {@code firstOffset} on. */
    public void add(long firstOffset, EventBatch events, int[] numbers, SharedBytes memory) {
        // Large events that outboxes hold take no memory of the cache's own, so they stay.
        for (int left = Math.min(oldestFirst.size(), 64); left > 0 && bytes + memory.size() > limit; ) {
            Run oldest = oldestFirst.remove();
            if (oldest.numbers.length == 1 && oldest.memory.isInUse() && oldest.memory.size() > limit / 16) {
                oldestFirst.add(oldest);
                left--;
            } else {
                byFirstOffset.remove(oldest.firstOffset, oldest);
                bytes -= sizeOf(oldest);
                left = Math.min(left, oldestFirst.size());
            }
        }
        Run run = new Run(firstOffset, events, numbers, memory);
        byFirstOffset.put(firstOffset, run);
        oldestFirst.add(run);
        bytes += sizeOf(run);
    }

    @Nullable
    StoredMessage find(long offset) {
        Map.Entry<Long, Run> nearest = byFirstOffset.floorEntry(offset);
        if (nearest == null || offset - nearest.getKey() >= nearest.getValue().numbers.length) {
            return null;
        }
        Run run = nearest.getValue();
        return new StoredMessage(run.events, run.numbers[(int) (offset - run.firstOffset)], run.memory);
    }

    /** With the objects that hold it, which outweigh a run of one small event. */
    private static long sizeOf(Run run) {
        return run.memory.size() + 256;
    }
}

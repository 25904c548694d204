package io.sluice.broker.internal.store;

import io.sluice.broker.internal.runtime.Clock;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Keeps the store within its limits on disk, and has it compacted when that would give room back. */
public final class DiskQuota {
    private static final long MEASURE_NANOS = TimeUnit.MILLISECONDS.toNanos(200);
    private static final long URGENT_COMPACTION_NANOS = TimeUnit.MILLISECONDS.toNanos(500);
    private static final long USUAL_COMPACTION_NANOS = TimeUnit.SECONDS.toNanos(30);
    private static final long WORTH_COMPACTING_BYTES = 16 << 20;
    private static final long ROOM_TO_REOPEN_BYTES = 1 << 20;

    private final KeyValueStore store;
    private final StoreSettings settings;
    private final Clock clock;
    private long measuredAt;
    private long compactedAt;
    private long used;
    private long free;

    /** What has been deleted since the last compaction began. */
    private long garbage;

    /** An earlier run may have left any amount of garbage. */
    private boolean hasCompacted;

    public DiskQuota(KeyValueStore store, StoreSettings settings, Clock clock) {
        this.store = store;
        this.settings = settings;
        this.clock = clock;
        this.compactedAt = clock.nanoTime();
        this.measuredAt = compactedAt - MEASURE_NANOS;
    }

    long usedBytes() {
        measureIfDue();
        return used;
    }

    /** Why nothing may be added, or null. */
    @Nullable
    String shortage() {
        measureIfDue();
        if (used >= settings.maxDataBytes()) {
            return "it has reached its limit of " + settings.maxDataBytes() + " bytes (max-data)";
        }
        return free < settings.minFreeBytes()
                ? "the disk is full, with less than " + settings.minFreeBytes() + " bytes free (min-free)"
                : null;
    }

    boolean hasRoomToReopen() {
        measureIfDue();
        return free >= ROOM_TO_REOPEN_BYTES;
    }

    /** Counts a write until the next measurement sees it. */
    void added(long bytes) {
        used += bytes;
        free -= bytes;
    }

    void deleted(long bytes) {
        garbage += bytes;
    }

    void compactIfWorthIt() {
        long since = clock.nanoTime() - compactedAt;
        boolean isWorthIt;
        if (since < URGENT_COMPACTION_NANOS) {
            isWorthIt = false;
        } else if (shortage() != null) {
            isWorthIt = !hasCompacted || garbage > used / 16 || (garbage > 0 && since > USUAL_COMPACTION_NANOS);
        } else {
            isWorthIt = garbage > Math.max(WORTH_COMPACTING_BYTES, used / 2) && since > USUAL_COMPACTION_NANOS;
        }
        if (isWorthIt && store.startCompaction()) {
            garbage = 0;
            hasCompacted = true;
            compactedAt = clock.nanoTime();
        }
    }

    private void measureIfDue() {
        long now = clock.nanoTime();
        if (now - measuredAt >= MEASURE_NANOS) {
            KeyValueStore.Usage usage = store.usage();
            measuredAt = now;
            used = usage.usedBytes();
            free = usage.freeBytes();
        }
    }
}

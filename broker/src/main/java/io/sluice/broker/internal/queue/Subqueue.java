package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.event.AmqpParts;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.store.MessageReference;
import java.util.Comparator;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * The offsets of the events in a queue that one selector takes, by priority and then by age. It is only in memory. An offset
 * stays when another consumer takes its event, and is passed over when its turn comes.
 */
final class Subqueue {
    /** It may have this many ready offsets however short memory is. */
    private static final int GUARANTEED_OFFSETS = 256;

    private static final int PRIORITY_SHIFT = 58;

    /** What a delayed offset counts for, in offsets. */
    private static final int DELAYED_WEIGHT = 4;

    private static final long MIN_RESCAN_MILLIS = 1000;

    private record Delayed(long dueMillis, long key) {}

    /** Null for the consumers that have none. */
    final @Nullable DurableQueue selector;

    /** Unless it is live: the events from this offset on have yet to be looked at. */
    long cursor;

    /** Whether it has seen the whole backlog, and so is given new events as they are stored. */
    boolean isLive;

    /** Whether a page of the backlog is being matched for it, which may have events that go before those it has. */
    boolean awaitsPage;

    /** Its cursor when that page was read. */
    long pageFrom;

    private final InFlightMemory memory;
    private final Clock clock;
    private LongHeap ready = new LongHeap();
    private PriorityQueue<Delayed> delayed = newDelayed();

    // The delayed events that it had no room to remember: the first of them, and when to look for them again.
    private long forgottenFrom = Long.MAX_VALUE;
    private long rescanAtMillis = Long.MAX_VALUE;

    Subqueue(@Nullable DurableQueue selector, InFlightMemory memory, Clock clock) {
        this.clock = clock;
        this.selector = selector;
        this.memory = memory;
    }

    boolean hasRoom() {
        return memory.hasRoomForOffsets() || ready.size() < GUARANTEED_OFFSETS;
    }

    boolean hasReady() {
        return ready.size() > 0;
    }

    boolean hasDelayed() {
        return !delayed.isEmpty() || rescanAtMillis != Long.MAX_VALUE;
    }

    /** Its event is ready from that time on, which may have passed. */
    void add(MessageReference reference, long dueMillis) {
        long key = (long) (AmqpParts.MAX_PRIORITY - reference.priority()) << PRIORITY_SHIFT | reference.offset();
        long now = dueMillis == 0 ? 0 : clock.currentTimeMillis();
        if (dueMillis <= now) {
            ready.add(key);
            memory.addOffsets(1);
        } else if (!memory.hasRoomForDelayed()) {
            forgottenFrom = Math.min(forgottenFrom, reference.offset());
            rescanAtMillis = Math.min(rescanAtMillis, Math.max(dueMillis, now + MIN_RESCAN_MILLIS));
        } else {
            delayed.add(new Delayed(dueMillis, key));
            memory.addOffsets(DELAYED_WEIGHT);
        }
    }

    void releaseDue() {
        if (!hasDelayed()) {
            return;
        }
        long nowMillis = clock.currentTimeMillis();
        while (!delayed.isEmpty() && delayed.element().dueMillis <= nowMillis) {
            ready.add(delayed.remove().key);
            memory.addOffsets(1 - DELAYED_WEIGHT);
        }
        if (rescanAtMillis <= nowMillis && isLive && !hasReady() && !awaitsPage) {
            fallBehind(forgottenFrom);
            forgottenFrom = Long.MAX_VALUE;
            rescanAtMillis = Long.MAX_VALUE;
        }
    }

    /** Only if it {@link #hasReady}. */
    long removeNext() {
        memory.addOffsets(-1);
        return ready.remove() & ((1L << PRIORITY_SHIFT) - 1);
    }

    /** It takes no more new events, and will look for them in the backlog from there. */
    void fallBehind(long offset) {
        cursor = isLive ? offset : Math.min(cursor, offset);
        isLive = false;
    }

    /** Gives its memory back. It would start again from the oldest event. */
    void clear() {
        memory.addOffsets(-weight());
        ready = new LongHeap();
        delayed = newDelayed();
        fallBehind(0);
    }

    private long weight() {
        return ready.size() + (long) DELAYED_WEIGHT * delayed.size();
    }

    private static PriorityQueue<Delayed> newDelayed() {
        return new PriorityQueue<>(1, Comparator.comparingLong(Delayed::dueMillis));
    }
}

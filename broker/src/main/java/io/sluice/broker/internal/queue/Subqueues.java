package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.store.MessageReference;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.agrona.collections.LongHashSet;
import org.jspecify.annotations.Nullable;

/**
 * One queue's {@link Subqueue}s. A queue has them while its events do not simply go out in order: while it has selectors, or
 * events with a priority or a delay. They outlast their consumers, so that one that comes back need not search the backlog again.
 */
final class Subqueues {
    /** Offsets that are passed over cost a read each, so a turn has only so many. */
    private static final int MAX_PASSED_OVER = 64;

    /** How soon a subqueue looks again at an event whose back-off has not ended. */
    private static final long MIN_WAIT_MILLIS = 20;

    private final DurableQueue queue;
    private final InFlightMemory memory;
    private final BacklogScanner scanner;
    private final Clock clock;
    private final Map<@Nullable DurableQueue, Subqueue> bySelector = new HashMap<>();

    // The queue's own mark of what has been sent says nothing once events go out of order. These take its place.
    private final long sentBefore;
    private final LongHashSet returned = new LongHashSet();

    Subqueues(DurableQueue queue, InFlightMemory memory, BacklogScanner scanner, Clock clock) {
        this.queue = queue;
        this.memory = memory;
        this.scanner = scanner;
        this.clock = clock;
        this.sentBefore = queue.sentUpTo();
    }

    Subqueue of(QueueConsumer consumer) {
        return bySelector.computeIfAbsent(consumer.selector, selector -> new Subqueue(selector, memory, clock));
    }

    /** Is told of a reference that has just been committed. {@code selectors} are those that took it, or null if that is not known. */
    void onAppended(MessageReference reference, @Nullable List<DurableQueue> selectors) {
        if (selectors == null) {
            bySelector.values().forEach(subqueue -> subqueue.fallBehind(reference.offset()));
            return;
        }
        offer(bySelector.get(null), reference);
        selectors.forEach(selector -> offer(bySelector.get(selector), reference));
    }

    /** For an event that a consumer had, and that waits again. */
    void onReturned(InFlight record) {
        returned.add(record.offset());
        putBack(record);
    }

    /** For an event that has been taken, and not sent. */
    void putBack(InFlight record) {
        for (Subqueue taker : record.takers) {
            if (taker.equals(bySelector.get(taker.selector))) {
                taker.add(record.reference, 0);
            }
        }
        record.takers = List.of();
    }

    /** Whether the event may have been sent before. It is asked once each time that it is sent. */
    boolean wasSent(long offset) {
        return returned.remove(offset) || offset < sentBefore;
    }

    /** Whether the subqueue has an event to give now. With schedules it first waits for the scan, or an urgent one could be passed. */
    boolean canGive(Subqueue subqueue) {
        subqueue.releaseDue();
        return subqueue.hasReady()
                && !subqueue.awaitsPage
                && (subqueue.isLive || !queue.hasScheduled() || !subqueue.hasRoom());
    }

    /** Whether the subqueue is certain to have nothing to give now. */
    boolean isExhausted(Subqueue subqueue) {
        return !subqueue.hasReady() && !subqueue.awaitsPage && (subqueue.isLive || !subqueue.hasRoom());
    }

    /** The subqueue's next available event. Null if there is none, or if that takes another turn to find. */
    @Nullable
    InFlight take(Subqueue subqueue, InFlightTable table, Retries retries) {
        for (int passed = 0; passed < MAX_PASSED_OVER && subqueue.hasReady(); passed++) {
            InFlight record = table.fetch(subqueue.removeNext(), retries::onRead);
            if (record != null && record.state == InFlight.State.DELAYED) {
                long left = TimeUnit.NANOSECONDS.toMillis(record.dueAt - clock.nanoTime());
                subqueue.add(record.reference, clock.currentTimeMillis() + Math.max(MIN_WAIT_MILLIS, left));
            } else if (record != null) {
                record.addTaker(subqueue);
                if (record.state == InFlight.State.AVAILABLE) {
                    return record;
                }
            }
        }
        return null;
    }

    /** Takes one step through the backlog for these consumers, and returns whether it wants another at once. */
    boolean scan(Set<QueueConsumer> consumers, InFlightTable table, Runnable wake) {
        if (queue.count() == 0 && !returned.isEmpty()) {
            returned.clear();
        }
        Set<Subqueue> behind = new LinkedHashSet<>();
        for (QueueConsumer consumer : consumers) {
            Subqueue subqueue = of(consumer);
            if (!subqueue.isLive && subqueue.hasRoom()) {
                behind.add(subqueue);
            }
        }
        return scanner.step(behind, table, wake);
    }

    /** For a selector that has been deleted. */
    void remove(DurableQueue selector) {
        Subqueue subqueue = bySelector.remove(selector);
        if (subqueue != null) {
            discard(subqueue);
        }
    }

    void close() {
        bySelector.values().forEach(this::discard);
        bySelector.clear();
    }

    private void discard(Subqueue subqueue) {
        scanner.forget(subqueue);
        subqueue.clear();
    }

    private void offer(@Nullable Subqueue subqueue, MessageReference reference) {
        if (subqueue == null || !subqueue.isLive) {
            return;
        }
        if (subqueue.hasRoom()) {
            subqueue.add(reference, reference.deliverAtMillis());
        } else if (subqueue.selector == null ? queue.plainConsumers > 0 : subqueue.selector.selectorUsers > 0) {
            subqueue.fallBehind(reference.offset());
        } else {
            // Those with consumers need the memory more.
            discard(subqueue);
        }
    }
}

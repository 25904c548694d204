package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.store.MessageReference;
import io.sluice.broker.internal.store.QueueSettings;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** Drops the oldest events of queues that expire them, or that drop them when they are full. It spares those that a consumer has. */
public final class QueueTrimmer implements Chore {
    private static final int DROPPED_PER_STEP = 4096;

    /** A queue is looked at no more often than this for its events' age. Delivery checks the age exactly. */
    private static final long PAUSE_MILLIS = 1000;

    private record Check(long atMillis, DurableQueue queue) {}

    private final Dispatchers dispatchers;
    private final QueuePolicy policy;
    private final Clock clock;
    private final Set<DurableQueue> due = new LinkedHashSet<>();

    // When each queue that expires events must next be looked at.
    private final Map<DurableQueue, Check> checks = new HashMap<>();
    private final TreeSet<Check> checksInOrder = new TreeSet<>(Comparator.comparingLong(Check::atMillis)
            .thenComparingLong(check -> check.queue().id()));

    /** How many events have come to queues that drop their oldest, since the last step. Trimming must keep up with them. */
    private long arrived;

    public QueueTrimmer(QueueRegistry registry, Dispatchers dispatchers, QueuePolicy policy, Clock clock) {
        this.dispatchers = dispatchers;
        this.policy = policy;
        this.clock = clock;
        registry.onDefined(this::checkSoon);
    }

    /** Is told of each event that a queue takes. */
    void onGrowing(DurableQueue queue) {
        if (queue.definition().settings().dropsOldest()) {
            due.add(queue);
            arrived++;
        }
    }

    /** For when the queue's settings, or its oldest events, may have changed. */
    void checkSoon(DurableQueue queue) {
        Check pending = checks.isEmpty() ? null : checks.remove(queue);
        if (pending != null) {
            checksInOrder.remove(pending);
        }
        QueueSettings settings = queue.definition().settings();
        if (settings.dropsOldest() || settings.expireMillis() != 0) {
            due.add(queue);
        }
    }

    @Override
    public boolean step() {
        if (due.isEmpty() && checks.isEmpty()) {
            return false;
        }
        long now = clock.currentTimeMillis();
        while (!checksInOrder.isEmpty() && checksInOrder.first().atMillis() <= now) {
            checkSoon(checksInOrder.first().queue());
        }
        long budget = DROPPED_PER_STEP + arrived;
        arrived = 0;
        for (int queues = due.size(); queues > 0 && budget > 0; queues--) {
            DurableQueue queue = due.iterator().next();
            due.remove(queue);
            budget -= 1 + (queue.isDeleted() ? 0 : trim(queue, budget, now));
        }
        return !due.isEmpty();
    }

    /** Returns how many events it has dropped. */
    private long trim(DurableQueue queue, long most, long now) {
        QueueSettings settings = queue.definition().settings();
        long dropped = 0;
        while (dropped < most
                && isOverLimit(queue)
                && dispatchers.of(queue).dropOldestIf(oldest -> true, "queue_full") != null) {
            dropped++;
        }
        long nextExpiry = now + settings.expireMillis();
        for (; dropped < most && settings.expireMillis() != 0 && queue.count() > 0; dropped++) {
            MessageReference oldest =
                    dispatchers.of(queue).dropOldestIf(event -> queue.hasExpired(event, now), "expired");
            if (oldest == null || !queue.hasExpired(oldest, now)) {
                // With none waiting, a consumer has the rest, and may yet give them back.
                nextExpiry = oldest == null ? now : oldest.timeMillis() + settings.expireMillis();
                break;
            }
        }
        if (dropped == most) {
            due.add(queue);
        } else if (settings.expireMillis() != 0 && !checks.containsKey(queue)) {
            Check next = new Check(Math.max(nextExpiry, now + PAUSE_MILLIS), queue);
            checks.put(queue, next);
            checksInOrder.add(next);
        }
        return dropped;
    }

    /** The newest event stays, even if it is over the limit by itself. */
    private boolean isOverLimit(DurableQueue queue) {
        return queue.definition().settings().dropsOldest()
                && queue.count() > 1
                && queue.bytes() > policy.maxBacklogOf(queue.definition());
    }
}

package io.sluice.broker.internal.queue;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.store.Database;
import io.sluice.broker.internal.store.MessageReference;
import io.sluice.broker.internal.store.MessageStore;
import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.broker.internal.store.QueueSettings;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Keeps queues within their age and size by dropping their oldest events: histories, and queues that expire events or
 * drop them when full. It spares those that a consumer has. {@link ExpirySweeper} is for events with a time of their own.
 */
public final class QueueTrimmer implements Chore {
    private static final int DROPPED_PER_STEP = 4096;

    /** Reading this many bytes of a dropped event counts as one more drop, so that a step stays short. */
    private static final int BYTES_PER_DROP = 4096;

    private static final int UNSELECTED_PER_PAGE = 64;

    private static final long NO_LIMIT = Long.MAX_VALUE;

    /** A queue with consumers is looked at no more often than this for its events' age. Delivery checks the age exactly. */
    private static final long PAUSE_MILLIS = 1000;

    private record Bounds(long maxBytes, long maxAgeMillis) {}

    private record Check(long atMillis, DurableQueue queue) {}

    /** The old end of one queue, for one step. */
    private interface Head {
        /** The oldest event that may be dropped, or null. */
        @Nullable
        MessageReference peek();

        /** Returns how many bytes it had to read. */
        int drop(MessageReference oldest, boolean hasExpired);
    }

    private final Database database;
    private final MessageStore messages;
    private final Retention retention;
    private final Dispatchers dispatchers;
    private final DeadLetterCounts deadLetters;
    private final QueuePolicy policy;
    private final Clock clock;
    private final Set<DurableQueue> due = new LinkedHashSet<>();

    /** The users whose queues have grown since the last step, and may be over their limit. */
    private final Set<Payer> grown = new LinkedHashSet<>();

    /** Those that may stay over it with no new event, as after a consumer has given its events back. They are looked at after each pause. */
    private final Set<Payer> watched = new LinkedHashSet<>();

    private long watchedAtMillis;

    // When each queue must next be looked at for its events' age.
    private final Map<DurableQueue, Check> checks = new HashMap<>();
    private final TreeSet<Check> checksInOrder = new TreeSet<>(Comparator.comparingLong(Check::atMillis)
            .thenComparingLong(check -> check.queue().id()));

    /** How many events have come to its queues since the last step. Trimming must keep up with them. */
    private long arrived;

    public QueueTrimmer(
            Database database,
            MessageStore messages,
            QueueRegistry registry,
            Retention retention,
            Dispatchers dispatchers,
            DeadLetterCounts deadLetters,
            QueuePolicy policy,
            Clock clock) {
        this.database = database;
        this.messages = messages;
        this.retention = retention;
        this.dispatchers = dispatchers;
        this.deadLetters = deadLetters;
        this.policy = policy;
        this.clock = clock;
        registry.onDefined(this::checkSoon);
    }

    /** Is told of each event that a queue takes at its new end. */
    void onGrowing(DurableQueue queue) {
        Payer payer = queue.payer();
        if (payer != null && payer.dropsOldest()) {
            payer.onGrowing();
            grown.add(payer);
        }
        if (isBounded(queue)) {
            due.add(queue);
            arrived++;
        }
    }

    /** For when the queue's settings, or its oldest events, may have changed. */
    void checkSoon(DurableQueue queue) {
        Payer payer = queue.payer();
        if (payer != null && payer.dropsOldest()) {
            watched.add(payer);
        }
        Check pending = checks.isEmpty() ? null : checks.remove(queue);
        if (pending != null) {
            checksInOrder.remove(pending);
        }
        if (isBounded(queue)) {
            due.add(queue);
        }
    }

    @Override
    public boolean step() {
        if (!grown.isEmpty() || !watched.isEmpty()) {
            rebalanceUsers();
        }
        if (due.isEmpty() && checks.isEmpty()) {
            return false;
        }
        long now = clock.currentTimeMillis();
        while (!checksInOrder.isEmpty() && checksInOrder.first().atMillis() <= now) {
            checkSoon(checksInOrder.first().queue());
        }
        long budget = DROPPED_PER_STEP + arrived;
        arrived = 0;
        boolean mayDeliver = false;
        for (int queues = due.size(); queues > 0 && budget > 0; queues--) {
            DurableQueue queue = due.iterator().next();
            due.remove(queue);
            long dropped = trim(queue, budget, now);
            budget -= 1 + dropped;
            // A dropped event may have been holding back those behind it.
            mayDeliver |= dropped > 0 && queue.hasConsumers();
        }
        return mayDeliver || !due.isEmpty();
    }

    private void rebalanceUsers() {
        if (Math.abs(clock.currentTimeMillis() - watchedAtMillis) >= PAUSE_MILLIS) {
            watchedAtMillis = clock.currentTimeMillis();
            watched.forEach(Payer::expireShare);
            grown.addAll(watched);
            watched.clear();
        }
        for (Payer payer : grown) {
            if (payer.room() < 0 && payer.dropsOldest()) {
                watched.add(payer);
                payer.rebalance(queue -> {
                    if (isBounded(queue)) {
                        due.add(queue);
                    }
                });
            }
        }
        grown.clear();
    }

    /** Returns how much of the budget it has used, in drops. */
    private long trim(DurableQueue queue, long most, long now) {
        if (hasTooManyUnselected(queue)) {
            long looked = dropUnselected(queue, requireNonNull(queue.selectors), most);
            if (looked > 0) {
                due.add(queue);
                return looked;
            }
        }
        Bounds bounds = boundsOf(queue);
        boolean isAgeDue = bounds.maxAgeMillis() != NO_LIMIT && !checks.containsKey(queue);
        if (queue.count() == 0 || !(isAgeDue || isTooLarge(queue, bounds))) {
            return 0;
        }
        Head head = queue.kind().isConsumed() ? new ConsumedHead(dispatchers.of(queue)) : new HistoryHead(queue);
        long dropped = 0;
        MessageReference oldest = head.peek();
        for (; oldest != null && dropped < most; oldest = head.peek(), dropped++) {
            boolean hasExpired = now - oldest.timeMillis() >= bounds.maxAgeMillis();
            if (!hasExpired && !isTooLarge(queue, bounds)) {
                break;
            }
            dropped += head.drop(oldest, hasExpired) / BYTES_PER_DROP;
        }
        if (dropped >= most || (oldest == null && queue.hasJournalledBelow(Long.MAX_VALUE))) {
            due.add(queue);
        } else if (isAgeDue) {
            Check next = new Check(nextCheck(queue, oldest, bounds, now), queue);
            checks.put(queue, next);
            checksInOrder.add(next);
        }
        return dropped;
    }

    private boolean hasTooManyUnselected(DurableQueue queue) {
        return queue.keepsUnselected()
                && queue.unselectedBytes() > 0
                && (queue.bytes() > policy.maxBacklogOf(queue.definition())
                        || queue.unselectedBytes() > queue.userRoom()
                        || database.refusalToAdd() != null);
    }

    /** Drops the oldest of the events that no selector has taken. Returns how many events it has looked at. */
    private long dropUnselected(DurableQueue queue, QueueSelectors selectors, long most) {
        long floor = selectors.unselectedFloor;
        database.transaction().onFailure(() -> selectors.unselectedFloor = floor);
        QueueDispatcher dispatcher = dispatchers.of(queue);
        long looked = 0;
        for (ArrayDeque<MessageReference> page = new ArrayDeque<>();
                looked < most && hasTooManyUnselected(queue);
                looked++) {
            if (page.isEmpty()
                    && !page.addAll(messages.references(queue, selectors.unselectedFloor, UNSELECTED_PER_PAGE))) {
                break;
            }
            MessageReference reference = page.remove();
            if (reference.isUnselected()) {
                dispatcher.drop(reference.offset(), "unselected");
            }
            selectors.unselectedFloor = reference.offset() + 1;
        }
        dispatcher.wake();
        return looked;
    }

    private static long nextCheck(DurableQueue queue, @Nullable MessageReference oldest, Bounds bounds, long now) {
        // Consumers may have older events, and may yet give them back.
        long expiry = oldest == null || queue.hasConsumers() ? now : oldest.timeMillis() + bounds.maxAgeMillis();
        return queue.kind().isConsumed() ? Math.max(expiry, now + PAUSE_MILLIS) : expiry;
    }

    private static boolean isBounded(DurableQueue queue) {
        QueueDefinition definition = queue.definition();
        return queue.kind() == QueueDefinition.Kind.HISTORY
                || queue.selectors != null
                || definition.settings().expireMillis() != 0
                || (queue.kind().isConsumed() && definition.rule() == null && queue.dropsOldest());
    }

    private Bounds boundsOf(DurableQueue queue) {
        QueuePolicy.History history = retention.boundsOf(queue);
        QueueSettings settings = queue.definition().settings();
        return history != null
                ? new Bounds(history.maxBytes(), history.maxAge().toMillis())
                : new Bounds(
                        queue.dropsOldest() ? policy.maxBacklogOf(queue.definition()) : NO_LIMIT,
                        settings.expireMillis() != 0 ? settings.expireMillis() : NO_LIMIT);
    }

    /** Consumers get the newest event, even if it is over the limit by itself. */
    private static boolean isTooLarge(DurableQueue queue, Bounds bounds) {
        return (queue.bytes() > bounds.maxBytes() || queue.isOverUserShare())
                && (queue.count() > 1 || !queue.kind().isConsumed());
    }

    private record ConsumedHead(QueueDispatcher dispatcher) implements Head {
        @Override
        public @Nullable MessageReference peek() {
            return dispatcher.oldestWaiting();
        }

        @Override
        public int drop(MessageReference oldest, boolean hasExpired) {
            dispatcher.drop(oldest.offset(), hasExpired ? "expired" : "queue_full");
            return 0;
        }
    }

    private final class HistoryHead implements Head {
        private final DurableQueue history;
        private final ArrayDeque<MessageReference> page = new ArrayDeque<>();

        /** Pages start small, because most steps find little to trim. */
        private int pageSize = 8;

        private boolean hasDropped;

        HistoryHead(DurableQueue history) {
            this.history = history;
        }

        @Override
        public @Nullable MessageReference peek() {
            if (page.isEmpty()) {
                pageSize = Math.min(2 * pageSize, DROPPED_PER_STEP);
                page.addAll(messages.references(history, history.watermark(), pageSize));
            }
            return page.peek();
        }

        @Override
        public int drop(MessageReference oldest, boolean hasExpired) {
            if (!hasDropped) {
                hasDropped = true;
                database.transaction().onFailure(() -> checkSoon(history));
            }
            int readBytes = deadLetters.onReleasing(history, oldest);
            messages.release(history, page.remove());
            history.raiseFloor(oldest.offset() + 1);
            history.raiseWatermark(database.transaction(), oldest.offset() + 1);
            return readBytes;
        }
    }
}

package io.sluice.broker.internal.queue;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.event.Events;
import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.event.MessageProperties;
import io.sluice.broker.internal.routing.MatchedBatch;
import io.sluice.broker.internal.routing.PublishBatch;
import io.sluice.broker.internal.security.UserLimits;
import io.sluice.broker.internal.security.Users;
import io.sluice.broker.internal.store.Database;
import io.sluice.broker.internal.store.LastValueIndex;
import io.sluice.broker.internal.store.MessageStore;
import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.client.SluiceException;
import io.sluice.client.internal.ReplyTo;
import io.sluice.core.internal.read.EventBatch;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Decides which queues take an event, and whether they have room for it. It looks at one event at a time. */
public final class Admission {
    private final Database database;
    private final LastValueIndex lastValues;
    private final Retention retention;
    private final ExpirySweeper sweeper;
    private final FullQueues fullQueues;
    private final Users users;
    private final QueuePolicy policy;

    // About the event that was last given to select.
    private final List<DurableQueue> queues = new ArrayList<>();
    private final Map<DurableQueue, String> keys = new HashMap<>();
    private Map<DurableQueue, MatchList> matchLists = new HashMap<>();
    private Set<DurableQueue> bindings = new LinkedHashSet<>();
    private Map<DurableQueue, List<DurableQueue>> selectorsByQueue = new HashMap<>();
    private long version;
    private int skipped;

    /** What users with a limit on stored bytes would get, from the event or from its all-or-nothing batch so far. */
    private final Map<Payer, Long> charges = new HashMap<>();

    public Admission(
            Database database,
            LastValueIndex lastValues,
            Retention retention,
            ExpirySweeper sweeper,
            FullQueues fullQueues,
            Users users,
            QueuePolicy policy) {
        this.fullQueues = fullQueues;
        this.database = database;
        this.lastValues = lastValues;
        this.retention = retention;
        this.sweeper = sweeper;
        this.users = users;
        this.policy = policy;
    }

    /** The queues that take the event. The list holds until the next call. */
    List<DurableQueue> select(MatchedBatch matched, int event) {
        PublishBatch batch = matched.batch();
        EventBatch events = batch.events();
        queues.clear();
        keys.clear();
        // Clearing a table takes time for its largest size, so those that one wide event may have grown are made anew.
        matchLists = matchLists.isEmpty() ? matchLists : new HashMap<>();
        bindings = bindings.isEmpty() ? bindings : new LinkedHashSet<>();
        skipped = 0;
        selectorsByQueue = selectorsByQueue.isEmpty() ? selectorsByQueue : new HashMap<>();
        version = matched.version();
        if (!matched.mayWrite(event)) {
            return queues;
        }
        boolean mayRepeat = false;
        for (int match = matched.firstMatch(event), end = matched.endOfMatches(event); match < end; match++) {
            if (matched.binding(match) instanceof QueueBinding binding) {
                DurableQueue queue = binding.queueAt(matched.version());
                // A queue's old and new bindings both count for a batch that was matched across the change.
                mayRepeat |= queue != null && !binding.equals(queue.binding);
                if (queue != null && queue.target != null && queue.isSelector()) {
                    selectorsByQueue
                            .computeIfAbsent(queue.target, unused -> new ArrayList<>(1))
                            .add(queue);
                } else if (queue != null && queue.target != null) {
                    if ((queue.target.isOnline()
                                    || !queue.definition().attributes().takesOnlyWhileOnline())
                            && wants(queue.target, batch, event)) {
                        bindings.add(queue);
                    }
                } else if (queue != null && wants(queue, batch, event)) {
                    queues.add(queue);
                    keep(queue, matched.matchList(match));
                }
            }
        }
        if (!bindings.isEmpty()) {
            addTargetsOfBindings();
        }
        for (int i = queues.size() - 1; i >= 0; i--) {
            if (isUnselectedIn(queues.get(i)) && database.refusalToAdd() != null) {
                queues.remove(i);
                skipped++;
            }
        }
        if (batch.isDeadLetter(event) && database.refusalToWrite() == null) {
            queues.add(retention.deadLetters());
            keep(retention.deadLetters(), batch.keptWith(event));
            mayRepeat = true;
        }
        if (isRetainedValue(events, event) && database.refusalToWrite() == null) {
            DurableQueue retained = retention.retainedMessages();
            queues.add(retained);
            keys.put(retained, events.topic(event));
        }
        return mayRepeat ? withoutRepeats() : queues;
    }

    /** The bindings through which queues that have many take the selected event. */
    Set<DurableQueue> bindings() {
        return bindings;
    }

    /** The queue's selectors that take the selected event. Null if it was matched before all of them were in effect. */
    @Nullable
    List<DurableQueue> selectorsIn(DurableQueue queue) {
        return queue.selectors == null
                ? List.of()
                : version < queue.selectors.newestVersion ? null : selectorsByQueue.getOrDefault(queue, List.of());
    }

    /** Whether none of the queue's consumers wants the selected event. It then causes no refusal. */
    boolean isUnselectedIn(DurableQueue queue) {
        return queue.keepsUnselected() && List.of().equals(selectorsIn(queue));
    }

    /** How many full queues go without the selected event. */
    int skipped() {
        return skipped;
    }

    /** The selected event's key in a queue of last values. */
    String keyIn(DurableQueue queue) {
        return requireNonNull(keys.get(queue));
    }

    /** The selected event's match list in a queue, or null. */
    @Nullable
    MatchList matchesIn(DurableQueue queue) {
        return matchLists.isEmpty() ? null : matchLists.get(queue);
    }

    /** Why the selected event cannot be taken, or null. */
    @Nullable
    SluiceException refusal(PublishBatch batch, int event) {
        charges.clear();
        return refusal(batch, event, Map.of());
    }

    /** {@code alsoAdded} is the bytes that each queue would have got before it, beyond those that it counts. */
    private @Nullable SluiceException refusal(PublishBatch batch, int event, Map<DurableQueue, Long> alsoAdded) {
        if (queues.isEmpty()) {
            return writesAnyway(batch, event) ? database.refusalToWrite() : null;
        }
        SluiceException refusal = database.refusalToAdd();
        for (int i = 0; refusal == null && i < queues.size(); i++) {
            DurableQueue queue = queues.get(i);
            long bytes = sizeIn(queue, batch, event) + (alsoAdded.isEmpty() ? 0 : alsoAdded.getOrDefault(queue, 0L));
            if (isUnselectedIn(queue)) {
                continue;
            }
            if (!hasRoom(queue, bytes)) {
                refusal = fullQueues.refuse(queue, bytes);
            } else if (!userHasRoom(queue, batch, event)) {
                refusal = fullQueues.refuseForUser(queue, requireNonNull(charges.get(queue.payer())));
            }
        }
        return refusal;
    }

    /** Why an atomic batch cannot be taken whole, or null. */
    @Nullable
    SluiceException refusalOfAll(MatchedBatch matched) {
        PublishBatch batch = matched.batch();
        Map<DurableQueue, Long> added = new HashMap<>();
        charges.clear();
        SluiceException unmet = batch.unmetPrecondition();
        if (unmet != null) {
            return unmet;
        }
        long total = matched.matchListBytes();
        for (int event = matched.firstEvent(); event < matched.endOfEvents(); event++) {
            total += MessageStore.sizeOf(batch.events(), event);
        }
        for (int event = matched.firstEvent(); event < matched.endOfEvents(); event++) {
            List<DurableQueue> selected = select(matched, event);
            SluiceException refusal =
                    matched.refusal(event) != null ? matched.refusal(event) : refusal(batch, event, added);
            if (refusal != null) {
                return refusal;
            }

            for (DurableQueue queue : selected) {
                // Most queues have room for the whole batch, and need no sum.
                if (!isUnselectedIn(queue) && queue.wantedBytes() + total > policy.maxBacklogOf(queue.definition())) {
                    added.merge(queue, sizeIn(queue, batch, event), Long::sum);
                }
            }
        }
        return null;
    }

    /** Whether the event is a tombstone: retained and empty, so that it deletes its topic's retained message. */
    static boolean isTombstone(EventBatch events, int event) {
        return MessageProperties.isRetained(events, event) && events.bodyLength(event) == 0;
    }

    private static boolean isRetainedValue(EventBatch events, int event) {
        return MessageProperties.isRetained(events, event) && events.bodyLength(event) > 0;
    }

    /** Each takes the event once, with the ids of its bindings that matched. */
    private void addTargetsOfBindings() {
        Map<DurableQueue, List<String>> ids = new LinkedHashMap<>();
        for (DurableQueue binding : bindings) {
            ids.computeIfAbsent(requireNonNull(binding.target), unused -> new ArrayList<>(1))
                    .add(QueueDefinition.bindingIdOf(binding.definition().name()));
        }
        queues.addAll(ids.keySet());
        ids.forEach((queue, own) -> matchLists.put(queue, MatchList.ofIds(own)));
    }

    private void keep(DurableQueue queue, @Nullable MatchList matches) {
        if (matches != null) {
            matchLists.put(queue, matches);
        }
    }

    private long sizeIn(DurableQueue queue, PublishBatch batch, int event) {
        MatchList matches = matchesIn(queue);
        return (long) MessageStore.sizeOf(batch.events(), event) + (matches == null ? 0 : matches.bytes());
    }

    /** Whether the event needs the store whatever the filters say. */
    private boolean writesAnyway(PublishBatch batch, int event) {
        return batch.companionOf(event) != null
                || isRetainedValue(batch.events(), event)
                || (isTombstone(batch.events(), event) && database.exists());
    }

    private boolean wants(DurableQueue queue, PublishBatch batch, int event) {
        QueueDefinition definition = queue.definition();
        EventBatch events = batch.events();
        // Or a user could fill a queue, and so have publishers refused, with events that the user may not read.
        if (!Events.isReadableBy(users.named(definition.owner()), events, event)
                && !ReplyTo.isTemporary(definition.name())) {
            return false;
        }
        if (queue.keyField != null) {
            String key = queue.keyField.keyOf(events, event);
            if (key != null) {
                keys.put(queue, key);
            }
            return key != null;
        }
        // A rule reads its input in place, so nothing can be dropped from the old end. It goes without the new event.
        if (definition.rule() != null
                && queue.dropsOldest()
                && (queue.bytes() >= policy.maxBacklogOf(definition) || queue.isOverUserShare())) {
            skipped++;
            return false;
        }
        // A queue on # would otherwise be handed the very event that it has just given up on.
        if (batch.isDeadLetter(event) && (policy.maxTriesOf(definition) > 0 || definition.rule() != null)) {
            return Retention.namesDeadLetters(definition.topicPattern());
        }
        return !definition.attributes().dropsAtMostOnceWhileOffline()
                || !MessageProperties.isAtMostOnce(events, event)
                || queue.isOnline();
    }

    /** A history drops its oldest events instead, as a queue may, and a last value takes the place of the one before it. */
    private boolean hasRoom(DurableQueue queue, long bytes) {
        while (queue.wantedBytes() + bytes > policy.maxBacklogOf(queue.definition())) {
            if (queue.kind() == QueueDefinition.Kind.HISTORY
                    || queue.dropsOldest()
                    || (queue.keyField != null && lastValues.get(queue, keyIn(queue)) != null)) {
                return true;
            }
            if (!queue.definition().attributes().discardsExpired() || !sweeper.step()) {
                return false;
            }
        }
        return true;
    }

    private boolean userHasRoom(DurableQueue queue, PublishBatch batch, int event) {
        Payer payer = queue.payer();
        if (payer == null || payer.maxBytes() == UserLimits.UNLIMITED || payer.dropsOldest()) {
            return true;
        }
        long bytes = charges.merge(payer, sizeIn(queue, batch, event), Long::sum);
        while (bytes > payer.room()) {
            if (!sweeper.step()) {
                return false;
            }
        }
        return true;
    }

    private List<DurableQueue> withoutRepeats() {
        Set<DurableQueue> distinct = new LinkedHashSet<>(queues);
        queues.clear();
        queues.addAll(distinct);
        return queues;
    }
}

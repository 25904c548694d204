package io.sluice.broker.internal.simulation;

import static io.sluice.broker.internal.simulation.Violation.require;

import io.sluice.broker.internal.queue.QueuePolicy;
import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.broker.internal.store.QueueSettings;
import io.sluice.core.internal.codec.RecordReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Checks the whole store: its keys agree with each other, and none is an orphan. */
final class StoreAudit {
    /** How long the broker may keep an event that its queue has expired. */
    private static final long TRIM_MILLIS = 1000;

    private final World world;
    private final StoreMirror mirror;

    StoreAudit(World world) {
        this.world = world;
        this.mirror = world.model().mirror;
    }

    /** Holds between any two commits. */
    void checkKeys() {
        List<DiskFormat.ReferenceRecord> written = new ArrayList<>();
        entriesOf('B').forEach((key, value) -> written.add(DiskFormat.reference(key, value)));
        List<DiskFormat.ReferenceRecord> all = new ArrayList<>(written);
        entriesOf('F').values().forEach(value -> all.addAll(DiskFormat.journal(value)));
        int expected = mirror.queues().stream()
                .mapToInt(queue -> queue.references.size())
                .sum();
        require(all.size() == expected, "the store has %s references, and should have %s", all.size(), expected);
        checkEvents(all);
        checkTotals(written, all);
        checkLastValues();
        checkMatchLists(written);
        for (byte[] key : entriesOf('X').keySet()) {
            StoredQueue queue = mirror.withId(DiskFormat.number(key, 1));
            require(queue.references.containsKey(DiskFormat.number(key, 2)), "an expiry in %s is an orphan", queue);
        }
    }

    /** Holds once the broker has had time for its chores. */
    void checkAtRest() {
        checkKeys();
        require(entriesOf('F').isEmpty(), "the fan-out journal is not worked off");
        for (StoredQueue queue : mirror.queues()) {
            require(!queue.isDeleted() || queue.references.isEmpty(), "the deleted %s is not purged", queue);
            if (queue.kind == QueueDefinition.Kind.HISTORY && !queue.references.isEmpty()) {
                QueuePolicy.History bounds = world.scenario().boundsOf(queue.definition.topicPattern());
                long age = world.clock().currentTimeMillis()
                        - queue.references.firstEntry().getValue().stored.timeMillis;
                require(
                        queue.bytes() <= bounds.maxBytes()
                                && age < bounds.maxAge().toMillis(),
                        "%s is not trimmed",
                        queue);
            }
            if (queue.kind.isConsumed() && !queue.isDeleted()) {
                checkOwnLimits(queue);
            }
            queue.references.values().forEach(this::checkAtRest);
        }
    }

    /** Holds once all clients have gone, their queues and state have been deleted, and their producers forgotten. */
    void checkNothingIsLeft() {
        checkAtRest();
        require(entriesOf('P').isEmpty(), "a producer's record outlives the repeat window");
        require(entriesOf('S').isEmpty(), "deleted session state is still there");
        require(entriesOf('G').isEmpty() && entriesOf('I').isEmpty(), "a dropped set is still there");
        require(entriesOf('Y').isEmpty(), "an idempotency key is kept for ever");
        long ownQueues = mirror.queues().stream()
                .filter(queue -> !queue.isDeleted() && !queue.kind.isConsumed())
                .count();
        require(entriesOf('D').size() == ownQueues, "a deleted queue's definition is still there");
    }

    boolean hasJournal() {
        return !entriesOf('F').isEmpty();
    }

    private void checkOwnLimits(StoredQueue queue) {
        QueueSettings settings = world.scenario().settingsOf(queue.name);
        require(
                queue.backfill == null
                        || (!settings.dropsOldest() && queue.bytes() >= settings.maxBacklogBytes() / 2)
                        || world.scenario().limitsData(),
                "the backfill of %s stops, though it has room",
                queue);
        for (Reference waiting : queue.references.values()) {
            if (waiting.mayHaveBeenSent() || !waiting.isReadable()) {
                continue;
            }
            require(
                    !settings.dropsOldest()
                            || queue.bytes() <= settings.maxBacklogBytes()
                            || queue.references.size() == 1,
                    "%s is kept beyond max-backlog",
                    waiting);
            long age = world.clock().currentTimeMillis() - waiting.stored.timeMillis;
            require(
                    settings.expireMillis() == 0
                            || age <= settings.expireMillis() + TRIM_MILLIS
                            || world.scenario().setsWallClockBack(),
                    "%s is kept beyond its queue's age",
                    waiting);
        }
    }

    private void checkMatchLists(List<DiskFormat.ReferenceRecord> written) {
        List<DiskFormat.ReferenceRecord> apart = written.stream()
                .filter(DiskFormat.ReferenceRecord::hasLongMatchList)
                .toList();
        world.trace().reachIf(!apart.isEmpty(), Coverage.LONG_MATCH_LIST);
        require(
                entriesOf('L').size() == apart.size()
                        && apart.stream()
                                .allMatch(each -> world.store()
                                        .entries()
                                        .containsKey(DiskFormat.key('L', each.queueId(), each.offset()))),
                "a long match list is missing, or is an orphan");
    }

    private void checkAtRest(Reference reference) {
        StoredQueue queue = reference.queue;
        int maxTries = world.scenario().settingsOf(queue.name).maxTries();
        boolean isOutOfTries = maxTries > 0 && reference.storedFailures >= maxTries;
        // An acknowledgement is ignored behind another consumer's step, whose commit may then be refused.
        require(
                reference.settledInRun != world.model().run() || isOutOfTries || !reference.steps.isEmpty(),
                "the acknowledgement of %s is lost",
                reference);
        require(reference.storedFailures >= reference.certainFailures, "a failure of %s is not counted", reference);
        boolean mayHaveBeenSent = reference.mayHaveBeenSent();
        require(reference.receivedInRun == 0 || mayHaveBeenSent, "the store is never told that %s was sent", reference);
        require(
                !queue.definition.attributes().discardsExpired()
                        || mayHaveBeenSent
                        || !reference.content().hasExpiredBy(world.clock().currentTimeMillis()),
                "%s has expired, and is not deleted",
                reference);
    }

    private void checkEvents(List<DiskFormat.ReferenceRecord> references) {
        Map<Long, Integer> counts = new HashMap<>();
        references.forEach(reference -> counts.merge(reference.offset(), 1, Integer::sum));
        Set<Long> events = idsOf('E');
        counts.keySet().forEach(offset -> require(events.contains(offset), "offset %s is deleted too early", offset));
        events.forEach(offset -> require(counts.containsKey(offset), "the event at offset %s is an orphan", offset));
        entriesOf('H').forEach((key, value) -> {
            long offset = DiskFormat.number(key, 0);
            require(
                    DiskFormat.fields(value).intNumber() == counts.getOrDefault(offset, -1),
                    "the reference count of offset %s is wrong",
                    offset);
        });
    }

    private void checkTotals(List<DiskFormat.ReferenceRecord> written, List<DiskFormat.ReferenceRecord> all) {
        Set<Long> defined = idsOf('D');
        all.forEach(reference -> require(defined.contains(reference.queueId()), "%s has no queue", reference));
        Map<Long, long[]> totals = new HashMap<>();
        for (DiskFormat.ReferenceRecord reference : written) {
            long[] sum = totals.computeIfAbsent(reference.queueId(), unused -> new long[2]);
            sum[0]++;
            sum[1] += reference.size();
        }
        require(idsOf('T').containsAll(totals.keySet()), "a queue has references and no totals");
        entriesOf('T').forEach((key, value) -> {
            long id = DiskFormat.number(key, 0);
            long[] sum = totals.getOrDefault(id, new long[2]);
            RecordReader stored = DiskFormat.fields(value);
            require(defined.contains(id), "the totals of %s are an orphan", mirror.withId(id));
            require(
                    stored.number() == sum[0] && stored.number() == sum[1],
                    "the totals of %s are wrong",
                    mirror.withId(id));
        });
    }

    /** There is one key for each kept event, so no key has two events. */
    private void checkLastValues() {
        Set<Reference> indexed = new HashSet<>();
        entriesOf('K').forEach((key, value) -> {
            StoredQueue queue = mirror.withId(DiskFormat.number(key, 0));
            Reference reference = queue.references.get(DiskFormat.fields(value).number());
            require(reference != null && indexed.add(reference), "a key of %s is an orphan", queue);
        });
        for (StoredQueue queue : mirror.queues()) {
            require(
                    queue.kind != QueueDefinition.Kind.LAST_VALUES || indexed.containsAll(queue.references.values()),
                    "%s keeps an event that is not the last of its key",
                    queue);
        }
    }

    private Set<Long> idsOf(char letter) {
        return entriesOf(letter).keySet().stream()
                .map(key -> DiskFormat.number(key, 0))
                .collect(Collectors.toSet());
    }

    private Map<byte[], byte[]> entriesOf(char letter) {
        return world.store().entriesOf(letter);
    }
}

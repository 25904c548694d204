package io.sluice.broker.internal.simulation;

import static io.sluice.broker.internal.simulation.Violation.require;

import io.sluice.broker.internal.store.MutationBatch;
import io.sluice.broker.internal.store.QueueDefinition;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;

/** Follows the store's writes, and keeps what they mean as queues and events. It reads the disk's format by itself. */
final class StoreMirror {
    /** What one write has changed. */
    static final class Commit {
        final List<StoredEvent> stored = new ArrayList<>();
        final List<Reference> removed = new ArrayList<>();
        final List<Reference> failed = new ArrayList<>();
        final List<StoredQueue> redefined = new ArrayList<>();
        final List<Reference> backfilled = new ArrayList<>();

        /** The queues whose totals it writes, each with what they were before. */
        final Map<StoredQueue, DiskFormat.Totals> totalsBefore = new LinkedHashMap<>();

        final List<StoredQueue> made = new ArrayList<>();
        final Set<String> stateKeys = new LinkedHashSet<>();
        boolean usesJournal;

        private final ArrayDeque<Runnable> undo = new ArrayDeque<>();

        @Override
        public String toString() {
            return "stores " + stored.stream().map(each -> each.references).toList() + ", removes " + removed
                    + ", backfills " + backfilled + ", counts failures of " + failed + ", defines " + redefined
                    + ", sets " + stateKeys;
        }
    }

    private final SimulatedClock clock;

    private final SimulatedStore store;
    private final Function<DiskFormat.EventName, SentEvent> identify;

    private final List<Commit> commits = new ArrayList<>();
    private final Map<Long, StoredQueue> byId = new HashMap<>();
    private final List<StoredQueue> queues = new ArrayList<>();
    private final TreeMap<Long, StoredEvent> events = new TreeMap<>();

    StoreMirror(SimulatedClock clock, SimulatedStore store, Function<DiskFormat.EventName, SentEvent> identify) {
        this.store = store;
        this.clock = clock;
        this.identify = identify;
    }

    /** Every queue that there has been, including the deleted ones. */
    List<StoredQueue> queues() {
        return queues;
    }

    /** The queue that has this name now, or null. */
    StoredQueue find(String name) {
        return queues.stream()
                .filter(queue -> !queue.isDeleted() && queue.name.equals(name))
                .findFirst()
                .orElse(null);
    }

    /** Whether the queue has that selector, or has been changed or deleted since that moment. */
    boolean mayHaveBeenDefined(String name, Selector selector, long since) {
        return queues.stream()
                .filter(queue -> queue.name.equals(name))
                .anyMatch(queue -> queue.definedAt > since
                        || (!queue.isDeleted() && queue.selector().equals(selector)));
    }

    StoredQueue withId(long id) {
        return byId.get(id);
    }

    /** By offset, every event whose write has not been lost, including those that have been deleted since. */
    NavigableMap<Long, StoredEvent> events() {
        return events;
    }

    Commit apply(MutationBatch batch, int run) {
        Commit commit = new Commit();
        commits.add(commit);
        for (MutationBatch.Mutation mutation : batch.mutations()) {
            if (mutation instanceof MutationBatch.Put put) {
                onPut(commit, put.key(), put.value(), run);
            } else if (mutation instanceof MutationBatch.Delete delete && delete.key()[0] == 'B') {
                remove(commit, byId.get(DiskFormat.number(delete.key(), 0)), DiskFormat.number(delete.key(), 1));
            }
        }
        return commit;
    }

    void rollBackTo(int keptWrites) {
        while (commits.size() > keptWrites) {
            commits.remove(commits.size() - 1).undo.forEach(Runnable::run);
        }
    }

    private void onPut(Commit commit, byte[] key, byte[] value, int run) {
        switch (key[0]) {
            case 'D' -> define(commit, DiskFormat.number(key, 0), DiskFormat.definition(value));
            case 'E' -> store(commit, DiskFormat.number(key, 0), DiskFormat.eventName(value), run);
            case 'B' -> putReference(commit, DiskFormat.reference(key, value));
            case 'F' -> {
                commit.usesJournal = true;
                DiskFormat.journal(value).forEach(reference -> putReference(commit, reference));
            }
            case 'T' -> setTotals(commit, byId.get(DiskFormat.number(key, 0)), DiskFormat.totals(value));
            case 'S' -> commit.stateKeys.add(DiskFormat.stateKey(key));
            default -> {}
        }
    }

    private void define(Commit commit, long id, QueueDefinition definition) {
        boolean isDeletion = definition.kind() == QueueDefinition.Kind.DELETED;
        StoredQueue known = byId.get(id);
        // After a restart, the id of a deleted queue may be given out again.
        if (known == null || (known.isDeleted() && !isDeletion)) {
            require(known == null || known.references.isEmpty(), "the id of %s is reused too early", known);
            StoredQueue made = new StoredQueue(id, definition);
            queues.add(made);
            commit.made.add(made);
            byId.put(id, made);
            commit.undo.push(() -> byId.put(id, known));
        }
        StoredQueue queue = byId.get(id);
        QueueDefinition before = queue.definition;
        setDefinition(queue, isDeletion ? null : definition);
        commit.redefined.add(queue);
        commit.undo.push(() -> setDefinition(queue, before));
    }

    private void setDefinition(StoredQueue queue, QueueDefinition definition) {
        queue.definition = definition;
        queue.definedAt = clock.moment();
    }

    private void setTotals(Commit commit, StoredQueue queue, DiskFormat.Totals totals) {
        DiskFormat.Totals before = new DiskFormat.Totals(queue.watermark, queue.backfill);
        commit.totalsBefore.put(queue, before);
        queue.watermark = totals.watermark();
        queue.backfill = totals.backfill();
        commit.undo.push(() -> {
            queue.watermark = before.watermark();
            queue.backfill = before.backfill();
        });
    }

    private void store(Commit commit, long offset, DiskFormat.EventName name, int run) {
        SentEvent event = identify.apply(name);
        require(event.stored == null, "%s is stored again, at offset %s", event, offset);
        require(offset > 0 && events.ceilingKey(offset) == null, "%s gets the old offset %s", event, offset);
        event.stored = new StoredEvent(event, offset, commits.size(), run);
        events.put(offset, event.stored);
        commit.stored.add(event.stored);
        commit.undo.push(() -> {
            event.stored = null;
            events.remove(offset);
        });
    }

    private void putReference(Commit commit, DiskFormat.ReferenceRecord record) {
        StoredQueue queue = byId.get(record.queueId());
        StoredEvent stored = events.get(record.offset());
        Reference known = queue.references.get(record.offset());
        if (known == null) {
            Reference reference = new Reference(queue, stored, record.size(), clock);
            reference.matches = matchesOf(record);
            if (stored.write != commits.size()) {
                require(stored.referenceIn(queue.name) == null, "%s is put there a second time", reference);
                commit.backfilled.add(reference);
            }
            stored.timeMillis = record.timeMillis();
            stored.references.add(reference);
            queue.everHeld.add(reference);
            queue.references.put(stored.offset, reference);
            commit.undo.push(() -> {
                queue.references.remove(stored.offset);
                stored.references.remove(reference);
            });
            return;
        }
        require(Objects.equals(known.matches, matchesOf(record)), "the match list of %s changes", known);
        if (known.storedFailures != record.failures()) {
            int failures = known.storedFailures;
            long retryAt = known.retryAtMillis;
            known.storedFailures = record.failures();
            known.retryAtMillis = record.retryAtMillis();
            known.failedInWrite = commits.size();
            commit.failed.add(known);
            commit.undo.push(() -> {
                known.storedFailures = failures;
                known.retryAtMillis = retryAt;
            });
        }
    }

    private Map<String, String> matchesOf(DiskFormat.ReferenceRecord record) {
        if (!record.hasLongMatchList()) {
            return record.matches();
        }
        byte[] list = store.entries().get(DiskFormat.key('L', record.queueId(), record.offset()));
        // The same write may go on to release the reference.
        Reference known = byId.get(record.queueId()).references.get(record.offset());
        require(list != null || known != null, "the match list of %s is not stored", record);
        return list == null ? known.matches : DiskFormat.matchList(DiskFormat.fields(list));
    }

    private void remove(Commit commit, StoredQueue queue, long offset) {
        Reference reference = queue.references.remove(offset);
        require(reference != null, "offset %s is released from %s, which does not have it", offset, queue);
        reference.removedAt = clock.moment();
        reference.removedInWrite = commits.size();
        commit.removed.add(reference);
        commit.undo.push(() -> {
            queue.references.put(offset, reference);
            reference.wasDiscardedAsExpired = false;
        });
    }
}

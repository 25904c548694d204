package io.sluice.broker.internal.simulation;

import static io.sluice.broker.internal.simulation.Violation.require;

import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.broker.internal.store.QueueIndex;
import io.sluice.broker.internal.store.QueueSettings;
import io.sluice.client.internal.Storage;
import java.util.Objects;

/** Checks the writes of backfills and redrives, and that an exclusive queue waits for an event in its back-off. */
final class ManagedQueueChecks {
    private final Model model;
    private final Scenario scenario;
    private final SimulatedStore store;
    private final SimulatedClock clock;
    private final Trace trace;

    ManagedQueueChecks(Model model, Scenario scenario, SimulatedStore store, SimulatedClock clock, Trace trace) {
        this.model = model;
        this.scenario = scenario;
        this.store = store;
        this.clock = clock;
        this.trace = trace;
    }

    void check(StoreMirror.Commit commit) {
        commit.made.forEach(this::checkStart);
        commit.backfilled.forEach(reference -> checkBackfilled(reference, commit.totalsBefore.get(reference.queue)));
        commit.totalsBefore.forEach((queue, before) -> {
            if (!queue.isDeleted()) {
                checkNothingIsPassed(queue, before.backfill());
                checkOrderIsKept(queue, before.watermark());
            }
        });
        commit.stored.stream().filter(stored -> stored.event.isRedriven()).forEach(this::checkRedriven);
    }

    /** A new queue's backfill covers exactly the history that was asked for. */
    private void checkStart(StoredQueue queue) {
        Storage.Replay start = model.activityOf(queue.name).start;
        QueueIndex.Backfill rest = queue.backfill;
        if (start == null || queue.isDeleted()) {
            require(rest == null, "%s starts in the history unasked", queue);
            return;
        }
        for (StoredEvent stored : model.mirror.events().values()) {
            require(
                    !isInHistoryOf(queue, stored) || ReplayChecks.isFrom(start, stored) == isWithin(rest, stored),
                    "%s starts at %s and gets %s, which is wrong about %s",
                    queue,
                    start,
                    rest,
                    stored.event);
        }
    }

    private void checkBackfilled(Reference reference, DiskFormat.Totals before) {
        StoredQueue queue = reference.queue;
        trace.reach(Coverage.BACKFILLED);
        require(
                before != null
                        && isWithin(before.backfill(), reference.stored)
                        && !isWithin(queue.backfill, reference.stored),
                "%s is put there after its own commit, and not as its backfill passes it",
                reference);
        require(
                isInHistoryOf(queue, reference.stored) && queue.selector().matches(reference.content()),
                "%s does not belong there",
                reference);
        if (queue.selector().set() != null) {
            model.sets.checkMatches(
                    queue.selector().set(), reference.stored.event, queue.definedAt, reference.matches, true);
        }
    }

    private void checkNothingIsPassed(StoredQueue queue, QueueIndex.Backfill before) {
        if (before == null
                || before.equals(queue.backfill)
                || (queue.backfill == null && model.activityOf(queue.name).purges > 0)) {
            return;
        }
        Selector selector = queue.selector();
        long end = queue.backfill == null ? before.end() : queue.backfill.from();
        for (StoredEvent stored :
                model.mirror.events().subMap(before.from(), end).values()) {
            Content content = stored.event.content;
            require(
                    stored.referenceIn(queue.name) != null
                            || !isInHistoryOf(queue, stored)
                            || !selector.matches(content)
                            || (selector.set() != null
                                    && !model.sets.mustMatch(selector.set(), content, queue.definedAt)),
                    "the backfill of %s passes %s",
                    queue,
                    stored.event);
        }
    }

    /** The stored end of a back-off is a time on the wall clock, so nothing can be said once that has been set back. */
    private void checkOrderIsKept(StoredQueue queue, long watermarkBefore) {
        if (queue.kind != QueueDefinition.Kind.DURABLE
                || queue.watermark == watermarkBefore
                || scenario.setsWallClockBack()) {
            return;
        }
        for (Reference earlier : queue.references.headMap(watermarkBefore).values()) {
            require(
                    earlier.retryAtMillis <= clock.currentTimeMillis()
                            || earlier.failedInWrite == store.writes()
                            || earlier.isAcknowledged
                            || model.mayBeOutOfTries(earlier),
                    "a later event is sent while %s waits for its next try",
                    earlier);
        }
    }

    private void checkRedriven(StoredEvent stored) {
        Reference died = stored.event.origin.stored.event.origin;
        trace.reach(Coverage.REDRIVEN);
        require(model.activityOf(died.queue.name).redrives > 0, "%s is redriven unasked", died);
        Reference back = stored.referenceIn(died.queue.name);
        require(back != null && stored.references.size() == 1, "%s is redriven to %s", died, stored.references);
        require(Objects.equals(back.matches, died.matches), "%s comes back with the matches %s", died, back.matches);
        QueueSettings settings = scenario.settingsOf(back.queue.name);
        require(
                settings.dropsOldest() || back.queue.bytes() <= settings.maxBacklogBytes(),
                "%s takes it past max-backlog",
                back);
    }

    private static boolean isWithin(QueueIndex.Backfill range, StoredEvent stored) {
        return range != null && stored.offset >= range.from() && stored.offset < range.end();
    }

    /** No managed queue of the simulation asks for dead letters. */
    private static boolean isInHistoryOf(StoredQueue queue, StoredEvent stored) {
        return !stored.event.content.isDeadLetter()
                && new Selector(queue.definition.topicPattern(), "").matches(stored.event.content)
                && stored.references.stream()
                        .anyMatch(each -> each.queue.kind == QueueDefinition.Kind.HISTORY && each.isInQueue());
    }
}

package io.sluice.broker.internal.simulation;

import static io.sluice.broker.internal.simulation.Violation.require;

import io.sluice.broker.internal.queue.QueuePolicy;
import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.broker.internal.store.QueueSettings;
import java.util.Collection;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Checks each write as it is made: every event goes to exactly the queues that want it, and leaves one only for a reason. */
final class CommitChecks {
    private final Model model;
    private final Scenario scenario;
    private final SimulatedClock clock;
    private final Trace trace;

    CommitChecks(Model model, Scenario scenario, SimulatedClock clock, Trace trace) {
        this.model = model;
        this.scenario = scenario;
        this.clock = clock;
        this.trace = trace;
    }

    void check(StoreMirror.Commit commit) {
        trace.reachIf(commit.usesJournal, Coverage.FAN_OUT_JOURNAL);
        for (StoredQueue queue : commit.redefined) {
            trace.reachIf(queue.isDeleted() && !queue.references.isEmpty(), Coverage.QUEUE_DELETED);
            require(
                    !queue.isDeleted() || model.activityOf(queue.name).deletionAskedInRun == model.run(),
                    "%s is deleted unasked",
                    queue);
        }
        for (StoredEvent stored : commit.stored) {
            checkEvent(stored, commit);
            checkOrder(stored);
            if (!stored.event.isRedriven()) {
                checkQueues(stored);
            }
        }
        for (Reference reference : commit.failed) {
            require(
                    reference.storedFailures <= model.possibleFailures(reference),
                    "%s is charged a try that nobody cost it",
                    reference);
        }
        for (Reference reference : commit.removed) {
            require(mayRemove(reference, commit), "%s is lost", reference);
        }
    }

    private void checkEvent(StoredEvent stored, StoreMirror.Commit commit) {
        SentEvent event = stored.event;
        require(event.answer == SentEvent.Answer.NONE, "%s is stored after it was %s", event, event.answer);
        require(event.deliveredInRun != model.run(), "%s was delivered before it was stored", event);
        require(
                event.stateKey == null || commit.stateKeys.contains(event.stateKey),
                "%s is stored without its session state",
                event);
        trace.reachIf(event.batch.size() > 1, Coverage.ATOMIC_BATCH_STORED);
        for (SentEvent other : event.batch) {
            require(
                    other.stored == null
                            ? model.mirror.queues().stream().noneMatch(queue -> mustTake(queue, other))
                            : other.stored.write == stored.write,
                    "%s is stored without %s of its atomic batch",
                    event,
                    other);
        }
        require(
                event.step == null || commit.removed.contains(event.step.input),
                "%s is stored without the acknowledgement of its step",
                event);
        if (event.content.isDeadLetter()) {
            checkDeadLetter(event, commit);
        }
    }

    private void checkDeadLetter(SentEvent letter, StoreMirror.Commit commit) {
        Reference origin = letter.origin;
        require(
                origin.queue.isDeleted() || commit.removed.contains(origin),
                "%s does not leave in the commit of its dead letter",
                origin);
        require(
                model.mirror.events().tailMap(origin.offset()).values().stream()
                                .filter(each -> origin.equals(each.event.origin))
                                .count()
                        == 1,
                "%s has two dead letters",
                origin);
        require(model.mayBeOutOfTries(origin), "%s becomes a dead letter before its tries are used", origin);
        trace.reach(Coverage.DEAD_LETTER);
        trace.reachIf(letter.content.properties().correlation() != null, Coverage.DEAD_LETTER_WITH_PROPERTIES);
    }

    private void checkOrder(StoredEvent stored) {
        Collection<StoredEvent> earlier = model.mirror
                .events()
                .headMap(stored.offset, false)
                .descendingMap()
                .values();
        SentEvent event = stored.event;
        for (StoredEvent before : earlier) {
            require(before.timeMillis <= stored.timeMillis, "the stored time goes backwards at %s", event);
            if (event.stream == null || event.stream.equals(before.event.stream)) {
                require(
                        event.stream == null || before.event.sequence < event.sequence,
                        "%s is stored after %s",
                        event,
                        before.event);
                return;
            }
        }
    }

    private void checkQueues(StoredEvent stored) {
        SentEvent event = stored.event;
        Set<StoredQueue> takers = new HashSet<>();
        for (Reference reference : stored.references) {
            StoredQueue queue = reference.queue;
            takers.add(queue);
            reference.lossesBefore = model.activityOf(queue.name).lossesHandled;
            require(
                    queue.mayTake(event.content) || hasChangedWhileMatched(queue, event),
                    "%s does not belong there",
                    reference);
            checkMatchList(reference);
            QueueSettings settings = scenario.settingsOf(queue.name);
            require(
                    !queue.kind.isConsumed() || settings.dropsOldest() || queue.bytes() <= settings.maxBacklogBytes(),
                    "%s takes it past max-backlog",
                    reference);
        }
        require(!takers.isEmpty(), "%s is stored for no queue", event);
        for (StoredQueue queue : model.mirror.queues()) {
            require(takers.contains(queue) || !mustTake(queue, event), "%s is stored, but not in %s", event, queue);
        }
    }

    private void checkMatchList(Reference reference) {
        StoredQueue queue = reference.queue;
        SentEvent event = reference.stored.event;
        if (hasChangedWhileMatched(queue, event)) {
            return;
        }
        if (queue.definition.set() != null) {
            model.sets.checkMatches(queue.selector().set(), event, event.matchedSince(), reference.matches, true);
        } else {
            // A dead letter keeps its list for a redrive.
            Map<String, String> kept = queue.name.equals(StoredQueue.DEAD_LETTERS) ? event.origin.matches : null;
            require(Objects.equals(reference.matches, kept), "%s has the matches %s", reference, reference.matches);
        }
    }

    private boolean mustTake(StoredQueue queue, SentEvent event) {
        return queue.mustTake(event, model.sets) && !hasChangedWhileMatched(queue, event);
    }

    /** An atomic batch may be matched in several turns, with changes of filters between them. */
    private static boolean hasChangedWhileMatched(StoredQueue queue, SentEvent event) {
        return !event.batch.isEmpty() && queue.kind.isConsumed() && queue.definedAt > event.sentAt;
    }

    private boolean mayRemove(Reference reference, StoreMirror.Commit commit) {
        return reference.queue.isDeleted()
                || switch (reference.queue.kind) {
                    case HISTORY -> isRedriven(reference, commit) || isPastRetention(reference, commit);
                    case LAST_VALUES ->
                        isReplaced(reference, commit) || isTombstoned(reference) || isExpired(reference);
                    default ->
                        reference.isAcknowledged
                                || isGivenUp(reference, commit)
                                || isStepped(reference)
                                || isExpired(reference)
                                || isDropped(reference, commit);
                };
    }

    private static boolean isRedriven(Reference letter, StoreMirror.Commit commit) {
        letter.wasRedriven = commit.stored.stream()
                .anyMatch(stored -> stored.event.isRedriven() && letter.equals(stored.event.origin));
        return letter.wasRedriven;
    }

    /** Whether this commit is that of a step for it, with every result that a queue must keep. */
    private boolean isStepped(Reference reference) {
        return reference.steps.stream()
                .filter(step -> !step.isAnswered && step.run == model.run())
                .anyMatch(step -> step.results.stream()
                        .allMatch(result -> result.stored != null
                                || model.mirror.queues().stream().noneMatch(queue -> mustTake(queue, result))));
    }

    private boolean isDropped(Reference reference, StoreMirror.Commit commit) {
        StoredQueue queue = reference.queue;
        QueueSettings settings = scenario.settingsOf(queue.name);
        boolean isOldest =
                queue.references.headMap(reference.offset()).values().stream().allMatch(Reference::mayHaveBeenSent);
        Coverage cause = null;
        if (model.mayBeTooOld(reference)) {
            cause = Coverage.DROPPED_FOR_AGE;
        } else if (settings.dropsOldest()
                && isOldest
                && queue.bytes() + removedBytes(commit, queue, 0) > settings.maxBacklogBytes()) {
            cause = Coverage.DROPPED_AS_OLDEST;
        } else if (model.activityOf(queue.name).purges > 0) {
            cause = Coverage.PURGED;
        }
        trace.reachIf(cause != null, cause);
        return cause != null;
    }

    private static long removedBytes(StoreMirror.Commit commit, StoredQueue queue, long fromOffset) {
        return commit.removed.stream()
                .filter(other -> other.queue.equals(queue) && other.offset() >= fromOffset)
                .mapToLong(other -> other.size)
                .sum();
    }

    private boolean isPastRetention(Reference reference, StoreMirror.Commit commit) {
        StoredQueue history = reference.queue;
        QueuePolicy.History bounds = scenario.boundsOf(history.definition.topicPattern());
        long bytesFromHere = history.bytes() + removedBytes(commit, history, reference.offset());
        trace.reach(Coverage.HISTORY_TRIMMED);
        return history.references.floorKey(reference.offset()) == null
                && (bytesFromHere > bounds.maxBytes()
                        || reference.stored.timeMillis + bounds.maxAge().toMillis() <= clock.highestWallMillis());
    }

    private boolean isReplaced(Reference older, StoreMirror.Commit commit) {
        StoredQueue queue = older.queue;
        boolean isReplaced = commit.stored.stream()
                .anyMatch(newer -> newer.offset > older.offset()
                        && newer.referenceIn(queue.name) != null
                        && queue.keyOf(newer.event.content).equals(queue.keyOf(older.content())));
        trace.reachIf(isReplaced, Coverage.LAST_VALUE_REPLACED);
        return isReplaced;
    }

    private boolean isTombstoned(Reference retained) {
        boolean isTombstoned = retained.queue.name.equals(StoredQueue.RETAINED_MESSAGES)
                && model.published().stream()
                        .anyMatch(event -> event.content.isTombstone()
                                && event.answer == SentEvent.Answer.NONE
                                && event.sentInRun == model.run()
                                && event.content
                                        .topic()
                                        .equals(retained.content().topic()));
        trace.reachIf(isTombstoned, Coverage.TOMBSTONE);
        return isTombstoned;
    }

    private boolean isExpired(Reference reference) {
        StoredQueue queue = reference.queue;
        // A durable session may be in the middle of a delivery that it has to complete.
        boolean isKept = queue.kind == QueueDefinition.Kind.DURABLE && reference.receivedInRun != 0;
        reference.wasDiscardedAsExpired = queue.definition.attributes().discardsExpired()
                && reference.content().hasExpiredBy(clock.highestWallMillis())
                && !isKept;
        trace.reachIf(
                reference.wasDiscardedAsExpired,
                queue.kind.isConsumed() ? Coverage.EXPIRED_IN_QUEUE : Coverage.RETAINED_MESSAGE_EXPIRED);
        return reference.wasDiscardedAsExpired;
    }

    /** An event that is a dead letter already is not published again. */
    private boolean isGivenUp(Reference reference, StoreMirror.Commit commit) {
        return reference.content().isDeadLetter()
                ? model.mayBeOutOfTries(reference)
                : commit.stored.stream().anyMatch(stored -> reference.equals(stored.event.origin));
    }
}

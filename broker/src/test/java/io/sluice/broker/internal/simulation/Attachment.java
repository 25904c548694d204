package io.sluice.broker.internal.simulation;

import static io.sluice.broker.internal.simulation.Violation.require;

import io.sluice.broker.internal.queue.Disposition;
import io.sluice.broker.internal.store.QueueSettings;
import io.sluice.client.internal.Storage;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Checks what one consumer receives, from its confirmation until it leaves its queue. */
final class Attachment {
    /** The broker looks at its timers this often, at least. */
    private static final long TIMER_MILLIS = 200;

    private final World world;
    private final Model model;
    private final Storage.Queue queue;
    private final boolean hasAckTimeout;
    private final QueueSettings settings;
    private final int maxTries;

    /** The moment at which the consumer asked to attach. */
    private final long askedAt;

    private final Set<Reference> held = new LinkedHashSet<>();
    private final Set<Reference> received = new HashSet<>();
    private final List<Reference> accepted = new ArrayList<>();
    /** How often it has given each event back. */
    private final Map<Reference, Integer> nacks = new HashMap<>();

    private long highestOffset;
    private boolean hasLeft;

    /** The held events that were on their last try when they came. */
    private final Set<Reference> lastTries = new HashSet<>();

    /** The held events whose ack timeout has been counted as a failure. */
    private final Set<Reference> timedOut = new HashSet<>();

    /** What it held at the last rest, if it has settled nothing since, and when that was. */
    private final Set<Reference> heldAtRest = new LinkedHashSet<>();

    private long restedAtMillis;

    Attachment(World world, Storage.Queue queue, boolean hasAckTimeout, long askedAt) {
        this.askedAt = askedAt;
        this.world = world;
        this.model = world.model();
        this.queue = queue;
        this.settings = world.scenario().settingsOf(queue.name());
        this.hasAckTimeout = hasAckTimeout
                && (world.scenario().mayTimeOut(queue.name())
                        || (queue.isGroup() && !Scenario.isManaged(queue.name())));
        this.maxTries = settings.maxTries();
    }

    /** The events that it has not answered, oldest first. */
    List<Reference> held() {
        return List.copyOf(held);
    }

    Reference onDelivery(SentEvent event, boolean isMarked) {
        Reference reference = event.stored == null ? null : event.stored.referenceIn(queue.name());
        require(reference != null, "%s comes from '%s', which never had it", event, queue.name());
        require(
                reference.isInQueue() || reference.removedAt > askedAt,
                "%s is delivered after it was deleted",
                reference);
        checkMark(reference, isMarked);
        if (hasLeft) {
            return reference;
        }
        if (held.contains(reference)) {
            require(hasAckTimeout, "%s is sent again to the consumer that has it", reference);
            release(reference, true);
        }
        checkBackOff(reference);
        if (queue.isGroup()) {
            checkInGroup(reference);
        } else {
            checkInDurable(reference);
        }
        held.add(reference);
        received.add(reference);
        reference.holders.add(this);
        return reference;
    }

    void onSettled(Reference reference, Disposition disposition) {
        heldAtRest.clear();
        if (disposition == Disposition.IN_PROGRESS) {
            return;
        } else if (disposition == Disposition.FAILED) {
            reference.nacks++;
            expectBackOff(reference);
        } else {
            reference.isAcknowledged = true;
            accepted.add(reference);
            // Nobody can take over from a group's member, so its acknowledgement counts even if it then leaves.
            reference.settledInRun = queue.isGroup() ? model.run() : reference.settledInRun;
        }
        release(reference, disposition == Disposition.FAILED);
    }

    /** The event is out of its hands until the step is answered. */
    void onStepAsked(Reference reference) {
        heldAtRest.clear();
        release(reference, false);
    }

    void leave(boolean hasFailed) {
        held().forEach(reference -> release(reference, hasFailed));
        hasLeft = true;
    }

    void checkAtRest() {
        accepted.forEach(reference -> reference.settledInRun = model.run());
        accepted.clear();
        countTimeouts();
        StoredQueue stored = model.mirror.find(queue.name());
        require(stored != null, "a consumer is not told that '%s' was deleted", queue.name());
        // A consumer that has timed out, or is short of memory, gets one event at a time.
        int credit = hasAckTimeout || !world.scenario().hasRoomyHeap() ? 1 : window();
        boolean mayBeWaitingInMemory = maxTries > 0 && !world.scenario().hasRoomyHeap();
        boolean mayBeBlocked = !queue.isGroup()
                && stored.references.values().stream()
                        .anyMatch(each -> mayBeDelayed(each) || (each.holders.isEmpty() && mayBeKeptBack(each)));
        if (held.size() >= credit || mayBeWaitingInMemory || mayBeBlocked) {
            return;
        }
        for (Reference waiting : stored.references.values()) {
            require(
                    !waiting.holders.isEmpty() || mayBeKeptBack(waiting) || !waiting.isReadable(),
                    "%s is not sent to a consumer that has room",
                    waiting);
        }
        require(
                stored.backfill == null || stored.references.values().stream().anyMatch(Reference::isReadable),
                "the backfill of %s stops, and its consumer has nothing to take",
                stored);
    }

    /** An event that has failed waits for another member, for its dead letter, or for another's last try to end. */
    private boolean mayBeKeptBack(Reference reference) {
        return maxTries > 0 && reference.storedFailures > 0;
    }

    private boolean mayBeDelayed(Reference reference) {
        return reference.retryAtMillis != 0
                && (world.scenario().setsWallClockBack()
                        || reference.retryAtMillis + TIMER_MILLIS
                                > world.clock().currentTimeMillis());
    }

    /** With an ack timeout, the broker may have taken the event back already, and then ignores the answer. */
    private void expectBackOff(Reference reference) {
        int earlier = queue.isGroup() ? reference.certainFailures : nacks.getOrDefault(reference, 0);
        nacks.merge(reference, 1, Integer::sum);
        if (!hasAckTimeout) {
            long pause = Math.min(settings.longestRetryMillis(), settings.firstRetryMillis() << Math.min(earlier, 30));
            reference.notBeforeMillis = world.clock().elapsedMillis() + pause;
            reference.notBeforeInRun = model.run();
        }
    }

    /** An answer from a consumer whose queue has been taken over does not count. */
    private void checkBackOff(Reference reference) {
        if (!hasAckTimeout
                && reference.notBeforeInRun == model.run()
                && (queue.isGroup() || nacks.containsKey(reference))) {
            world.trace().reach(Coverage.BACK_OFF);
            require(
                    world.clock().elapsedMillis() >= reference.notBeforeMillis,
                    "%s comes again before its back-off is over",
                    reference);
        }
    }

    private void checkMark(Reference reference, boolean isMarked) {
        world.trace().reachIf(isMarked, Coverage.REDELIVERY);
        // Within a run, the first delivery may be read after the second, on another connection.
        reference.receivedInRun = reference.receivedInRun == 0 ? model.run() : reference.receivedInRun;
        boolean mayBeFirst = reference.receivedInRun == model.run() && reference.unmarkedInRun != model.run();
        require(isMarked || mayBeFirst, "%s comes again with no mark", reference);
        reference.unmarkedInRun = isMarked ? reference.unmarkedInRun : model.run();
    }

    private void checkInDurable(Reference reference) {
        require(!reference.wasDiscardedAsExpired, "%s was sent, and then discarded as expired", reference);
        require(hasAckTimeout || !accepted.contains(reference), "%s comes again after it was acknowledged", reference);
        require(hasAckTimeout || held.size() < window(), "%s is beyond the window", reference);
        world.trace()
                .reachIf(
                        received.contains(reference)
                                && reference.queue.definition != null
                                && reference.queue.definition.attributes().discardsExpired()
                                && reference
                                        .content()
                                        .hasExpiredBy(world.clock().currentTimeMillis()),
                        Coverage.EXPIRED_BUT_KEPT);
        if (received.contains(reference)) {
            return;
        }
        require(reference.offset() > highestOffset, "%s is out of order", reference);
        for (Reference passed : reference
                .queue
                .references
                .subMap(highestOffset, false, reference.offset(), false)
                .values()) {
            // Its removal may be waiting for the store.
            require(
                    passed.isAcknowledged
                            || model.mayBeDropped(passed)
                            || model.mayBeOutOfTries(passed)
                            || !passed.steps.isEmpty()
                            || passed.content().hasExpiredBy(world.clock().highestWallMillis()),
                    "%s is skipped",
                    passed);
        }
        highestOffset = reference.offset();
    }

    /** With an ack timeout, the broker may have taken an event back before it is read, so little can be said. */
    private void checkInGroup(Reference reference) {
        if (hasAckTimeout || reference.isAcknowledged || reference.queue.isDeleted()) {
            return;
        }
        require(reference.certainFailures < maxTries, "%s is delivered after its last try", reference);
        require(
                reference.holders.stream().allMatch(other -> other.hasAckTimeout),
                "%s is with two members at once",
                reference);
        require(
                held.stream().filter(each -> !each.isAcknowledged).count() < window(),
                "%s is beyond the window",
                reference);
        if (isOnLastTry(reference)) {
            require(
                    lastTries.stream().allMatch(other -> other.isAcknowledged),
                    "%s is a member's second event on its last try",
                    reference);
            lastTries.add(reference);
            world.trace()
                    .reachIf(
                            reference.queue.references.values().stream()
                                            .filter(this::isOnLastTry)
                                            .count()
                                    > 1,
                            Coverage.TWO_ON_LAST_TRY);
        }
    }

    private boolean isOnLastTry(Reference reference) {
        return maxTries > 1 && reference.certainFailures == maxTries - 1;
    }

    /** An event that was held through a whole ack timeout, from one rest to the next, has certainly failed. */
    private void countTimeouts() {
        long now = world.clock().elapsedMillis();
        if (hasAckTimeout && now - restedAtMillis >= settings.ackTimeoutMillis() + TIMER_MILLIS) {
            for (Reference reference : heldAtRest) {
                world.trace().reach(Coverage.ACK_TIMEOUT);
                countFailure(reference);
                timedOut.add(reference);
            }
        }
        heldAtRest.clear();
        heldAtRest.addAll(held);
        restedAtMillis = now;
    }

    private void release(Reference reference, boolean hasFailed) {
        if (hasFailed) {
            countFailure(reference);
        }
        held.remove(reference);
        heldAtRest.remove(reference);
        lastTries.remove(reference);
        timedOut.remove(reference);
        reference.holders.remove(this);
    }

    /** Each delivery fails once at most. An acknowledgement from anyone may have ended it before that. */
    private void countFailure(Reference reference) {
        // Once it has timed out, a step or a limit may take it while this consumer believes that it has it.
        boolean mayHaveLeft =
                reference.isAcknowledged || (hasAckTimeout && (!reference.isInQueue() || !reference.steps.isEmpty()));
        if (queue.isGroup() && !mayHaveLeft && !timedOut.contains(reference)) {
            reference.certainFailures++;
            require(reference.certainFailures <= maxTries, "%s has had more than %s tries", reference, maxTries);
        }
    }

    private int window() {
        return queue.window() != 0 ? queue.window() : queue.isGroup() ? 16 : 4096;
    }
}

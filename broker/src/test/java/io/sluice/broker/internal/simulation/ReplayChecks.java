package io.sluice.broker.internal.simulation;

import static io.sluice.broker.internal.simulation.Violation.require;

import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.delivery.Outbox;
import io.sluice.broker.internal.queue.QueuePolicy;
import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.client.internal.Storage;
import io.sluice.client.internal.Wire;
import io.sluice.core.internal.syntax.TopicPattern;
import java.util.EnumSet;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Checks that a replay of history or of last values has no repeat, and no gap that its reader is not told of. */
final class ReplayChecks {
    /** The last event that a reader has received, and the run of the broker in which it did. */
    private record Position(StoredEvent event, int run) {}

    final Storage.Replay start;

    private final World world;
    private final Model model;
    private final Selector selector;
    private final boolean readsLastValues;

    /** Where an earlier connection left off, or null. */
    private final Position resumedAfter;

    private final Set<Outbox.HistoryGap> notices = EnumSet.noneOf(Outbox.HistoryGap.class);
    private Position position;
    private long firstReceivedAt = Long.MAX_VALUE;

    ReplayChecks(World world, Selector selector, Storage.Replay start) {
        this(world, selector, start, null);
    }

    private ReplayChecks(World world, Selector selector, Storage.Replay start, Position resumedAfter) {
        this.world = world;
        this.model = world.model();
        this.selector = selector;
        this.start = start;
        this.resumedAfter = resumedAfter;
        this.readsLastValues = start.flag() == Wire.LAST_VALUE;
    }

    boolean canResume() {
        return position != null;
    }

    ReplayChecks resumed() {
        world.trace().reach(Coverage.REPLAY_RESUMED);
        return new ReplayChecks(
                world, selector, start.after(position.event().offset, model.epochOf(position.run())), position);
    }

    /** Whether the broker is set to keep anything that it could read. */
    boolean hasSource() {
        QueuePolicy policy = world.scenario().policy;
        Stream<TopicPattern> kept = readsLastValues
                ? policy.keepLast().stream().map(QueuePolicy.KeepLast::pattern)
                : policy.histories().stream().map(QueuePolicy.History::pattern);
        return kept.anyMatch(TopicPattern.parse(selector.pattern())::overlaps)
                || (!readsLastValues && selector.equals(Selector.DEAD_LETTERS));
    }

    /** Whether the event is the replay's to send. All others come live. */
    boolean covers(SentEvent event) {
        return event.stored != null && event.stored.references.stream().anyMatch(this::isInSource);
    }

    void onGap(Outbox.HistoryGap gap) {
        notices.add(gap);
        boolean isRewound = gap == Outbox.HistoryGap.REWOUND;
        world.trace().reach(isRewound ? Coverage.REPLAY_REWOUND : Coverage.REPLAY_EXPIRED);
        require(!isRewound || isPositionLost(), "a reader is told that the store was rewound past it, and it was not");
    }

    void onDelivery(StoredEvent stored, Delivery delivery) {
        world.trace().reachIf(delivery.isFromStore(), readsLastValues ? Coverage.LAST_VALUE_READ : Coverage.REPLAY);
        require(delivery.has(start.flag()), "%s has no flag, so its reader would not resume after it", stored.event);
        require(
                position == null || position.event().offset < stored.offset,
                "%s is replayed out of order",
                stored.event);
        require(
                isFromStart(stored) || notices.contains(Outbox.HistoryGap.REWOUND) || !canTellRewinding(),
                "%s is before the start of its replay",
                stored.event);
        position = new Position(stored, model.run());
        firstReceivedAt = Math.min(firstReceivedAt, world.clock().moment());
    }

    /** {@code isOwed} says whether the subscription wants an event, and has not got it. */
    void checkNothingIsMissed(Predicate<SentEvent> isOwed) {
        if (!canTellRewinding()) {
            return;
        }
        for (StoredEvent stored : model.mirror.events().values()) {
            boolean isNewToReader = isFromStart(stored) || (isPositionLost() && stored.run > resumedAfter.run());
            if (isNewToReader
                    && covers(stored.event)
                    && isOwed.test(stored.event)
                    && stored.references.stream().noneMatch(each -> each.wasRedriven)) {
                require(isGone(stored), "%s is missing from a replay from %s", stored.event, start);
                require(
                        readsLastValues || notices.contains(Outbox.HistoryGap.EXPIRED) || expiredBeforeStart(stored),
                        "%s expired under a replay from %s, which was not told",
                        stored.event,
                        start);
            }
        }
    }

    private boolean isInSource(Reference reference) {
        return readsLastValues
                ? reference.queue.name.startsWith("$keep-last:")
                : reference.queue.kind == QueueDefinition.Kind.HISTORY;
    }

    private boolean isGone(StoredEvent stored) {
        return stored.references.stream().filter(this::isInSource).noneMatch(Reference::isInQueue);
    }

    private boolean isFromStart(StoredEvent stored) {
        return isFrom(start, stored);
    }

    static boolean isFrom(Storage.Replay start, StoredEvent stored) {
        return start instanceof Storage.FromTime time
                ? stored.timeMillis >= time.millis()
                : stored.offset >= ((Storage.FromOffset) start).offset();
    }

    /** A replay from the earliest event or from a time starts with whatever is left, and has missed nothing. */
    private boolean expiredBeforeStart(StoredEvent stored) {
        return !(start instanceof Storage.FromOffset from && from.offset() > 0)
                && stored.references.stream()
                        .filter(this::isInSource)
                        .allMatch(each -> each.removedAt < firstReceivedAt);
    }

    private boolean isPositionLost() {
        return resumedAfter != null && resumedAfter.event().isLost();
    }

    /** A store that has lost an epoch takes the next from the wall clock, so that clock must have moved on. */
    private boolean canTellRewinding() {
        return !isPositionLost()
                || IntStream.rangeClosed(resumedAfter.run() + 1, model.run())
                        .allMatch(run -> model.epochOf(run) > model.epochOf(resumedAfter.run()));
    }
}

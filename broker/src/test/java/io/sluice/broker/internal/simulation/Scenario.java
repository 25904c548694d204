package io.sluice.broker.internal.simulation;

import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.queue.QueuePolicy;
import io.sluice.broker.internal.server.CoreSettings;
import io.sluice.broker.internal.store.StoreSettings;
import io.sluice.core.internal.syntax.TopicPattern;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** What a seed picks before its run starts: the broker's settings, the faults, and the kind of load. */
final class Scenario {
    static final long MIN_FREE_BYTES = 64 << 20;
    static final Duration LONGEST_RETENTION = Duration.ofDays(14);

    private static final long NO_LIMIT = 1L << 40;
    private static final long ROOMY_HEAP_BYTES = 256 << 20;
    private static final Duration FOR_EVER = Duration.ofDays(36_500);
    private static final QueuePolicy.History DEAD_LETTERS =
            new QueuePolicy.History(TopicPattern.parse("dead-letter/#"), LONGEST_RETENTION, 1L << 30);

    final CoreSettings settings;
    final QueuePolicy policy;
    final List<Fault> faults = new ArrayList<>();
    final int steps;

    /** On average, the steps from one fault to the next, and from one client's action to the next. */
    final int stepsPerFault;

    final int stepsPerAction;

    /** Whether there are so many queues that events go through the fan-out journal. */
    final boolean isWide;

    /** Whether some events are so large that deliveries share them, and that a replay needs several turns. */
    final boolean hasLargeEvents;

    final boolean hasAckTimeouts;

    /** The names that consumers use, and what the members of each group ask for. */
    final List<String> queueNames;

    final Map<String, Selector> groups = new TreeMap<>();

    Scenario(Dice dice) {
        steps = dice.oneOf(600, 1500, 2500);
        stepsPerFault = dice.oneOf(25, 60, 200);
        stepsPerAction = dice.oneOf(2, 3, 5);
        isWide = dice.oneIn(12);
        hasLargeEvents = !isWide && dice.oneIn(6);
        hasAckTimeouts = dice.oneIn(2);
        Stream.of(Fault.values()).filter(fault -> dice.oneIn(2)).forEach(faults::add);
        queueNames = dice.pick(List.of(
                List.of("durable-1"),
                List.of("group-1"),
                List.of("session-1", "share-1"),
                List.of("durable-1", "group-1", "group-2"),
                List.of("durable-1", "durable-2", "session-1", "group-1", "share-1")));
        for (String name : List.of("group-1", "group-2", "share-1")) {
            groups.put(name, name.equals("group-2") && dice.oneIn(2) ? Selector.DEAD_LETTERS : Selector.any(dice));
        }
        policy = pickPolicy(dice);
        settings = new CoreSettings(
                pickLimits(dice),
                new StoreSettings(
                        Duration.ofMillis(dice.oneOf(0, 0, 0, 0, 20, 500)),
                        !isWide && !hasLargeEvents && dice.oneIn(8) ? 16 << 10 : NO_LIMIT,
                        MIN_FREE_BYTES),
                policy);
    }

    boolean syncsBeforeAcknowledging() {
        return settings.store().syncInterval().isZero();
    }

    /** With a small heap, consumers get fewer events at a time than they ask for. */
    boolean hasRoomyHeap() {
        return settings.limits().heapBytes() == ROOMY_HEAP_BYTES;
    }

    boolean limitsData() {
        return settings.store().maxDataBytes() < NO_LIMIT;
    }

    boolean limitsSubscriptions() {
        return settings.limits().maxSubscriptions() < NO_LIMIT;
    }

    /** The bounds of the history with that pattern. */
    QueuePolicy.History boundsOf(String pattern) {
        return policy.histories().stream()
                .filter(history -> history.pattern().toString().equals(pattern))
                .findFirst()
                .orElse(DEAD_LETTERS);
    }

    @Override
    public String toString() {
        return settings + "\n" + faults + " " + queueNames + " " + groups;
    }

    private QueuePolicy pickPolicy(Dice dice) {
        List<QueuePolicy.History> histories = new ArrayList<>();
        for (String pattern : List.of("a/#", "+/y")) {
            if (dice.oneIn(2)) {
                TopicPattern topics = TopicPattern.parse(pattern);
                long maxBytes = (long) dice.oneOf(1000, 4000) * (hasLargeEvents ? 60 : 1);
                histories.add(
                        dice.oneIn(2)
                                ? new QueuePolicy.History(topics, FOR_EVER, maxBytes)
                                : new QueuePolicy.History(
                                        topics, Duration.ofSeconds(dice.oneOf(1, 10, 3600)), Long.MAX_VALUE));
            }
        }
        List<QueuePolicy.KeepLast> keepLast = dice.oneIn(3)
                ? List.of(new QueuePolicy.KeepLast(TopicPattern.parse("b/#"), dice.pick(List.of("k", "$topic"))))
                : List.of();
        return new QueuePolicy(
                histories,
                keepLast,
                dice.oneIn(2) ? NO_LIMIT : (long) dice.oneOf(400, 1500, 5000) * (hasLargeEvents ? 100 : 1),
                Duration.ofMillis(dice.oneOf(300, 2000, 30_000)),
                dice.oneOf(1, 2, 2, 3, 5),
                Duration.ofSeconds(dice.oneOf(5, 86_400)));
    }

    private Limits pickLimits(Dice dice) {
        return new Limits(
                1 << 20,
                dice.oneOf(2 << 10, 1 << 20),
                dice.oneOf(16 << 10, 64 << 20, 64 << 20),
                Duration.ofMillis(dice.oneOf(100, 5000)),
                Duration.ofSeconds(10),
                1000,
                !isWide && dice.oneIn(8) ? queueNames.size() + 2 : NO_LIMIT,
                64 << 20,
                1 << 20,
                NO_LIMIT,
                !hasLargeEvents && dice.oneIn(4) ? 128 << 10 : ROOMY_HEAP_BYTES);
    }
}

package io.sluice.broker.internal.simulation;

import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.queue.QueueAdmin;
import io.sluice.broker.internal.queue.QueuePolicy;
import io.sluice.broker.internal.server.CoreSettings;
import io.sluice.broker.internal.store.QueueSettings;
import io.sluice.broker.internal.store.StoreSettings;
import io.sluice.core.internal.syntax.TopicPattern;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** What a seed picks before its run starts: the broker's settings, the faults, and the kind of load. */
final class Scenario {
    static final long MIN_FREE_BYTES = 64 << 20;
    static final int SHORTEST_ACK_TIMEOUT_MILLIS = 300;
    static final Duration LONGEST_RETENTION = Duration.ofDays(14);

    private static final String MANAGED_GROUP = "managed-group";
    private static final String MANAGED_EXCLUSIVE = "managed-exclusive";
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

    final List<String> setNames;

    /** The managed queues. The name of each goes on with a dot and a number, which rises when it is deleted. */
    final List<String> managedNames;

    private final Map<String, QueueSettings> managedSettings = new TreeMap<>();
    private final Map<String, QueueSettings> effectiveSettings = new HashMap<>();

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
        setNames = List.of("set-1", "set-2").subList(0, dice.oneOf(0, 1, 1, 2));
        for (String name : List.of("group-1", "group-2", "share-1")) {
            groups.put(
                    name,
                    name.equals("group-2") && dice.oneIn(2) ? Selector.DEAD_LETTERS : Selector.any(dice, setNames));
        }
        policy = pickPolicy(dice);
        settings = new CoreSettings(
                pickLimits(dice),
                new StoreSettings(
                        Duration.ofMillis(dice.oneOf(0, 0, 0, 0, 20, 500)),
                        !isWide && !hasLargeEvents && dice.oneIn(8) ? 16 << 10 : NO_LIMIT,
                        MIN_FREE_BYTES),
                policy);
        // They could leave the clean-up no subscription to drain them with.
        managedNames = limitsSubscriptions()
                ? List.of()
                : dice.pick(List.of(
                        List.of(),
                        List.of(MANAGED_GROUP),
                        List.of(MANAGED_EXCLUSIVE),
                        List.of(MANAGED_GROUP, MANAGED_EXCLUSIVE)));
        managedNames.forEach(name -> managedSettings.put(name, pickSettings(dice, isGroup(name))));
    }

    static boolean isManaged(String queueName) {
        return queueName.startsWith("managed-");
    }

    static boolean isGroup(String queueName) {
        return Stream.of("group", "share", MANAGED_GROUP, OperatorRole.DECLARED).anyMatch(queueName::startsWith);
    }

    QueueSettings ownSettingsOf(String queueName) {
        return managedSettings.getOrDefault(queueName.replaceFirst("\\..*", ""), QueueSettings.DEFAULT);
    }

    /** With the defaults that docs/queues.md gives. A number that is still 0 means that there is no such limit. */
    QueueSettings settingsOf(String queueName) {
        return effectiveSettings.computeIfAbsent(queueName, name -> {
            QueueSettings own = ownSettingsOf(name);
            return new QueueSettings(
                    orElse(own.maxBacklogBytes(), policy.maxBacklogBytes()),
                    own.dropsOldest(),
                    own.expireMillis(),
                    orElse(
                            own.ackTimeoutMillis(),
                            isGroup(name) ? policy.ackTimeout().toMillis() : 0),
                    orElse(own.firstRetryMillis(), 250),
                    orElse(own.longestRetryMillis(), 60_000),
                    (int) orElse(own.maxTries(), isGroup(name) ? policy.maxTries() : 0),
                    null);
        });
    }

    /** Whether the queue's consumers may be timed out within a run. */
    boolean mayTimeOut(String queueName) {
        long timeout = settingsOf(queueName).ackTimeoutMillis();
        return isManaged(queueName)
                ? timeout != 0 && timeout != QueueAdmin.MAX_DURATION.toMillis()
                : hasAckTimeouts && timeout != 0;
    }

    boolean setsWallClockBack() {
        return faults.contains(Fault.WALL_CLOCK_BACK);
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
        return settings + "\n" + faults + " " + queueNames + " " + groups + " " + managedSettings;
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
                Duration.ofMillis(dice.oneOf(SHORTEST_ACK_TIMEOUT_MILLIS, 2000, 30_000)),
                dice.oneOf(1, 2, 2, 3, 5),
                Duration.ofSeconds(dice.oneOf(5, 86_400)));
    }

    private QueueSettings pickSettings(Dice dice, boolean isGroup) {
        long noTimeout = isGroup ? QueueAdmin.MAX_DURATION.toMillis() : 0;
        long firstRetry = dice.oneOf(0, 20, 400);
        return new QueueSettings(
                (long) dice.oneOf(0, 0, 800, 3000) * (hasLargeEvents ? 100 : 1),
                dice.oneIn(3),
                dice.oneOf(0, 0, 0, 500, 5000),
                hasAckTimeouts ? dice.oneOf(0, SHORTEST_ACK_TIMEOUT_MILLIS, 2000) : noTimeout,
                firstRetry,
                firstRetry * dice.oneOf(1, 4),
                dice.oneOf(0, 1, 2, 3),
                null);
    }

    private static long orElse(long own, long usual) {
        return own != 0 ? own : usual;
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

package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.event.KeyField;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.runtime.Log;
import io.sluice.broker.internal.store.Database;
import io.sluice.broker.internal.store.MessageReference;
import io.sluice.broker.internal.store.MessageStore;
import io.sluice.broker.internal.store.QueueAttributes;
import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.core.internal.match.Job;
import io.sluice.core.internal.syntax.TopicPattern;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The queues that the broker keeps of its own accord: histories, last values, retained messages and dead letters. */
public final class Retention implements Chore {
    static final String DEAD_LETTER_TOPIC = "dead-letter";

    private static final String HISTORY_PREFIX = "$retain:";
    private static final String LAST_VALUES_PREFIX = "$keep-last:";
    private static final String TOPIC_KEY = "$topic";
    private static final int TRIMMED_PER_STEP = 4096;

    private static final QueuePolicy.History DEAD_LETTERS =
            new QueuePolicy.History(TopicPattern.parse(DEAD_LETTER_TOPIC + "/#"), Duration.ofDays(14), 1L << 30);

    private static final QueueDefinition RETAINED_MESSAGES = new QueueDefinition(
            QueueDefinition.Kind.LAST_VALUES,
            "$retained-messages",
            "#",
            TOPIC_KEY,
            "",
            new QueueAttributes(false, true, true));

    /** A history's bounds, and what is known of how it stands against them. */
    private static final class History {
        final QueuePolicy.History bounds;
        long nextExpiryMillis;
        long countAfterTrim;

        History(QueuePolicy.History bounds) {
            this.bounds = bounds;
        }

        boolean isOverBounds(DurableQueue queue, long now) {
            return queue.bytes() > bounds.maxBytes() || now >= nextExpiryMillis;
        }
    }

    private final Database database;
    private final MessageStore messages;
    private final QueueRegistry registry;
    private final QueuePolicy policy;
    private final Clock clock;
    private final Map<String, History> histories = new LinkedHashMap<>();
    private final Map<String, TopicPattern> lastValues = new LinkedHashMap<>();

    public Retention(
            Database database, MessageStore messages, QueueRegistry registry, QueuePolicy policy, Clock clock) {
        this.database = database;
        this.messages = messages;
        this.registry = registry;
        this.policy = policy;
        this.clock = clock;
        histories.put(nameOf(DEAD_LETTERS), new History(DEAD_LETTERS));
        policy.histories().forEach(bounds -> histories.put(nameOf(bounds), new History(bounds)));
        policy.keepLast().forEach(rule -> lastValues.put(nameOf(rule), rule.pattern()));
    }

    static boolean namesDeadLetters(String topicOrPattern) {
        return topicOrPattern.startsWith(DEAD_LETTER_TOPIC + "/");
    }

    /** Makes the queues that the settings ask for, and returns their bindings. */
    Job.Changes start() throws IOException {
        List<DurableQueue> configured = new ArrayList<>();
        try {
            policy.histories().forEach(bounds -> configured.add(registry.define(definitionOf(bounds), null)));
            policy.keepLast().forEach(rule -> configured.add(registry.define(definitionOf(rule), null)));
        } catch (SluiceException e) {
            throw new IOException(e.getMessage(), e);
        }
        SluiceException failure = database.commit();
        if (failure != null) {
            throw new IOException(failure.getMessage(), failure);
        }
        for (DurableQueue queue : registry.replayable()) {
            String name = queue.definition().name();
            if (queue.kind() == QueueDefinition.Kind.LAST_VALUES) {
                queue.keyField = new KeyField(queue.definition().filter());
            }
            if (!isConfigured(name) && !name.equals(RETAINED_MESSAGES.name())) {
                Log.warn(name + " is stored but not set, so it neither grows nor is replayed;"
                        + " to delete it: sluice unsubscribe '" + name + "'");
            }
        }
        return registry.compile(configured);
    }

    boolean isConfigured(String name) {
        return histories.containsKey(name) || lastValues.containsKey(name);
    }

    /** Makes it if need be. Only while the store is writable. */
    DurableQueue deadLetters() {
        return registry.define(definitionOf(DEAD_LETTERS), null);
    }

    /** The last retained message of each topic. Makes the queue if need be. Only while the store is writable. */
    DurableQueue retainedMessages() {
        DurableQueue queue = registry.define(RETAINED_MESSAGES, null);
        if (queue.keyField == null) {
            queue.keyField = new KeyField(TOPIC_KEY);
        }
        return queue;
    }

    /** Null if no event has ever died. */
    @Nullable
    DurableQueue findDeadLetters() {
        return registry.find(nameOf(DEAD_LETTERS));
    }

    /** For any thread. Whether a history is set that may have events of that pattern. */
    boolean keepsHistoryOf(String topicPattern) {
        return historyNames(topicPattern, namesDeadLetters(topicPattern))
                .findAny()
                .isPresent();
    }

    /** The histories that a new queue with that pattern may start in. */
    List<DurableQueue> historiesOf(String topicPattern) {
        return historyNames(topicPattern, namesDeadLetters(topicPattern))
                .map(registry::find)
                .filter(Objects::nonNull)
                .toList();
    }

    /** Null if no message has ever been retained. */
    @Nullable
    DurableQueue findRetainedMessages() {
        return registry.find(RETAINED_MESSAGES.name());
    }

    /** For any thread. The names of the queues that a replay reads. Throws {@link SluiceException} if there are none. */
    List<String> namesToReplay(String topicPattern, boolean wantsLastValues) {
        TopicPattern pattern = TopicPattern.parse(topicPattern);
        List<String> names = wantsLastValues
                ? lastValues.entrySet().stream()
                        .filter(queue -> queue.getValue().overlaps(pattern))
                        .map(Map.Entry::getKey)
                        .toList()
                : historyNames(topicPattern, true).toList();
        if (wantsLastValues ? names.isEmpty() : !keepsHistoryOf(topicPattern)) {
            throw new SluiceException(
                    Code.NOT_FOUND,
                    false,
                    wantsLastValues
                            ? "the broker keeps no last values for " + topicPattern + "; start it with --keep-last"
                            : "the broker retains no history for " + topicPattern + "; start it with --retain");
        }
        return names;
    }

    /** Releases some of the events that are past their history's age or size. */
    @Override
    public boolean step() {
        boolean hasMore = false;
        for (Map.Entry<String, History> history : histories.entrySet()) {
            DurableQueue queue = registry.find(history.getKey());
            hasMore |= queue != null && queue.count() > 0 && trim(queue, history.getValue());
        }
        return hasMore;
    }

    private boolean trim(DurableQueue queue, History history) {
        long now = clock.currentTimeMillis();
        // More than has come since the last step, so that trimming keeps up with any publisher.
        long most = TRIMMED_PER_STEP
                + Math.max(0, Math.min(queue.count() - history.countAfterTrim, 64L * TRIMMED_PER_STEP));
        boolean isDue = history.isOverBounds(queue, now);
        if (isDue) {
            database.transaction().onFailure(() -> history.nextExpiryMillis = 0);
        }
        // Pages start small, because most steps find little to trim.
        for (int page = 16;
                isDue && most > 0 && queue.count() > 0;
                most -= page, page = Math.min(2 * page, TRIMMED_PER_STEP)) {
            for (MessageReference oldest : messages.references(queue, queue.watermark(), page)) {
                history.nextExpiryMillis =
                        oldest.timeMillis() + history.bounds.maxAge().toMillis();
                isDue = history.isOverBounds(queue, now);
                if (!isDue) {
                    break;
                }
                messages.release(queue, oldest);
                queue.raiseFloor(oldest.offset() + 1);
                queue.raiseWatermark(database.transaction(), oldest.offset() + 1);
            }
        }
        history.countAfterTrim = queue.count();
        return isDue;
    }

    private Stream<String> historyNames(String topicPattern, boolean withDeadLetters) {
        TopicPattern pattern = TopicPattern.parse(topicPattern);
        return histories.entrySet().stream()
                .filter(history -> history.getValue().bounds.pattern().overlaps(pattern))
                .map(Map.Entry::getKey)
                .filter(name -> withDeadLetters || !name.equals(nameOf(DEAD_LETTERS)));
    }

    private static QueueDefinition definitionOf(QueuePolicy.History bounds) {
        return new QueueDefinition(
                QueueDefinition.Kind.HISTORY,
                nameOf(bounds),
                bounds.pattern().toString(),
                "",
                "",
                QueueAttributes.NONE);
    }

    private static QueueDefinition definitionOf(QueuePolicy.KeepLast rule) {
        return new QueueDefinition(
                QueueDefinition.Kind.LAST_VALUES,
                nameOf(rule),
                rule.pattern().toString(),
                rule.keyField(),
                "",
                new QueueAttributes(false, false, rule.keyField().equals(TOPIC_KEY)));
    }

    private static String nameOf(QueuePolicy.History bounds) {
        return HISTORY_PREFIX + bounds.pattern();
    }

    private static String nameOf(QueuePolicy.KeepLast rule) {
        return LAST_VALUES_PREFIX + rule.pattern() + "=" + rule.keyField();
    }
}

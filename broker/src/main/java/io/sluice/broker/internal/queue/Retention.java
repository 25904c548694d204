package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.event.KeyField;
import io.sluice.broker.internal.runtime.Log;
import io.sluice.broker.internal.store.Database;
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
public final class Retention {
    static final String DEAD_LETTER_TOPIC = "dead-letter";

    private static final String HISTORY_PREFIX = "$retain:";
    private static final String LAST_VALUES_PREFIX = "$keep-last:";
    private static final String TOPIC_KEY = "$topic";

    private static final QueuePolicy.History DEAD_LETTERS =
            new QueuePolicy.History(TopicPattern.parse(DEAD_LETTER_TOPIC + "/#"), Duration.ofDays(14), 1L << 30);

    private static final QueueDefinition RETAINED_MESSAGES = new QueueDefinition(
            QueueDefinition.Kind.LAST_VALUES,
            "$retained-messages",
            "#",
            TOPIC_KEY,
            "",
            QueueAttributes.RETAINED_MESSAGES);

    private final Database database;

    private final QueueRegistry registry;
    private final QueuePolicy policy;

    private final Map<String, QueuePolicy.History> histories = new LinkedHashMap<>();
    private final Map<String, TopicPattern> lastValues = new LinkedHashMap<>();

    public Retention(Database database, QueueRegistry registry, QueuePolicy policy) {
        this.database = database;

        this.registry = registry;
        this.policy = policy;

        histories.put(nameOf(DEAD_LETTERS), DEAD_LETTERS);
        policy.histories().forEach(bounds -> histories.put(nameOf(bounds), bounds));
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

    /** Null unless it is a history that is set. */
    QueuePolicy.@Nullable History boundsOf(DurableQueue queue) {
        return queue.kind() == QueueDefinition.Kind.HISTORY
                ? histories.get(queue.definition().name())
                : null;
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

    private Stream<String> historyNames(String topicPattern, boolean withDeadLetters) {
        TopicPattern pattern = TopicPattern.parse(topicPattern);
        return histories.entrySet().stream()
                .filter(history -> history.getValue().pattern().overlaps(pattern))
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

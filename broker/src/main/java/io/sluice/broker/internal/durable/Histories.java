package io.sluice.broker.internal.durable;

import io.sluice.broker.internal.delivery.KeyField;
import io.sluice.broker.internal.store.Definition;
import io.sluice.broker.internal.store.Entry;
import io.sluice.broker.internal.store.Ledger;
import io.sluice.broker.internal.store.Store;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.core.internal.match.Job;
import io.sluice.core.internal.match.MatchPipeline;
import io.sluice.core.internal.syntax.TopicPattern;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The logs that the broker keeps of its own accord: retained topics, last values and dead letters. */
final class Histories {
    static final String DEAD_LETTER_TOPIC = "dead-letter";

    private static final Policy.Retention DEAD_LETTERS =
            new Policy.Retention(TopicPattern.parse(DEAD_LETTER_TOPIC + "/#"), Duration.ofDays(14), 1L << 30);
    static final Definition RETAINED_MESSAGES =
            new Definition(Definition.Kind.LAST_VALUES, "$retained-messages", "#", "$topic", "");

    private static final int TRIMMED_PER_TURN = 4096;

    /** A history's limits, and what is known of how they stand. */
    private static final class Retained {
        final Policy.Retention limits;
        long nextExpiryMillis;
        long countAfterTrim;

        Retained(Policy.Retention limits) {
            this.limits = limits;
        }
    }

    private final Store store;
    private final Ledger ledger;
    private final Catalog catalog;
    private final Policy policy;
    private final Map<String, Retained> retained = new LinkedHashMap<>();
    private final Map<String, TopicPattern> lastValues = new LinkedHashMap<>();

    Histories(Store store, Ledger ledger, Catalog catalog, Policy policy) {
        this.store = store;
        this.ledger = ledger;
        this.catalog = catalog;
        this.policy = policy;
        retained.put(nameOf(DEAD_LETTERS), new Retained(DEAD_LETTERS));
        policy.retentions().forEach(retention -> retained.put(nameOf(retention), new Retained(retention)));
        policy.keepLast().forEach(rule -> lastValues.put(nameOf(rule), rule.pattern()));
    }

    static boolean namesDeadLetters(String topicOrPattern) {
        return topicOrPattern.startsWith(DEAD_LETTER_TOPIC + "/");
    }

    void start(MatchPipeline pipeline) throws IOException {
        Job.Changes changes = new Job.Changes(() -> {});
        try {
            for (Policy.Retention retention : policy.retentions()) {
                catalog.define(definitionOf(retention), null).addRouteTo(changes, "");
            }
            for (Policy.KeepLast rule : policy.keepLast()) {
                Backlog log = catalog.define(
                        new Definition(
                                Definition.Kind.LAST_VALUES,
                                nameOf(rule),
                                rule.pattern().toString(),
                                rule.keyField(),
                                ""),
                        null);
                log.keyField = new KeyField(rule.keyField());
                log.addRouteTo(changes, "");
            }
            SluiceException failure = store.commit();
            if (failure != null) {
                throw failure;
            }
        } catch (SluiceException e) {
            throw new IOException(e.getMessage(), e);
        }
        pipeline.load(changes);
        for (Backlog log : catalog.all()) {
            String name = log.definition().name();
            if ((name.startsWith("$retain:") || name.startsWith("$keep-last:")) && !isInUse(name)) {
                System.getLogger("io.sluice.broker")
                        .log(
                                System.Logger.Level.WARNING,
                                "{0} is stored but not set, so it neither grows nor is replayed; to delete it: sluice unsubscribe ''{0}''",
                                name);
            }
        }
    }

    boolean isInUse(String name) {
        return retained.containsKey(name) || lastValues.containsKey(name);
    }

    /** Null if the store cannot be written. */
    @Nullable
    Backlog deadLetters() {
        return store.refusalToWrite() != null ? null : catalog.define(definitionOf(DEAD_LETTERS), null);
    }

    /** MQTT's, by topic. Null if the store cannot be written. */
    @Nullable
    Backlog retainedMessages() {
        Backlog log = store.refusalToWrite() != null ? null : catalog.define(RETAINED_MESSAGES, null);
        if (log != null && log.keyField == null) {
            log.keyField = new KeyField(RETAINED_MESSAGES.filter());
        }
        return log;
    }

    /** For any thread. The names of the logs that a replay reads. Throws {@link SluiceException} if there are none. */
    List<String> namesFor(String topicPattern, boolean wantsLastValues) {
        TopicPattern pattern = TopicPattern.parse(topicPattern);
        List<String> names = wantsLastValues
                ? lastValues.entrySet().stream()
                        .filter(log -> log.getValue().overlaps(pattern))
                        .map(Map.Entry::getKey)
                        .toList()
                : retained.entrySet().stream()
                        .filter(log -> log.getValue().limits.pattern().overlaps(pattern))
                        .map(Map.Entry::getKey)
                        .toList();
        if (names.isEmpty() || (names.equals(List.of(nameOf(DEAD_LETTERS))) && !namesDeadLetters(topicPattern))) {
            throw new SluiceException(
                    Code.NOT_FOUND,
                    false,
                    wantsLastValues
                            ? "the broker keeps no last values for " + topicPattern + "; start it with --keep-last"
                            : "the broker retains no history for " + topicPattern + "; start it with --retain");
        }
        return names;
    }

    /** Releases some of what is past its age or size, and says whether more may be. */
    boolean trim() {
        boolean hasMore = false;
        for (Map.Entry<String, Retained> history : retained.entrySet()) {
            Backlog log = catalog.find(history.getKey());
            hasMore |= log != null && log.count() > 0 && trim(log, history.getValue());
        }
        return hasMore;
    }

    private boolean trim(Backlog log, Retained state) {
        long now = System.currentTimeMillis();
        // With more than has come since the last time, so that it keeps up with any publisher.
        long most =
                TRIMMED_PER_TURN + Math.max(0, Math.min(log.count() - state.countAfterTrim, 64L * TRIMMED_PER_TURN));
        boolean isDue = log.bytes() > state.limits.maxBytes() || now >= state.nextExpiryMillis;
        long from = log.watermark();
        for (int page = 16;
                isDue && most > 0 && log.count() > 0;
                most -= page, page = Math.min(2 * page, TRIMMED_PER_TURN)) {
            for (Entry entry : ledger.entries(log, from, page)) {
                state.nextExpiryMillis =
                        entry.timeMillis() + state.limits.maxAge().toMillis();
                isDue = log.bytes() > state.limits.maxBytes() || now >= state.nextExpiryMillis;
                if (!isDue) {
                    break;
                }
                from = entry.offset() + 1;
                ledger.release(log, entry);
                log.raiseFloor(from);
                log.raiseWatermark(store.transaction(), from);
            }
        }
        state.countAfterTrim = log.count();
        return isDue;
    }

    private static Definition definitionOf(Policy.Retention retention) {
        return new Definition(
                Definition.Kind.HISTORY, nameOf(retention), retention.pattern().toString(), "", "");
    }

    private static String nameOf(Policy.Retention retention) {
        return "$retain:" + retention.pattern();
    }

    private static String nameOf(Policy.KeepLast rule) {
        return "$keep-last:" + rule.pattern() + "=" + rule.keyField();
    }
}

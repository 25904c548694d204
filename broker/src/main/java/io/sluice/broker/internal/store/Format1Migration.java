package io.sluice.broker.internal.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.event.FilterText;
import io.sluice.broker.internal.event.MessageProperties;
import io.sluice.broker.internal.runtime.Log;
import io.sluice.core.FilterSyntaxException;
import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.Parser;
import java.io.IOException;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Brings a store of format 1 to format 2, in place. Each step can be repeated, and the last write marks the store as
 * migrated, so a migration that is killed simply runs again.
 *
 * <p>Format 1 knew MQTT's queues by their names. Those names appear here only to turn them into attributes.
 */
public final class Format1Migration {
    private static final byte NOTE = 'N';

    /** How format 1 joined a STOMP destination's wildcards to a selector. */
    private static final Pattern JOINED_SELECTOR = Pattern.compile(
            "(?s)(\\$topic LIKE (?:'[^']*+')++ ESCAPE '!' AND \\$topic REGEXP (?:'[^']*+')++) AND \\((.*)\\)");

    private final KeyValueStore store;
    private final MigrationWriter writer;
    private long lastTimeMillis;

    public Format1Migration(KeyValueStore store, CommitLog log) {
        this.store = store;
        this.writer = new MigrationWriter(store, log);
    }

    public void runIfNeeded() throws IOException {
        byte[] stored = store.get(Keys.PROGRESS);
        if (stored == null) {
            return;
        }
        RecordReader progress = Keys.fields(stored);
        long commits = progress.number();
        long nextOffset = progress.number();
        // Format 2 adds the time of the last event.
        if (progress.hasMore()) {
            return;
        }
        Log.info("migrating " + store.description() + " from format 1 to format 2");
        writer.forEach(
                Keys.of(Keys.DEFINITION),
                Keys.endOf(Keys.DEFINITION),
                (key, value) -> migrateQueue(key, value, nextOffset));
        writer.forEach(new byte[] {NOTE}, Keys.endOf(NOTE), this::moveNote);
        new SessionMerger(store, writer).run();
        writer.batch()
                .put(
                        Keys.PROGRESS,
                        Keys.newValue(Keys.PROGRESS[0])
                                .number(commits + 1)
                                .number(nextOffset)
                                .number(lastTimeMillis)
                                .toArray());
        writer.commit(true);
        Log.info(store.description() + " has format 2 now");
    }

    private void migrateQueue(byte[] key, byte[] value, long nextOffset) throws IOException {
        QueueDefinition old = QueueDefinition.read(Keys.fields(value));
        if (old.kind() == QueueDefinition.Kind.BINDING || old.attributes().hasManyBindings()) {
            // An earlier run has got as far as merging this session.
            return;
        }
        boolean isSession = old.name().startsWith(SessionMerger.PREFIX);
        QueueAttributes attributes = old.name().equals("$retained-messages")
                ? QueueAttributes.RETAINED_MESSAGES
                : new QueueAttributes(
                        isSession,
                        isSession || old.name().startsWith("$share:"),
                        old.kind() == QueueDefinition.Kind.LAST_VALUES
                                && old.filter().equals("$topic"));
        QueueIndex queue = new QueueIndex(
                Keys.number(key, 0), old.withAttributes(attributes).withFilter(rejoined(old.filter())));
        if (!queue.definition().equals(old)) {
            writer.batch().put(key, queue.definition().write().toArray());
        }
        if (attributes.discardsExpired()) {
            writer.forEachOf(
                    Keys.REFERENCE, queue.id, (referenceKey, reference) -> indexExpiry(queue, referenceKey, reference));
        }
        if (attributes.indexesTopics()) {
            writer.forEachOf(
                    Keys.LAST_VALUE,
                    queue.id,
                    (topicKey, last) ->
                            TopicIndex.write(writer.batch(), queue, LastValueIndex.wholeKeyIn(topicKey), true));
        }
        if (old.kind() == QueueDefinition.Kind.HISTORY) {
            findLastTime(queue, nextOffset);
        }
    }

    /** Filters had no comments then. In the joined text, a selector's comment would be read otherwise than by itself. */
    private static String rejoined(String filter) {
        Matcher parts = JOINED_SELECTOR.matcher(filter);
        if (!parts.matches()) {
            return filter;
        }
        try {
            String whole = FilterText.and(parts.group(1), parts.group(2));
            Expr unused = Parser.parse(whole);
            return whole;
        } catch (FilterSyntaxException e) {
            // What has been stored must load, and the old text does.
            return filter;
        }
    }

    private void indexExpiry(QueueIndex queue, byte[] key, byte[] value) {
        long offset = Keys.number(key, 1);
        MessageReference old = MessageReference.read(offset, Keys.fields(value));
        EventBatch event = EventRecord.read(requireNonNull(store.get(Keys.of(Keys.EVENT, offset))), old.timeMillis());
        long expiry = MessageProperties.expiryOf(event, 0);
        if (expiry == 0) {
            return;
        }
        MessageReference reference = old.expiringAt(expiry);
        writer.batch()
                .put(key, reference.writeTo(Keys.newValue(Keys.REFERENCE)).toArray())
                .put(
                        ExpiryIndex.keyOf(queue.id, reference),
                        ExpiryIndex.valueOf(reference).toArray());
        if (queue.kind() == QueueDefinition.Kind.LAST_VALUES) {
            writer.batch()
                    .put(
                            LastValueIndex.keyOf(queue, event.topic(0)),
                            LastValueIndex.valueOf(reference).toArray());
        }
    }

    /** Only histories are searched by time. A binary search finds the last reference without reading them all. */
    private void findLastTime(QueueIndex history, long nextOffset) {
        long[] low = {0};
        for (long high = nextOffset; low[0] < high; ) {
            long middle = (low[0] + high) >>> 1;
            store.scan(
                    Keys.of(Keys.REFERENCE, history.id, middle),
                    Keys.of(Keys.REFERENCE, history.id, high),
                    (key, value) -> {
                        low[0] = Keys.number(key, 1) + 1;
                        lastTimeMillis = Math.max(
                                lastTimeMillis,
                                MessageReference.read(0, Keys.fields(value)).timeMillis());
                        return false;
                    });
            high = low[0] > middle ? high : middle;
        }
    }

    /** All notes were MQTT's. A note's value started with its letter, and session state does not. */
    private void moveNote(byte[] key, byte[] value) {
        writer.batch()
                .delete(key)
                .put(
                        SessionStateStore.keyOf("mqtt", new String(key, 1, key.length - 1, UTF_8)),
                        Arrays.copyOfRange(value, 1, value.length));
    }
}

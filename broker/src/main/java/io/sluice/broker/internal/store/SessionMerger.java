package io.sluice.broker.internal.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.event.MatchList;
import io.sluice.core.internal.codec.RecordReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * The part of {@link Format1Migration} that gives each MQTT session one queue. Format 1 had a queue for each
 * subscription. Each of those becomes a binding under its old name, and its references move to the session's queue,
 * where an event that several had is kept once. Each step can be repeated.
 */
final class SessionMerger {
    static final String PREFIX = "$mqtt:";

    private final KeyValueStore store;
    private final MigrationWriter writer;
    private final Map<String, QueueIndex> queues = new HashMap<>();
    private long lastId;

    /** The publisher id of the session whose keys are being read. */
    private long sessionId;

    private String clientId = "";

    SessionMerger(KeyValueStore store, MigrationWriter writer) {
        this.store = store;
        this.writer = writer;
    }

    /** After the sessions' state has been moved to its namespace. */
    void run() throws IOException {
        writer.forEach(Keys.of(Keys.DEFINITION), Keys.endOf(Keys.DEFINITION), (key, value) -> {
            QueueDefinition definition = QueueDefinition.read(Keys.fields(value));
            lastId = Keys.number(key, 0);
            if (definition.name().startsWith(PREFIX)) {
                queues.put(definition.name(), new QueueIndex(lastId, definition));
            }
        });
        byte[] sessions = SessionStateStore.keyOf("mqtt", "");
        writer.forEach(
                sessions,
                Keys.endOfText(sessions),
                (key, value) -> read(
                        new String(key, sessions.length, key.length - sessions.length, UTF_8).split("\0", 2),
                        new RecordReader(value)));
        for (QueueIndex queue : queues.values()) {
            if (queue.definition().attributes().hasManyBindings()) {
                writeTotals(queue);
            }
        }
        writer.commit(false);
    }

    /** A session's head has an empty key, and comes before its subscriptions, whose keys start with s. */
    private void read(String[] key, RecordReader value) throws IOException {
        if (key[1].isEmpty()) {
            value.skipBytes();
            clientId = key[0];
            sessionId = value.number();
        } else if (key[0].equals(clientId) && key[1].startsWith("s")) {
            // The share name, the pattern and the selector; then the QoS, two flags and the identifier.
            IntStream.range(0, 3).forEach(text -> value.skipBytes());
            int qos = value.intNumber();
            IntStream.range(0, 3).forEach(number -> value.number());
            QueueIndex old = queues.get(value.text());
            if (old != null && old.kind() == QueueDefinition.Kind.DURABLE) {
                merge(old, qos);
            }
        }
    }

    private void merge(QueueIndex old, int qos) throws IOException {
        QueueDefinition definition = old.definition();
        String name =
                definition.name().substring(0, definition.name().lastIndexOf(':') + 1) + Long.toHexString(sessionId);
        QueueIndex session = queues.computeIfAbsent(
                name,
                unused -> new QueueIndex(
                        ++lastId,
                        new QueueDefinition(
                                QueueDefinition.Kind.DURABLE,
                                name,
                                "#",
                                "",
                                definition.owner(),
                                QueueAttributes.SESSION)));
        writer.batch()
                .put(
                        Keys.of(Keys.DEFINITION, session.id),
                        session.definition().write().toArray());
        MatchList binding = MatchList.ofIds(List.of(QueueDefinition.bindingIdOf(definition.name())));
        writer.forEachOf(Keys.REFERENCE, old.id, (key, value) -> {
            MessageReference reference = MessageReference.readWhole(Keys.number(key, 1), Keys.fields(value));
            writer.batch().delete(key).delete(ExpiryIndex.keyOf(old.id, reference));
            add(session, reference, binding);
        });
        writer.batch()
                .put(Keys.of(Keys.TOTALS, session.id), totals(0, 0, Math.max(watermarkOf(old), watermarkOf(session))))
                .delete(Keys.of(Keys.TOTALS, old.id))
                .put(
                        Keys.of(Keys.DEFINITION, old.id),
                        definition
                                .withAttributes(qos == 0 ? QueueAttributes.ONLINE_BINDING : QueueAttributes.NONE)
                                .asBindingOf(name)
                                .write()
                                .toArray());
        writer.commit(false);
    }

    private void add(QueueIndex session, MessageReference moved, MatchList binding) {
        byte[] key = Keys.of(Keys.REFERENCE, session.id, moved.offset());
        byte[] listKey = Keys.of(Keys.MATCH_LIST, session.id, moved.offset());
        byte[] present = store.get(key);
        List<String> ids = new ArrayList<>(binding.ids());
        if (present != null) {
            MatchList known = MessageReference.readWhole(moved.offset(), Keys.fields(present))
                    .shortMatchList();
            ids.addAll((known != null ? known : MatchList.read(Keys.fields(requireNonNull(store.get(listKey))))).ids());
            byte[] countKey = Keys.of(Keys.REFERENCE_COUNT, moved.offset());
            long count = Keys.fields(requireNonNull(store.get(countKey))).number();
            writer.batch()
                    .put(
                            countKey,
                            Keys.newValue(Keys.REFERENCE_COUNT)
                                    .number(count - 1)
                                    .toArray());
        }
        MatchList bindings = MatchList.ofIds(ids);
        MessageReference reference = moved.with(bindings);
        writer.batch()
                .put(key, reference.writeWholeTo(Keys.newValue(Keys.REFERENCE)).toArray());
        if (reference.hasLongMatchList()) {
            writer.batch()
                    .put(
                            listKey,
                            bindings.writeTo(Keys.newValue(Keys.MATCH_LIST)).toArray());
        }
        if (reference.expiresAtMillis() != 0) {
            writer.batch()
                    .put(
                            ExpiryIndex.keyOf(session.id, reference),
                            ExpiryIndex.valueOf(reference).toArray());
        }
    }

    private void writeTotals(QueueIndex session) throws IOException {
        long[] countAndBytes = {0, 0};
        writer.forEachOf(Keys.REFERENCE, session.id, (key, value) -> {
            countAndBytes[0]++;
            countAndBytes[1] += MessageReference.read(0, Keys.fields(value)).size();
        });
        writer.batch()
                .put(
                        Keys.of(Keys.TOTALS, session.id),
                        totals(countAndBytes[0], countAndBytes[1], watermarkOf(session)));
    }

    private long watermarkOf(QueueIndex queue) {
        byte[] totals = store.get(Keys.of(Keys.TOTALS, queue.id));
        queue.load(totals == null ? null : Keys.fields(totals), 0);
        return queue.watermark();
    }

    private static byte[] totals(long count, long bytes, long watermark) {
        return Keys.newValue(Keys.TOTALS)
                .number(count)
                .number(bytes)
                .number(watermark)
                .toArray();
    }
}

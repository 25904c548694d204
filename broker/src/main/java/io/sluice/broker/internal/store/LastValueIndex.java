package io.sluice.broker.internal.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import io.sluice.core.internal.syntax.TopicPattern;
import io.sluice.core.internal.value.Texts;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** For the queues of last values, the reference that each key has now. */
public final class LastValueIndex {
    public record LastValue(String key, MessageReference reference) {}

    /** {@code next} is where the search goes on, or null at the end. */
    public record Page(List<LastValue> values, @Nullable String next) {}

    private static final int LONGEST_PLAIN_KEY = 256;

    /** The letter, the queue's id, and whether the rest is a hash. */
    private static final int PREFIX_BYTES = 2 + Long.BYTES;

    private final Database database;
    private final TopicIndex topics;

    public LastValueIndex(Database database) {
        this.database = database;
        this.topics = new TopicIndex(database);
    }

    /** Sees the current transaction's changes. */
    public @Nullable MessageReference get(QueueIndex queue, String key) {
        RecordReader value = database.transaction().get(keyOf(queue, key));
        return value == null ? null : MessageReference.read(value.number(), value);
    }

    /** With null, the key has no value any more. */
    public void set(QueueIndex queue, String key, @Nullable MessageReference reference) {
        Transaction transaction = database.transaction();
        transaction.isAcknowledged = true;
        if (queue.definition().attributes().indexesTopics()
                && (reference == null || transaction.get(keyOf(queue, key)) == null)) {
            TopicIndex.write(transaction.batch, queue, key, reference != null);
        }
        transaction.set(keyOf(queue, key), reference == null ? null : valueOf(reference));
    }

    /** For a queue that indexes its topics: up to {@code most} of those that match, in order from one on. */
    public Page search(QueueIndex queue, TopicPattern pattern, String from, int most) {
        boolean isExact = !pattern.open() && !pattern.levels().contains(TopicPattern.ANY_LEVEL);
        TopicIndex.Found found = isExact
                ? new TopicIndex.Found(List.of(pattern.toString()), null)
                : TopicIndex.narrows(pattern) ? topics.search(queue, pattern, from, most) : scan(queue, from, most);
        List<LastValue> values = new ArrayList<>();
        for (String topic : found.topics()) {
            byte[] stored = pattern.matches(topic) ? database.get(keyOf(queue, topic)) : null;
            if (stored != null) {
                RecordReader fields = Keys.fields(stored);
                values.add(new LastValue(topic, MessageReference.read(fields.number(), fields)));
            }
        }
        return new Page(values, found.next());
    }

    private TopicIndex.Found scan(QueueIndex queue, String from, int most) {
        List<String> keys = new ArrayList<>();
        database.scan(keyOf(queue, from), Keys.endOfText(keyOf(queue, "")), (key, value) -> {
            keys.add(wholeKeyIn(key));
            return keys.size() < most;
        });
        return new TopicIndex.Found(keys, keys.size() < most ? null : keys.get(most - 1) + "\0");
    }

    static String wholeKeyIn(byte[] storedKey) {
        return new String(storedKey, PREFIX_BYTES, storedKey.length - PREFIX_BYTES, UTF_8);
    }

    static RecordWriter valueOf(MessageReference reference) {
        return reference.writeTo(Keys.newValue(Keys.LAST_VALUE).number(reference.offset()));
    }

    static byte[] keyOf(QueueIndex queue, String key) {
        byte[] text = key.getBytes(UTF_8);
        boolean isHashed = text.length > LONGEST_PLAIN_KEY
                && !queue.definition().attributes().keepsKeysWhole();
        byte[] rest = isHashed ? Texts.sha256(key) : text;
        return ByteBuffer.allocate(PREFIX_BYTES + rest.length)
                .put(Keys.LAST_VALUE)
                .putLong(queue.id)
                .put((byte) (isHashed ? 1 : 0))
                .put(rest)
                .array();
    }
}

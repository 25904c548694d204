package io.sluice.broker.internal.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.broker.internal.codec.RecordReader;
import io.sluice.broker.internal.codec.RecordWriter;
import io.sluice.core.internal.value.Texts;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** For the queues of last values, the reference that each key has now. */
public final class LastValueIndex {
    public record LastValue(String key, MessageReference reference) {}

    private static final int LONGEST_PLAIN_KEY = 256;

    /** The letter, the queue's id, and whether the rest is a hash. */
    private static final int PREFIX_BYTES = 2 + Long.BYTES;

    private final Database database;

    public LastValueIndex(Database database) {
        this.database = database;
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
        transaction.set(keyOf(queue, key), reference == null ? null : valueOf(reference));
    }

    /** For a queue that keeps its keys whole: up to {@code most} committed keys with the prefix, in order from a key on. */
    public List<LastValue> scan(QueueIndex queue, String prefix, String from, int most) {
        List<LastValue> found = new ArrayList<>();
        database.scan(keyOf(queue, from), Keys.endOfText(keyOf(queue, prefix)), (key, value) -> {
            RecordReader fields = Keys.fields(value);
            found.add(new LastValue(
                    new String(key, PREFIX_BYTES, key.length - PREFIX_BYTES, UTF_8),
                    MessageReference.read(fields.number(), fields)));
            return found.size() < most;
        });
        return found;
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

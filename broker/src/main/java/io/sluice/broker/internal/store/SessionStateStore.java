package io.sluice.broker.internal.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.core.internal.codec.RecordReader;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * What protocols keep for their sessions, each in a namespace of its own. The store does not look inside it. A change
 * that cannot be written waits in memory, and is written when the store takes writes again.
 */
public final class SessionStateStore {
    /** Sets a key or, with a null value, deletes it. */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    public record Change(String namespace, String key, byte @Nullable [] value) {}

    private final Database database;

    /** The latest change to each key, of those that are not on disk. */
    private final Map<List<String>, Change> unwritten = new LinkedHashMap<>();

    public SessionStateStore(Database database) {
        this.database = database;
    }

    /** Visits a namespace's keys in order. */
    public void load(String namespace, BiConsumer<String, RecordReader> visitor) {
        byte[] prefix = keyOf(namespace, "");
        database.scan(prefix, Keys.endOfText(prefix), (key, value) -> {
            visitor.accept(new String(key, prefix.length, key.length - prefix.length, UTF_8), new RecordReader(value));
            return true;
        });
    }

    /** Takes a change that will be written by the next {@link #flush} that succeeds. */
    public void set(Change change) {
        List<String> key = List.of(change.namespace(), change.key());
        if (change.value() == null && !database.exists()) {
            unwritten.remove(key);
        } else {
            unwritten.put(key, change);
        }
    }

    /** Writes a change in the current transaction only: if that fails, the change is dropped. */
    public void setInTransaction(Change change) {
        // An older change to the same key must not follow it.
        flush();
        database.transaction().isAcknowledged = true;
        write(change);
    }

    /** Has the current transaction synced as an acknowledged event is, because a client waits for it. */
    public void syncWithCommit() {
        database.transaction().isAcknowledged = true;
    }

    public void flush() {
        if (unwritten.isEmpty() || !database.isWritable()) {
            return;
        }
        Map<List<String>, Change> changes = new LinkedHashMap<>(unwritten);
        unwritten.clear();
        changes.values().forEach(this::write);
        database.transaction().onFailure(() -> changes.forEach(unwritten::putIfAbsent));
    }

    static byte[] keyOf(String namespace, String key) {
        return ((char) Keys.SESSION_STATE + namespace + "\0" + key).getBytes(UTF_8);
    }

    private void write(Change change) {
        MutationBatch batch = database.transaction().batch;
        byte[] key = keyOf(change.namespace(), change.key());
        byte[] value = change.value();
        if (value == null) {
            batch.delete(key);
        } else {
            batch.put(key, value);
        }
    }
}

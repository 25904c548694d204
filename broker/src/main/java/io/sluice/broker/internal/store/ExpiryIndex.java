package io.sluice.broker.internal.store;

import io.sluice.core.internal.codec.RecordWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The references that are to be deleted at their events' expiry time, ordered by that time. */
public final class ExpiryIndex {
    public record Expired(long queueId, MessageReference reference) {}

    private final Database database;

    /** No committed key is below this one, so scans start here and not among the deleted keys. */
    private byte[] floor = Keys.of(Keys.EXPIRY, 0);

    public ExpiryIndex(Database database) {
        this.database = database;
    }

    /** Whether {@link #takeExpired} may find anything. */
    public boolean isDue(long nowMillis) {
        return Keys.number(floor, 0) <= nowMillis;
    }

    /** Removes up to {@code most} references whose time has come from this index, and returns them. Their queues still have them. */
    public List<Expired> takeExpired(long nowMillis, int most) {
        Transaction transaction = database.transaction();
        byte[] start = floor;
        transaction.onFailure(() -> floor = start);
        floor = Keys.of(Keys.EXPIRY, Long.MAX_VALUE);
        List<Expired> expired = new ArrayList<>();
        database.scan(start, Keys.endOf(Keys.EXPIRY), (key, value) -> {
            if (expired.size() == most || Keys.number(key, 0) > nowMillis) {
                floor = key;
                return false;
            }
            // The scan does not see what this transaction has deleted.
            if (transaction.get(key) != null) {
                transaction.set(key, null);
                expired.add(new Expired(
                        Keys.number(key, 1), MessageReference.readWhole(Keys.number(key, 2), Keys.fields(value))));
            }
            return true;
        });
        return expired;
    }

    void add(QueueIndex queue, MessageReference reference) {
        if (reference.expiresAtMillis() != 0) {
            byte[] key = keyOf(queue.id, reference);
            database.transaction().put(key, valueOf(reference));
            database.transaction().afterCommit(() -> floor = Arrays.compareUnsigned(key, floor) < 0 ? key : floor);
        }
    }

    void remove(QueueIndex queue, MessageReference reference) {
        if (reference.expiresAtMillis() != 0) {
            database.transaction().set(keyOf(queue.id, reference), null);
        }
    }

    static byte[] keyOf(long queueId, MessageReference reference) {
        return Keys.of(Keys.EXPIRY, reference.expiresAtMillis(), queueId, reference.offset());
    }

    static RecordWriter valueOf(MessageReference reference) {
        return reference.writeWholeTo(Keys.newValue(Keys.EXPIRY));
    }
}

package io.sluice.broker.internal.delivery;

import io.sluice.broker.internal.event.KeyField;
import io.sluice.core.internal.util.Ints;
import java.nio.IntBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Makes room in the outbox of a subscriber that would rather miss events than be disconnected. */
public final class OverflowPolicy {
    /** The key is parsed on a network thread, and kept for each connection. */
    private static final int MAX_KEY_CHARACTERS = 1024;

    /** An event replaces an older one only if both are for the same subscriptions. */
    private record Key(String value, IntBuffer subscriptions) {}

    /** Its reader is made anew each time, since a reader keeps the last event alive. */
    private final @Nullable String conflationKey;

    /**
     * With a key, first drops the events that a newer one with the same key follows (conflation). Then drops the oldest.
     * Throws {@link IllegalArgumentException} if the key is not a field.
     */
    public OverflowPolicy(@Nullable String conflationKey) {
        if (conflationKey != null && conflationKey.length() > MAX_KEY_CHARACTERS) {
            throw new IllegalArgumentException(
                    "the key is longer than the limit of " + MAX_KEY_CHARACTERS + " characters");
        }
        KeyField unused = conflationKey == null ? null : new KeyField(conflationKey);
        this.conflationKey = conflationKey;
    }

    /** Drops live events until they take no more than {@code keptBytes}, and returns how many. The newest always stays. */
    long makeRoom(ArrayDeque<Outbox.Item> items, long keptBytes, OutboundMemory memory) {
        List<Outbox.Item> newestFirst = new ArrayList<>();
        Set<Key> seen = new HashSet<>();
        KeyField keyField = conflationKey == null ? null : new KeyField(conflationKey);
        long room = keptBytes;
        long dropped = 0;
        for (Outbox.Item item = items.pollLast(); item != null; item = items.pollLast()) {
            if (!(item instanceof DeliveryBatch batch) || item.isFromStore()) {
                newestFirst.add(item);
                continue;
            }
            int before = batch.count();
            if (room > 0 && (conflationKey != null || batch.bytes() > room)) {
                batch.compact(memory);
                batch.keepOnly(survivors(batch, keyField, seen, room), memory);
            }
            if (room > 0 && batch.count() > 0) {
                dropped += before - batch.count();
                newestFirst.add(batch);
                room -= batch.bytes();
            } else {
                dropped += before;
                batch.releaseFrom(memory);
            }
        }
        newestFirst.forEach(items::addFirst);
        return dropped;
    }

    /** The batch's entries that stay. */
    private static BitSet survivors(DeliveryBatch batch, @Nullable KeyField keyField, Set<Key> seen, long room) {
        Ints entries = new Ints();
        for (int entry = 0; entry < batch.end(); entry = batch.next(entry)) {
            entries.add(entry);
        }
        BitSet staying = new BitSet();
        long left = room;
        for (int i = entries.size - 1; i >= 0 && left > 0; i--) {
            int entry = entries.items[i];
            String key = keyField == null ? null : keyField.keyOf(batch.events(), batch.event(entry));
            if (key == null || seen.add(new Key(key, batch.ids(entry)))) {
                staying.set(entry);
                left -= batch.bytesOf(entry);
            }
        }
        return staying;
    }
}

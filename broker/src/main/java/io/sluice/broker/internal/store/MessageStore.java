package io.sluice.broker.internal.store;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.delivery.SharedBytes;
import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.event.MessageProperties;
import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.read.EventBatch;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Events, and the references to them in queues. An event is stored once, and deleted with its last reference. */
public final class MessageStore {
    /** About what a reference and its event's key take on disk, so that even empty events fill a backlog. */
    private static final int OVERHEAD_BYTES = 32;

    private static final int READ_AHEAD_BYTES = 256 << 10;

    private final Database database;
    private final Offsets offsets;
    private final DiskQuota quota;
    private final ExpiryIndex expiries;
    private final MessageCache cache;

    public MessageStore(Database database, Offsets offsets, DiskQuota quota, ExpiryIndex expiries, MessageCache cache) {
        this.database = database;
        this.offsets = offsets;
        this.quota = quota;
        this.expiries = expiries;
        this.cache = cache;
    }

    /** What an event counts for in a queue's backlog. */
    public static int sizeOf(EventBatch events, int event) {
        return events.length(event) + OVERHEAD_BYTES;
    }

    /** Stores an event. In the same transaction, the caller must add it to exactly that many queues. */
    public MessageReference append(EventBatch events, int event, int queues) {
        Transaction transaction = database.transaction();
        transaction.isAcknowledged = true;
        MessageReference reference = new MessageReference(
                offsets.take(transaction),
                sizeOf(events, event),
                offsets.timeMillis(),
                queues > 1,
                0,
                MessageProperties.expiryOf(events, event));
        if (MessageProperties.isFromAmqp(events, event)) {
            reference = reference.scheduledAs(
                    requireNonNull(MessageProperties.of(events, event).amqp()));
        }
        transaction.put(
                Keys.of(Keys.EVENT, reference.offset()), EventRecord.write(events, event, reference.timeMillis()));
        if (reference.isShared()) {
            setReferenceCount(reference, queues);
        }
        quota.added(reference.size() + (long) OVERHEAD_BYTES * queues);
        return reference;
    }

    /** Adds an event to a queue, with its match list if it has one. Returns the queue's own reference. */
    public MessageReference enqueue(QueueIndex queue, MessageReference event, @Nullable MatchList matches) {
        MessageReference reference =
                (queue.definition().attributes().keepsSchedules() ? event : event.undelayed()).with(matches);
        database.transaction().willChange(queue);
        queue.added(reference);
        writeNew(queue, reference);
        if (matches != null) {
            quota.added(matches.bytes());
            if (reference.hasLongMatchList()) {
                database.transaction()
                        .put(
                                Keys.of(Keys.MATCH_LIST, queue.id, reference.offset()),
                                matches.writeTo(Keys.newValue(Keys.MATCH_LIST)));
            }
        }
        return reference;
    }

    /** Adds an event that a history has to a queue too. */
    public void share(QueueIndex history, MessageReference reference, QueueIndex queue, @Nullable MatchList matches) {
        RecordReader count = database.transaction().get(Keys.of(Keys.REFERENCE_COUNT, reference.offset()));
        setReferenceCount(reference, 1 + (count == null ? 1 : count.intNumber()));
        if (!reference.isShared()) {
            update(history, reference.shared());
        }
        enqueue(queue, reference.shared(), matches);
        quota.added(OVERHEAD_BYTES);
    }

    /** The match list of a committed reference, or null if it has none. */
    public @Nullable MatchList matchesOf(QueueIndex queue, MessageReference reference) {
        if (!reference.hasLongMatchList()) {
            return reference.shortMatchList();
        }
        byte[] stored = database.get(Keys.of(Keys.MATCH_LIST, queue.id, reference.offset()));
        return MatchList.read(Keys.fields(requireNonNull(stored, "a stored match list is missing")));
    }

    /** Stores a change to a reference that the queue has. */
    public void update(QueueIndex queue, MessageReference reference) {
        database.transaction()
                .put(
                        Keys.of(Keys.REFERENCE, queue.id, reference.offset()),
                        reference.writeWholeTo(Keys.newValue(Keys.REFERENCE)));
    }

    /** For an unselected reference that a selector has taken after all. Returns the changed one. */
    public MessageReference claim(QueueIndex queue, MessageReference unselected) {
        MessageReference wanted = unselected.asUnselected(false);
        database.transaction().willChange(queue);
        queue.claimed(unselected);
        update(queue, wanted);
        return wanted;
    }

    /** The queue's committed reference with that offset, or null. */
    public @Nullable MessageReference reference(QueueIndex queue, long offset) {
        byte[] value = database.get(Keys.of(Keys.REFERENCE, queue.id, offset));
        return value == null ? null : MessageReference.readWhole(offset, Keys.fields(value));
    }

    /** Takes a reference out of its queue, which must have it. */
    public void release(QueueIndex queue, MessageReference reference) {
        Transaction transaction = database.transaction();
        transaction.willChange(queue);
        queue.removed(reference);
        transaction.delete(Keys.of(Keys.REFERENCE, queue.id, reference.offset()));
        expiries.remove(queue, reference);
        if (reference.hasLongMatchList()) {
            transaction.delete(Keys.of(Keys.MATCH_LIST, queue.id, reference.offset()));
        }
        int others = 0;
        if (reference.isShared()) {
            others = requireNonNull(transaction.get(Keys.of(Keys.REFERENCE_COUNT, reference.offset())))
                            .intNumber()
                    - 1;
            setReferenceCount(reference, others);
        }
        if (others == 0) {
            transaction.delete(Keys.of(Keys.EVENT, reference.offset()));
        }
        quota.deleted(others == 0 ? reference.size() : OVERHEAD_BYTES + reference.matchBytes());
    }

    /** Up to {@code most} of the queue's committed references, from an offset on. */
    public List<MessageReference> references(QueueIndex queue, long from, int most) {
        List<MessageReference> found = new ArrayList<>();
        long start = Math.max(from, queue.floor());
        if (queue.mayHaveReferencesFrom(start)) {
            database.scan(
                    Keys.of(Keys.REFERENCE, queue.id, start),
                    Keys.of(Keys.REFERENCE, queue.id, queue.readableEnd()),
                    (key, value) -> {
                        found.add(MessageReference.readWhole(Keys.number(key, 1), Keys.fields(value)));
                        return found.size() < most;
                    });
        }
        return found;
    }

    /** An offset that divides the queue's references into those stored before the time, and the rest. */
    public long offsetAt(QueueIndex queue, long timeMillis) {
        long low = 0;
        for (long high = queue.readableEnd(); low < high; ) {
            long middle = (low + high) >>> 1;
            List<MessageReference> found = references(queue, middle, 1);
            if (found.isEmpty() || found.get(0).timeMillis() >= timeMillis) {
                high = middle;
            } else {
                low = found.get(0).offset() + 1;
            }
        }
        return low;
    }

    /** The event of a committed reference. */
    public StoredMessage read(MessageReference reference) {
        StoredMessage message = cache.find(reference.offset());
        if (message == null) {
            byte[] record = database.get(Keys.of(Keys.EVENT, reference.offset()));
            message = decode(requireNonNull(record, "a stored event is missing"), reference);
            if (message.isLarge()) {
                cache.add(reference.offset(), message.events(), new int[1], message.memory());
            }
        }
        return message;
    }

    /** As {@link #read} for the first of some rising references, and for as many of the next as one short scan finds. */
    public List<StoredMessage> readAhead(List<MessageReference> references) {
        long first = references.get(0).offset();
        long last = references.get(references.size() - 1).offset();
        boolean areClose = references.size() > 1 && last - first < 2L * references.size();
        if (!areClose || references.get(0).size() > READ_AHEAD_BYTES / 16 || cache.find(first) != null) {
            return List.of(read(references.get(0)));
        }
        List<StoredMessage> found = new ArrayList<>();
        long[] bytes = {0};
        database.scan(Keys.of(Keys.EVENT, first), Keys.of(Keys.EVENT, last + 1), (key, record) -> {
            if (Keys.number(key, 0) == references.get(found.size()).offset()) {
                found.add(decode(record, references.get(found.size())));
            }
            bytes[0] += record.length;
            return bytes[0] < READ_AHEAD_BYTES;
        });
        return found.isEmpty() ? List.of(read(references.get(0))) : found;
    }

    /** A batch of the one event at that offset, without its time. Null unless some queue still has it. */
    public @Nullable EventBatch find(long offset) {
        byte[] record = database.exists() ? database.get(Keys.of(Keys.EVENT, offset)) : null;
        return record == null ? null : EventRecord.read(record, 0);
    }

    /** Writes a reference that the queue's totals count already. */
    void writeNew(QueueIndex queue, MessageReference reference) {
        update(queue, reference);
        if (queue.definition().attributes().discardsExpired()
                || (reference.isFromAmqp() && queue.kind().isConsumed())) {
            expiries.add(queue, reference);
        }
    }

    private static StoredMessage decode(byte[] record, MessageReference reference) {
        EventBatch events = EventRecord.read(record, reference.timeMillis());
        return new StoredMessage(events, 0, new SharedBytes(events));
    }

    private void setReferenceCount(MessageReference reference, int count) {
        database.transaction()
                .set(
                        Keys.of(Keys.REFERENCE_COUNT, reference.offset()),
                        count == 0 ? null : Keys.newValue(Keys.REFERENCE_COUNT).number(count));
    }
}

package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.store.Database;
import io.sluice.broker.internal.store.MessageReference;
import io.sluice.broker.internal.store.MessageStore;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.agrona.collections.LongHashSet;
import org.jspecify.annotations.Nullable;

/**
 * The part of one queue that is in memory: an {@link InFlight} record for each reference below a cursor, and for those
 * that subqueues have fetched. It reads more
 * from the store, and writes back what has become of them.
 */
final class InFlightTable {
    private static final Comparator<InFlight> SOONEST_FIRST = (one, other) -> one.dueAt != other.dueAt
            ? Long.signum(one.dueAt - other.dueAt)
            : Long.compare(one.offset(), other.offset());

    private static final Comparator<MessageReference> BY_OFFSET = Comparator.comparingLong(MessageReference::offset);

    private final DurableQueue queue;
    private final Database database;
    private final MessageStore messages;
    private final InFlightMemory memory;

    /** All but the settled ones, by offset. */
    private final Map<Long, InFlight> records = new HashMap<>(0);

    private final TreeMap<Long, InFlight> available = new TreeMap<>();

    // The delayed ones, by offset and by the end of their back-off.
    private final TreeMap<Long, InFlight> delayed = new TreeMap<>();
    private final TreeSet<InFlight> dueOrder = new TreeSet<>(SOONEST_FIRST);

    /** The settled offsets from the cursor on that the store still has. */
    private final LongHashSet leaving = new LongHashSet(0);

    private List<InFlight> unwritten = new ArrayList<>(0);
    private int deadLettering;
    private long bytes;

    /** Every reference below this offset has a record, is settled, or has been skipped. */
    private long cursor;

    /** The offset of the first reference that was passed over. */
    private long firstSkipped = Long.MAX_VALUE;

    /** Starts small, because a full queue with no consumer gets a new table to drop each few events. */
    private int trimPage = 2;

    InFlightTable(DurableQueue queue, Database database, MessageStore messages, InFlightMemory memory) {
        this.queue = queue;
        this.database = database;
        this.messages = messages;
        this.memory = memory;
    }

    @Nullable
    InFlight find(long offset) {
        return records.get(offset);
    }

    /** As {@link #find}, for an event that may be beyond the cursor. {@code onRead} gets a record that is new. */
    @Nullable
    InFlight fetch(long offset, Consumer<InFlight> onRead) {
        MessageReference stored = hasRead(offset) ? null : messages.reference(queue, offset);
        if (stored == null) {
            return find(offset);
        }
        InFlight record = addBeyondCursor(stored);
        onRead.accept(record);
        return record;
    }

    /** Has an unselected event count as wanted, in the current transaction, if the queue still has it. */
    void claim(long offset) {
        InFlight record = find(offset);
        MessageReference reference =
                record != null ? record.reference : hasRead(offset) ? null : messages.reference(queue, offset);
        if (reference != null && reference.isUnselected()) {
            MessageReference wanted = messages.claim(queue, reference);
            if (record != null) {
                record.reference = wanted;
                database.transaction().onFailure(() -> record.reference = record.reference.asUnselected(true));
            }
        }
    }

    /** The first available record at or after the offset, or null. */
    @Nullable
    InFlight nextAvailable(long from) {
        Map.Entry<Long, InFlight> next = available.ceilingEntry(from);
        return next == null ? null : next.getValue();
    }

    /** The oldest record that is available or delayed, or null. */
    @Nullable
    InFlight oldestWaiting() {
        InFlight ready = nextAvailable(0);
        return delayed.isEmpty() || (ready != null && ready.offset() < delayed.firstKey())
                ? ready
                : delayed.firstEntry().getValue();
    }

    /** The delayed record whose back-off ends first, or null. */
    @Nullable
    InFlight nextDue() {
        return dueOrder.isEmpty() ? null : dueOrder.first();
    }

    /** What the events that have records count for in the backlog. */
    long bytes() {
        return bytes;
    }

    int delayedCount() {
        return delayed.size();
    }

    int deliveredCount() {
        return records.size() - available.size() - delayed.size() - deadLettering;
    }

    /** Up to {@code most} of the queue's references from an offset on, whether they are in memory or not. */
    List<MessageReference> references(long from, int most) {
        Stream<MessageReference> read = records.values().stream()
                .map(record -> record.reference)
                .filter(reference -> reference.offset() >= from && reference.offset() < cursor);
        // A listing asks each queue for its oldest event, which needs no sorting.
        List<MessageReference> found = new ArrayList<>((most == 1
                        ? read.min(BY_OFFSET).stream()
                        : read.sorted(BY_OFFSET).limit(most))
                .toList());
        if (found.size() < most) {
            found.addAll(messages.references(queue, Math.max(from, cursor), most - found.size()));
        }
        return found;
    }

    boolean hasRead(long offset) {
        return offset < cursor || records.containsKey(offset) || leaving.contains(offset);
    }

    /** Whether every older event has been read. */
    boolean isBelowCursor(InFlight record) {
        return record.offset() < cursor;
    }

    boolean hasMoreToDeliver() {
        return !available.isEmpty() || queue.mayHaveReferencesFrom(cursor);
    }

    /** Whether the store knows all that this table does. */
    boolean isClean() {
        return queue.isDeleted() || (unwritten.isEmpty() && deadLettering == 0);
    }

    /** Reads up to that many more references, as far as memory allows, and returns their records. */
    List<InFlight> read(int most) {
        int wanted = Math.min(most, room());
        return wanted <= 0 ? List.of() : readExactly(wanted);
    }

    /** Only while none is waiting: reads a few more, even if memory is short. */
    List<InFlight> readToTrim() {
        trimPage = Math.min(2 * trimPage, DeliveryScheduler.EVENTS_PER_TURN);
        return readExactly(Math.min(memory.maxWaiting(), trimPage));
    }

    private List<InFlight> readExactly(int wanted) {
        List<InFlight> read = new ArrayList<>();
        while (read.isEmpty()) {
            List<MessageReference> page = messages.references(queue, cursor, wanted);
            for (MessageReference reference : page) {
                if (!hasRead(reference.offset())) {
                    read.add(addBeyondCursor(reference));
                }
                cursor = reference.offset() + 1;
            }
            if (page.size() < wanted) {
                cursor = Math.max(cursor, queue.readableEnd());
                break;
            }
        }
        return read;
    }

    /** Takes a reference that has just been committed, if nothing unread is before it. That spares reading it back. */
    void offer(MessageReference reference, long previousEnd) {
        if (cursor >= previousEnd && reference.offset() < queue.readableEnd() && room() > 0) {
            addBeyondCursor(reference);
            cursor = reference.offset() + 1;
        }
    }

    /** The one place where a record changes its state. */
    void move(InFlight record, InFlight.State next) {
        switch (record.state) {
            case AVAILABLE -> available.remove(record.offset());
            case DELAYED -> {
                delayed.remove(record.offset());
                dueOrder.remove(record);
            }
            case DEAD_LETTERING -> deadLettering--;
            case SETTLED -> {
                leaving.remove(record.offset());
                remember(record);
            }
            case DELIVERED -> {}
        }
        boolean isBack = !record.isWaiting();
        record.state = next;
        switch (next) {
            case AVAILABLE -> available.put(record.offset(), record);
            case DELAYED -> {
                delayed.put(record.offset(), record);
                dueOrder.add(record);
            }
            case DEAD_LETTERING -> deadLettering++;
            case SETTLED -> {
                records.remove(record.offset());
                memory.add(-1);
                bytes -= record.reference.size();
                markUnwritten(record);
                if (!isBelowCursor(record)) {
                    leaving.add(record.offset());
                }
            }
            case DELIVERED -> {}
        }
        if (isBack && record.isWaiting() && queue.subqueues != null) {
            queue.subqueues.onReturned(record);
        }
    }

    /** Forgets an available record, and leaves its reference in the queue for the next table to read. */
    void skip(InFlight record) {
        available.remove(record.offset());
        records.remove(record.offset());
        memory.add(-1);
        bytes -= record.reference.size();
        firstSkipped = Math.min(firstSkipped, record.offset());
    }

    void countFailure(InFlight record, long retryAtMillis) {
        record.reference = record.reference.failedOnceMore(retryAtMillis);
        markUnwritten(record);
    }

    /**
     * Notes on disk how far the queue's events may have been sent, so that they are marked if they come again. If the
     * store does not take that, {@code retryLater} runs.
     */
    void writeWatermark(Runnable retryLater) {
        if (queue.isDeleted() || queue.sentUpTo() <= queue.watermark()) {
            return;
        }
        if (database.isWritable()) {
            queue.raiseWatermark(database.transaction(), queue.sentUpTo());
            database.transaction().onFailure(retryLater);
        } else {
            retryLater.run();
        }
    }

    /** Writes failures and settlements in the current transaction. If that is refused, they are kept for the next. */
    void writeChanges() {
        List<InFlight> written = unwritten;
        unwritten = new ArrayList<>(0);
        for (InFlight record : written) {
            record.isUnwritten = false;
            // The purge releases all references of a deleted queue.
            if (queue.isDeleted()) {
                continue;
            }
            if (record.state == InFlight.State.SETTLED) {
                messages.release(queue, record.reference);
                if (leaving.contains(record.offset())) {
                    database.transaction().afterCommit(() -> leaving.remove(record.offset()));
                }
            } else {
                messages.update(queue, record.reference);
            }
        }
        database.transaction().onFailure(() -> written.forEach(this::markUnwritten));
    }

    void notePlainConsumer() {
        queue.setHadPlainConsumer(database.transaction(), true);
    }

    /** Only while it {@link #isClean}, and no consumer has any of its events. */
    void close() {
        if (!queue.isDeleted()) {
            InFlight oldest = oldestWaiting();
            queue.raiseFloor(Math.min(firstSkipped, oldest == null ? cursor : Math.min(cursor, oldest.offset())));
        }
        memory.add(-records.size());
        records.clear();
        bytes = 0;
        available.clear();
        delayed.clear();
        dueOrder.clear();
    }

    private int room() {
        return memory.maxWaiting() - available.size() - delayed.size() - deadLettering;
    }

    private InFlight addBeyondCursor(MessageReference reference) {
        InFlight record = new InFlight(reference);
        remember(record);
        available.put(record.offset(), record);
        return record;
    }

    private void remember(InFlight record) {
        records.put(record.offset(), record);
        memory.add(1);
        bytes += record.reference.size();
    }

    private void markUnwritten(InFlight record) {
        if (!record.isUnwritten) {
            record.isUnwritten = true;
            unwritten.add(record);
        }
    }
}

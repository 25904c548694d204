package io.sluice.broker.internal.store;

import io.sluice.broker.internal.event.MatchList;
import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Keeps commits short when events go to very many queues. The commit that stores such events only notes, compactly,
 * which queues they belong to. The references are then written a record at a time, between other publishers' commits.
 *
 * <p>A record holds up to 63 events, and for each of some queues a mask of those events, and any short match lists.
 */
public final class FanOutJournal {
    private static final int EVENTS_PER_RECORD = Long.SIZE - 1;
    private static final int REFERENCES_PER_RECORD = 1024;

    /** No queue has this id. It comes before the id of one whose references have match lists. */
    private static final long WITH_LISTS = 0;

    /** One queue's part of the events that have been added since the last flush. */
    private static final class Row {
        long mask;

        /** By event. Null while none has one. */
        @Nullable
        MatchList @Nullable [] lists;
    }

    private interface ReferenceVisitor {
        void visit(QueueIndex queue, MessageReference reference);
    }

    private final Database database;
    private final MessageStore messages;

    // What has been added since the last flush.
    private final List<MessageReference> events = new ArrayList<>();
    private final Map<QueueIndex, Row> rowsByQueue = new LinkedHashMap<>();

    /** No record is below this key. */
    private byte[] floor = Keys.of(Keys.FAN_OUT);

    private long backlog;

    public FanOutJournal(Database database, MessageStore messages) {
        this.database = database;
        this.messages = messages;
    }

    /** How many references are still to be written. */
    public long backlog() {
        return backlog;
    }

    /**
     * Adds an event to a queue. Offsets must not descend, and {@link #flush} must follow before the commit.
     *
     * @param matches null, or a list that {@link MessageReference#isShort}
     */
    public void enqueue(QueueIndex queue, MessageReference reference, @Nullable MatchList matches) {
        if (events.isEmpty() || events.get(events.size() - 1).offset() != reference.offset()) {
            if (events.size() == EVENTS_PER_RECORD) {
                flush();
            }
            events.add(reference);
        }
        queue.saveForUndo(database.transaction());
        queue.addedToJournal(reference.with(matches));
        Row row = rowsByQueue.computeIfAbsent(queue, unused -> new Row());
        row.mask |= 1L << (events.size() - 1);
        if (matches != null) {
            row.lists = row.lists != null ? row.lists : new MatchList[EVENTS_PER_RECORD];
            row.lists[events.size() - 1] = matches;
        }
    }

    public void flush() {
        Iterator<Map.Entry<QueueIndex, Row>> rows = rowsByQueue.entrySet().iterator();
        for (int part = 0; rows.hasNext(); part++) {
            RecordWriter record = Keys.newValue(Keys.FAN_OUT).number(events.size());
            events.forEach(reference -> reference.writeTo(record.number(reference.offset())));
            int references = 0;
            while (rows.hasNext() && references < REFERENCES_PER_RECORD) {
                Map.Entry<QueueIndex, Row> row = rows.next();
                write(row.getKey(), row.getValue(), record);
                references += Long.bitCount(row.getValue().mask);
            }
            database.transaction().put(Keys.of(Keys.FAN_OUT, events.get(0).offset(), part), record);
            addToBacklog(references);
        }
        events.clear();
        rowsByQueue.clear();
    }

    /** Counts what an earlier run left in the journal. */
    public void load(LongFunction<QueueIndex> queues) {
        database.scan(floor, Keys.endOf(Keys.FAN_OUT), (key, value) -> {
            backlog += read(value, queues, QueueIndex::addedToJournal);
            return true;
        });
    }

    /** Writes the references of the oldest committed record, and tells {@code onWritten} of the queue of each. */
    public <Q extends QueueIndex> void writeNext(LongFunction<Q> queues, Consumer<Q> onWritten) {
        Transaction transaction = database.transaction();
        byte[] start = floor;
        transaction.onFailure(() -> floor = start);
        database.scan(start, Keys.endOf(Keys.FAN_OUT), (key, value) -> {
            floor = Keys.after(key);
            transaction.delete(key);
            addToBacklog(-read(value, queues, (queue, reference) -> {
                transaction.willChange(queue);
                queue.movedFromJournal(reference);
                messages.writeNew(queue, reference);
                onWritten.accept(queues.apply(queue.id));
            }));
            return false;
        });
    }

    private void addToBacklog(long references) {
        backlog += references;
        database.transaction().onFailure(() -> backlog -= references);
    }

    private static void write(QueueIndex queue, Row row, RecordWriter record) {
        (row.lists == null ? record : record.number(WITH_LISTS))
                .number(queue.id)
                .number(row.mask);
        for (long mask = row.mask; row.lists != null && mask != 0; mask &= mask - 1) {
            MatchList list = row.lists[Long.numberOfTrailingZeros(mask)];
            record.flag(list != null);
            if (list != null) {
                list.writeTo(record);
            }
        }
    }

    /** Returns how many references the record has. */
    private static int read(byte[] value, LongFunction<? extends QueueIndex> queues, ReferenceVisitor visitor) {
        RecordReader record = Keys.fields(value);
        MessageReference[] references = new MessageReference[record.intNumber()];
        Arrays.setAll(references, unused -> MessageReference.read(record.number(), record));
        int count = 0;
        while (record.hasMore()) {
            long first = record.number();
            QueueIndex queue = queues.apply(first == WITH_LISTS ? record.number() : first);
            for (long mask = record.number(); mask != 0; mask &= mask - 1, count++) {
                MatchList list = first == WITH_LISTS && record.flag() ? MatchList.read(record) : null;
                visitor.visit(queue, references[Long.numberOfTrailingZeros(mask)].with(list));
            }
        }
        return count;
    }
}

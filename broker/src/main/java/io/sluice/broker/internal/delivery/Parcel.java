package io.sluice.broker.internal.delivery;

import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.util.Ints;
import java.nio.IntBuffer;
import java.util.BitSet;

/**
 * Events of one batch for one connection, each with the ids of the subscriptions that it matched. The events' bytes
 * stay in the batch, which all its parcels share.
 */
public final class Parcel implements Outbox.Item {
    // What the objects and arrays take beside the events' bytes, once the parcel has a batch of its own.
    private static final int OVERHEAD_BYTES = 256;
    private static final int EVENT_OVERHEAD_BYTES = 40;

    // An entry's ints.
    private static final int COUNT = 1;
    private static final int MARK = 2;
    private static final int IDS = 4;

    /** When its batch came from the publisher, unless it is paced. */
    final long readNanos;

    private final boolean isPaced;

    /** Entry after entry: an event, a count, a {@link Mark}, and that many ids. */
    private Ints entries = new Ints();

    private EventBatch events;
    private int lastEntry = -1;
    private int count;
    private long bytes = OVERHEAD_BYTES;
    private boolean hasMarks;

    Parcel(EventBatch events, long readNanos) {
        this(events, readNanos, false);
    }

    private Parcel(EventBatch events, long readNanos, boolean isPaced) {
        this.readNanos = readNanos;
        this.events = events;
        this.isPaced = isPaced;
    }

    /** For events that are read from the store into its own batch. */
    public static Parcel paced() {
        return new Parcel(new EventBatch(), 0, true);
    }

    public EventBatch events() {
        return events;
    }

    /** Entries are at positions from 0 up to this. */
    public int end() {
        return entries.size;
    }

    public int next(int entry) {
        return entry + IDS + idCount(entry);
    }

    public int event(int entry) {
        return entries.items[entry];
    }

    public long mark(int entry) {
        return Ints.longAt(entries.items, entry + MARK);
    }

    /** Whether any of its events is a stored one. */
    public boolean hasMarks() {
        return hasMarks;
    }

    public int idCount(int entry) {
        return entries.items[entry + COUNT];
    }

    public int id(int entry, int index) {
        return entries.items[entry + IDS + index];
    }

    public int count() {
        return count;
    }

    @Override
    public long bytes() {
        return bytes;
    }

    @Override
    public boolean isPaced() {
        return isPaced;
    }

    public void add(int event, long mark, int id) {
        if (lastEntry < 0 || event(lastEntry) != event) {
            lastEntry = entries.size;
            entries.add(event, 0);
            entries.addLong(mark);
            hasMarks |= mark != Mark.NOT_STORED;
            count++;
            bytes += events.length(event) + EVENT_OVERHEAD_BYTES;
        }
        entries.items[lastEntry + COUNT]++;
        entries.add(id);
        bytes += Integer.BYTES;
    }

    IntBuffer ids(int entry) {
        return IntBuffer.wrap(entries.items, entry + IDS, idCount(entry));
    }

    public long bytesOf(int entry) {
        return events.length(event(entry)) + EVENT_OVERHEAD_BYTES + (long) Integer.BYTES * idCount(entry);
    }

    /** For a parcel that is complete. */
    void keepOnly(BitSet staying) {
        Ints kept = new Ints();
        count = staying.cardinality();
        bytes = OVERHEAD_BYTES;
        for (int entry = staying.nextSetBit(0); entry >= 0; entry = staying.nextSetBit(entry + 1)) {
            kept.add(entries.items, entry, next(entry) - entry);
            bytes += bytesOf(entry);
        }
        entries = kept;
        detachIfSparse();
    }

    /** Copies the events out if they are less than half of their batch, which would else be kept alive uncounted. */
    void detachIfSparse() {
        if (bytes * 2 < events.data().length) {
            int length = 0;
            for (int entry = 0; entry < end(); entry = next(entry)) {
                length += events.length(event(entry));
            }
            EventBatch copy = new EventBatch(new byte[length], 0, count);
            for (int entry = 0; entry < end(); entry = next(entry)) {
                copy.add(events, event(entry));
                entries.items[entry] = copy.size() - 1;
            }
            events = copy;
        }
    }
}

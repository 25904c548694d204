package io.sluice.broker.internal.hub;

import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.util.Ints;

/**
 * Events of one batch for one connection, each with the ids of the subscriptions that it matched. The events' bytes
 * stay in the batch, which all its parcels share.
 */
public final class Parcel implements Outbox.Item {
    private static final int OVERHEAD_BYTES = 128;
    private static final int EVENT_OVERHEAD_BYTES = 8;

    /** Entry after entry: an event, a count, and that many ids. */
    private final Ints entries = new Ints();

    private EventBatch events;
    private int lastEntry = -1;
    private long bytes = OVERHEAD_BYTES;

    Parcel(EventBatch events) {
        this.events = events;
    }

    public EventBatch events() {
        return events;
    }

    /** Entries are at positions from 0 up to this. */
    public int end() {
        return entries.size;
    }

    public int next(int entry) {
        return entry + 2 + idCount(entry);
    }

    public int event(int entry) {
        return entries.items[entry];
    }

    public int idCount(int entry) {
        return entries.items[entry + 1];
    }

    public int id(int entry, int index) {
        return entries.items[entry + 2 + index];
    }

    @Override
    public long bytes() {
        return bytes;
    }

    void add(int event, int id) {
        if (lastEntry < 0 || event(lastEntry) != event) {
            lastEntry = entries.size;
            entries.add(event);
            entries.add(0);
            bytes += events.length(event) + EVENT_OVERHEAD_BYTES;
        }
        entries.items[lastEntry + 1]++;
        entries.add(id);
        bytes += Integer.BYTES;
    }

    /** Copies the events out if they are a small part of their batch, which would else be kept alive uncounted. */
    void detachIfSparse() {
        if (bytes * 4 < events.data().length) {
            EventBatch copy = new EventBatch(new byte[(int) bytes], 0, 1);
            for (int entry = 0; entry < end(); entry = next(entry)) {
                copy.add(events, event(entry));
                entries.items[entry] = copy.size() - 1;
            }
            events = copy;
        }
    }
}

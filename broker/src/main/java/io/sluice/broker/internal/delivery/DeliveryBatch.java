package io.sluice.broker.internal.delivery;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.event.OffsetAndFlags;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.util.Ints;
import java.nio.IntBuffer;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import org.agrona.collections.Int2ObjectHashMap;
import org.agrona.collections.Long2LongHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Events for one connection, each with the ids of the subscriptions that it matched. The events' bytes stay in the
 * batch that they came in, which all connections share.
 */
public final class DeliveryBatch implements Outbox.Item {
    private static final int OVERHEAD_BYTES = 256;
    private static final int EVENT_OVERHEAD_BYTES = 40;
    private static final int MATCH_LIST_BYTES = 80;

    // Positions within an entry.
    private static final int COUNT = 1;
    private static final int OFFSET_AND_FLAGS = 2;
    private static final int IDS = 4;

    /** When a live batch was read from its publisher. */
    final long readNanos;

    private final boolean isFromStore;

    /** Entry after entry: an event's number, a count, its {@link OffsetAndFlags}, and that many ids. */
    private Ints entries = new Ints();

    private EventBatch events;

    /** Null until it is charged, for a batch that fills its own events. */
    private @Nullable SharedBytes shared;

    /** The match lists of the entries that have one. Null if none has. */
    private @Nullable Int2ObjectHashMap<MatchList> matchLists;

    /** By offset, when the events were stored. Null unless the consumer has asked. */
    private @Nullable Long2LongHashMap storedTimes;

    /** By offset, how often consumers have failed with the events. Null until there is one. */
    private @Nullable Long2LongHashMap failures;

    private long matchBytes;
    private int lastEntry = -1;
    private int count;
    private long bytes = OVERHEAD_BYTES;
    private boolean hasOffsets;

    private DeliveryBatch(EventBatch events, @Nullable SharedBytes shared, long readNanos, boolean isFromStore) {
        this.events = events;
        this.shared = shared;
        this.readNanos = readNanos;
        this.isFromStore = isFromStore;
    }

    /** For events that come straight from their publisher. */
    public static DeliveryBatch live(EventBatch events, SharedBytes shared, long readNanos) {
        return new DeliveryBatch(events, shared, readNanos, false);
    }

    /** For events that were read from the store. With no {@code shared}, the events are its own and may still grow. */
    public static DeliveryBatch fromStore(EventBatch events, @Nullable SharedBytes shared) {
        return new DeliveryBatch(events, shared, 0, true);
    }

    public EventBatch events() {
        return events;
    }

    /** Whether any of its events is a stored one. */
    public boolean hasOffsets() {
        return hasOffsets;
    }

    public int count() {
        return count;
    }

    /** What it counts for in its connection's buffer: its events, as though nobody shared them. */
    @Override
    public long bytes() {
        return bytes;
    }

    @Override
    public boolean isFromStore() {
        return isFromStore;
    }

    /** Makes room for that many events with one id each. */
    public void reserve(int eventCount) {
        entries.reserve(eventCount * (IDS + 1));
    }

    /** For a subscription to a filter set, the event gets an entry of its own, with its match list. */
    public void add(int event, long offsetAndFlags, int id, @Nullable MatchList matches) {
        if (matches == null) {
            add(event, offsetAndFlags, id);
            return;
        }
        lastEntry = -1;
        add(event, offsetAndFlags, id);
        keep(lastEntry, matches);
        bytes += matches.bytes();
        lastEntry = -1;
    }

    /** An event's ids must be added one after the other. */
    public void add(int event, long offsetAndFlags, int id) {
        if (lastEntry < 0 || event(lastEntry) != event) {
            lastEntry = entries.size;
            entries.add(event, 0);
            entries.addLong(offsetAndFlags);
            hasOffsets |= offsetAndFlags != OffsetAndFlags.NOT_STORED;
            count++;
            bytes += events.length(event) + EVENT_OVERHEAD_BYTES;
        }
        entries.items[lastEntry + COUNT]++;
        entries.add(id);
        bytes += Integer.BYTES;
    }

    public void setStoredTime(long offset, long millis) {
        storedTimes = storedTimes != null ? storedTimes : new Long2LongHashMap(-1);
        storedTimes.put(offset, millis);
    }

    public void setFailures(long offset, int count) {
        failures = failures != null ? failures : new Long2LongHashMap(0);
        failures.put(offset, count);
    }

    int failures(long offset) {
        return failures == null ? 0 : (int) failures.get(offset);
    }

    long storedTime(long offset) {
        return storedTimes == null ? -1 : storedTimes.get(offset);
    }

    @Override
    public void chargeTo(OutboundMemory memory) {
        shared = shared == null ? new SharedBytes(events) : shared;
        memory.retain(shared);
        memory.charge(ownBytes());
    }

    @Override
    public void releaseFrom(OutboundMemory memory) {
        memory.charge(-ownBytes());
        memory.release(requireNonNull(shared));
    }

    /** A batch with the one entry, for one id and with another event. */
    DeliveryBatch replacing(int entry, int id, EventBatch event) {
        DeliveryBatch copy = new DeliveryBatch(event, null, readNanos, isFromStore);
        copy.add(0, offsetAndFlags(entry), id, matches(entry));
        copy.storedTimes = storedTimes;
        copy.failures = failures;
        return copy;
    }

    /** Entries are at positions from 0 up to this. */
    int end() {
        return entries.size;
    }

    int next(int entry) {
        return entry + IDS + idCount(entry);
    }

    int event(int entry) {
        return entries.items[entry];
    }

    long offsetAndFlags(int entry) {
        return Ints.longAt(entries.items, entry + OFFSET_AND_FLAGS);
    }

    int idCount(int entry) {
        return entries.items[entry + COUNT];
    }

    int id(int entry, int index) {
        return entries.items[entry + IDS + index];
    }

    IntBuffer ids(int entry) {
        return IntBuffer.wrap(entries.items, entry + IDS, idCount(entry));
    }

    @Nullable
    MatchList matches(int entry) {
        return matchLists == null ? null : matchLists.get(entry);
    }

    long bytesOf(int entry) {
        MatchList matches = matches(entry);
        return events.length(event(entry))
                + EVENT_OVERHEAD_BYTES
                + (long) Integer.BYTES * idCount(entry)
                + (matches == null ? 0 : matches.bytes());
    }

    /** Drops all other entries. The batch is complete, and charged to that memory. */
    void keepOnly(BitSet staying, OutboundMemory memory) {
        long before = ownBytes();
        Ints kept = new Ints();
        Map<Integer, MatchList> keptLists = new HashMap<>();
        count = staying.cardinality();
        bytes = OVERHEAD_BYTES;
        for (int entry = staying.nextSetBit(0); entry >= 0; entry = staying.nextSetBit(entry + 1)) {
            MatchList matches = matches(entry);
            if (matches != null) {
                keptLists.put(kept.size, matches);
            }
            kept.add(entries.items, entry, next(entry) - entry);
            bytes += bytesOf(entry);
        }
        entries = kept;
        matchLists = null;
        matchBytes = 0;
        keptLists.forEach(this::keep);
        memory.charge(ownBytes() - before);
        compact(memory);
    }

    /**
     * Copies the events out if they are a small part of the shared batch, so that a subscriber which lags does not keep
     * all of it alive. When memory is short, it does so only if the copies of all who share it would be smaller.
     */
    void compact(OutboundMemory memory) {
        SharedBytes before = requireNonNull(shared);
        if (bytes * 2 >= before.size || (memory.isHalfUsed() && bytes * before.references.get() >= before.size)) {
            return;
        }
        int length = 0;
        int headers = 0;
        for (int entry = 0; entry < end(); entry = next(entry)) {
            length += events.length(event(entry));
            headers += events.endOfHeaders(event(entry)) - events.firstHeader(event(entry));
        }
        if (length + (long) SharedBytes.BYTES_PER_HEADER * headers >= before.size / 2) {
            return;
        }
        EventBatch copy = new EventBatch(new byte[length], 0, count);
        for (int entry = 0; entry < end(); entry = next(entry)) {
            copy.add(events, event(entry));
            copy.setTime(copy.size() - 1, events.timeMillis(event(entry)));
            entries.items[entry] = copy.size() - 1;
        }
        events = copy;
        shared = new SharedBytes(copy);
        memory.retain(shared);
        memory.release(before);
    }

    private void keep(int entry, MatchList matches) {
        matchLists = matchLists != null ? matchLists : new Int2ObjectHashMap<>();
        matchLists.put(entry, matches);
        matchBytes += MATCH_LIST_BYTES + matches.bytes();
    }

    private long ownBytes() {
        return OVERHEAD_BYTES + matchBytes + (long) Integer.BYTES * entries.items.length;
    }
}

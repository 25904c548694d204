package io.sluice.rules.internal.state;

import static java.util.Objects.requireNonNull;

import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import io.sluice.rules.StateStore;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * What is due at a later time: timers, and events that wait for the watermark. They come in the order of their times. At one
 * time the timers come first, and within each kind the one that was added first.
 *
 * <p>New entries are in a heap until they are flushed. Stored ones are read a page at a time, once they are due.
 */
public final class Agenda {
    /** The time of the first entry, when there is none. */
    public static final long NEVER = Long.MAX_VALUE;

    private static final byte LETTER = 'A';
    private static final int KEY_BYTES = 1 + 2 * Long.BYTES;
    private static final long ENTRY_BYTES = 64;
    private static final int PAGE_ENTRIES = 256;
    private static final int PAGE_BYTES = 256 << 10;

    /** In an entry's rank, above its sequence number. */
    private static final long IS_EVENT = 1L << 62;

    /** A timer has the address of its cell, and an event its bytes. */
    @SuppressWarnings("ArrayRecordComponent") // Only its order is compared.
    public record Entry(long time, long rank, @Nullable Address timer, byte @Nullable [] event)
            implements Comparable<Entry> {
        @Override
        public int compareTo(Entry other) {
            return time != other.time ? Long.compare(time, other.time) : Long.compare(rank, other.rank);
        }

        private long size() {
            return ENTRY_BYTES + (event == null ? 0 : event.length);
        }

        private byte[] key() {
            // With its sign flipped, a time sorts as its bytes do.
            return ByteBuffer.allocate(KEY_BYTES)
                    .put(LETTER)
                    .putLong(time ^ Long.MIN_VALUE)
                    .putLong(rank)
                    .array();
        }
    }

    private final @Nullable StateStore store;
    private final Totals totals;
    private final ArrayDeque<Entry> page = new ArrayDeque<>(0);
    private PriorityQueue<Entry> fresh = new PriorityQueue<>();

    /** The stored entries that have been taken since the last flush. */
    private List<byte[]> taken = new ArrayList<>();

    /** The place of the first stored entry after the page, without its content. Null if there is none. */
    private @Nullable Entry unread;

    private long freshBytes;

    Agenda(@Nullable StateStore store, Totals totals) {
        this.store = store;
        this.totals = totals;
        if (store != null && totals.stateBytes > 0) {
            readPage(new byte[] {LETTER}, 0);
        }
    }

    public void addTimer(long time, Address cell) {
        add(new Entry(time, totals.nextSequence(), cell, null));
    }

    public void addEvent(long time, byte[] event) {
        add(new Entry(time, IS_EVENT | totals.nextSequence(), null, event));
    }

    public long firstTime() {
        Entry first = earlier(fresh.peek(), firstStored());
        return first == null ? NEVER : first.time;
    }

    /** Takes the first entry, which must be there. */
    public Entry take() {
        Entry stored = firstStored();
        Entry entry;
        if (stored == null || (!fresh.isEmpty() && fresh.element().compareTo(stored) < 0)) {
            entry = fresh.remove();
            freshBytes -= entry.size();
        } else {
            if (page.isEmpty()) {
                readPage(stored.key(), PAGE_ENTRIES);
            }
            entry = page.remove();
            taken.add(entry.key());
        }
        totals.stateBytes -= entry.size();
        return entry;
    }

    long changedBytes() {
        return freshBytes + taken.size() * ENTRY_BYTES;
    }

    void flush() {
        StateStore to = requireNonNull(store);
        taken.forEach(to::delete);
        for (Entry entry : fresh) {
            to.put(
                    entry.key(),
                    entry.timer != null
                            ? entry.timer.write(new RecordWriter()).toArray()
                            : requireNonNull(entry.event));
        }
        Entry first = earlier(fresh.peek(), firstStored());
        unread = first == null ? null : new Entry(first.time, first.rank, null, null);
        page.clear();
        taken = new ArrayList<>();
        fresh = new PriorityQueue<>();
        freshBytes = 0;
    }

    private void add(Entry entry) {
        fresh.add(entry);
        freshBytes += entry.size();
        totals.stateBytes += entry.size();
    }

    private @Nullable Entry firstStored() {
        return page.isEmpty() ? unread : page.element();
    }

    /** Reads only entries that are due. One more gives the place of the rest. */
    private void readPage(byte[] from, int most) {
        unread = null;
        long[] bytes = {0};
        requireNonNull(store).scan(from, new byte[] {LETTER + 1}, (key, value) -> {
            long time = ByteBuffer.wrap(key).getLong(1) ^ Long.MIN_VALUE;
            long rank = ByteBuffer.wrap(key).getLong(1 + Long.BYTES);
            if (page.size() == most || bytes[0] >= PAGE_BYTES || time > totals.watermark) {
                unread = new Entry(time, rank, null, null);
                return false;
            }
            bytes[0] += value.length;
            return page.add(
                    (rank & IS_EVENT) != 0
                            ? new Entry(time, rank, null, value)
                            : new Entry(time, rank, Address.read(new RecordReader(value)), null));
        });
    }

    private static @Nullable Entry earlier(@Nullable Entry one, @Nullable Entry other) {
        return one == null || (other != null && other.compareTo(one) < 0) ? other : one;
    }
}

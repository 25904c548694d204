package io.sluice.rules.internal.run;

import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import java.util.Arrays;

/** The stored events that a row was made from. Events that have no offset only count. */
public final class Sources {
    /** How many offsets a row remembers beside the least and the greatest. */
    public static final int MAX_LISTED = 100;

    private static final long[] NONE = {};

    private long count;
    private long first;
    private long last;
    private int hops;
    private long[] listed = NONE;
    private int size;

    public long count() {
        return count;
    }

    public long firstOffset() {
        return first;
    }

    public long lastOffset() {
        return last;
    }

    /** The most rules that any of them had come through. */
    public int hops() {
        return hops;
    }

    /** The offsets of the earliest, in the order of their times. */
    public long[] listed() {
        return Arrays.copyOf(listed, size);
    }

    static Sources read(RecordReader in) {
        Sources sources = new Sources();
        sources.count = in.number();
        sources.first = in.number();
        sources.last = sources.first + in.number();
        sources.hops = in.intNumber();
        sources.size = in.intNumber();
        sources.listed = new long[sources.size];
        for (int i = 0; i < sources.size; i++) {
            sources.listed[i] = (i == 0 ? sources.first : sources.listed[i - 1]) + in.signed();
        }
        return sources;
    }

    Sources add(Input input) {
        count++;
        if (input.offset != 0) {
            widen(input.offset, input.offset, input.hops);
            list(input.offset);
        }
        return this;
    }

    void merge(Sources later) {
        count += later.count;
        if (later.first != 0) {
            widen(later.first, later.last, later.hops);
        }
        for (int i = 0; i < later.size && size < MAX_LISTED; i++) {
            list(later.listed[i]);
        }
    }

    long size() {
        return 48 + (long) size * Long.BYTES;
    }

    void write(RecordWriter out) {
        out.number(count).number(first).number(last - first).number(hops).number(size);
        for (int i = 0; i < size; i++) {
            out.signed(listed[i] - (i == 0 ? first : listed[i - 1]));
        }
    }

    private void widen(long least, long greatest, int otherHops) {
        first = first == 0 ? least : Math.min(first, least);
        last = Math.max(last, greatest);
        hops = Math.max(hops, otherHops);
    }

    /** An event that matched several filters of a set comes several times in a row. */
    private void list(long offset) {
        if (size < MAX_LISTED && (size == 0 || listed[size - 1] != offset)) {
            listed = size < listed.length ? listed : Arrays.copyOf(listed, Math.min(MAX_LISTED, 2 * size + 1));
            listed[size++] = offset;
        }
    }
}

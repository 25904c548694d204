package io.sluice.rules.internal.state;

import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import io.sluice.rules.StateStore;
import org.jspecify.annotations.Nullable;

/** What a rule knows of itself. It is stored with the rest of its state. Times are in microseconds since 1970. */
public final class Totals {
    /** The watermark before the first event. */
    public static final long NO_TIME = Long.MIN_VALUE;

    private static final byte[] KEY = {'T'};

    public long watermark = NO_TIME;
    public long greatestTime = NO_TIME;

    /** The events that it took, the late ones among them. With a set, each match counts. */
    public long inputs;

    public long rows;

    /** The events that were older than the watermark, or had no time. */
    public long late;

    /** The other events, and the rows, that were beyond a limit. */
    public long failed;

    /** For a hopping window, a key counts once for each window that is open. */
    public long keys;

    public long stateBytes;

    /** For a caller that stopped in the middle of an event's matches: how many of them are done. */
    public int matchesDone;

    private long sequence;

    /** Those of a new rule, if the store has none. */
    public static Totals read(@Nullable StateStore store) {
        byte[] stored = store == null ? null : store.get(KEY);
        return stored == null ? new Totals() : read(new RecordReader(stored));
    }

    /** A number that it has not given before. */
    public long nextSequence() {
        return ++sequence;
    }

    public Totals copy() {
        return read(new RecordReader(toBytes()));
    }

    void write(StateStore store) {
        store.put(KEY, toBytes());
    }

    private static Totals read(RecordReader in) {
        Totals totals = new Totals();
        totals.watermark = in.signed();
        totals.greatestTime = in.signed();
        totals.sequence = in.number();
        totals.inputs = in.number();
        totals.rows = in.number();
        totals.late = in.number();
        totals.failed = in.number();
        totals.keys = in.number();
        totals.stateBytes = in.number();
        totals.matchesDone = in.intNumber();
        return totals;
    }

    private byte[] toBytes() {
        return new RecordWriter()
                .signed(watermark)
                .signed(greatestTime)
                .number(sequence)
                .number(inputs)
                .number(rows)
                .number(late)
                .number(failed)
                .number(keys)
                .number(stateBytes)
                .number(matchesDone)
                .toArray();
    }
}

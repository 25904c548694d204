package io.sluice.rules.internal.run;

import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import io.sluice.core.internal.value.Value;
import io.sluice.rules.internal.state.Address;
import io.sluice.rules.internal.state.Cell;
import io.sluice.rules.internal.state.Key;
import io.sluice.rules.internal.state.State;
import io.sluice.rules.internal.syntax.Aggregate;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A row at each event, over those that are less than a duration older.
 *
 * <p>A key's events are numbered. Each has a {@link Summary}, and so has each aligned block of 2, 4, 8… of them, as in a segment
 * tree. Any range is then covered by a logarithmic number of blocks. Subtracting the events that leave would cost less, but
 * cannot do MIN, and lets rounding errors pile up.
 */
final class SlidingWindows implements ClauseOperator {
    /** A block's address has its first event's number above this many bits, which hold the logarithm of its length. */
    private static final int LEVEL_BITS = 6;

    /** The numbers of a key's events in the window, and its distinct values. */
    private final class Range extends Cell {
        final DistinctCount[] distincts = new DistinctCount[distinctPlaces.length];
        long first;
        long end;

        Range() {
            Arrays.setAll(distincts, i -> new DistinctCount(state));
        }

        Range(RecordReader in) {
            this();
            first = in.number();
            end = in.number();
            Arrays.stream(distincts).forEach(distinct -> distinct.read(in));
        }

        @Override
        protected long size() {
            return (1L + distincts.length) * Accumulator.BYTES;
        }

        @Override
        protected void write(RecordWriter out) {
            out.number(first).number(end);
            Arrays.stream(distincts).forEach(distinct -> distinct.write(out));
        }
    }

    private final long duration;
    private final List<Aggregate> aggregates;
    private final int[] distinctPlaces;
    private final State state;
    private final RowWriter rows;

    SlidingWindows(long duration, List<Aggregate> aggregates, State state, RowWriter rows) {
        this.duration = duration;
        this.aggregates = aggregates;
        this.distinctPlaces = IntStream.range(0, aggregates.size())
                .filter(i -> aggregates.get(i).kind() == Aggregate.Kind.COUNT_DISTINCT)
                .toArray();
        this.state = state;
        this.rows = rows;
    }

    @Override
    public void onEvent(Input input) {
        Address address = Address.ofKey(input.key);
        Range range = state.find(address, Range::new);
        if (range == null) {
            range = new Range();
            state.agenda.addTimer(input.time + duration, address);
        }
        append(range, input);
        Summary all = newSummary();
        for (long at = range.first; at < range.end; ) {
            int level = highestLevel(at, range.end);
            all.merge(block(input.key, at, level));
            at += 1L << level;
        }
        Value[] results = all.results();
        for (int i = 0; i < distinctPlaces.length; i++) {
            range.distincts[i].add(input.arguments[distinctPlaces[i]]);
            results[distinctPlaces[i]] = range.distincts[i].result();
        }
        state.save(address, range);
        rows.ofWindow(input.fields, input, results, all.sources, input.time - duration, input.time);
    }

    /** The key's oldest event leaves, with the blocks that start at it. */
    @Override
    public void onTimer(Address cell, long time) {
        Range range = state.get(cell, Range::new);
        for (int i = 0; i < distinctPlaces.length; i++) {
            range.distincts[i].remove(block(cell.key(), range.first, 0)
                    .accumulators[distinctPlaces[i]]
                    .result());
        }
        for (int level = highestLevel(range.first, range.end); level >= 0; level--) {
            state.remove(addressOf(cell.key(), range.first, level), block(cell.key(), range.first, level));
        }
        if (++range.first == range.end) {
            state.remove(cell, range);
        } else {
            state.save(cell, range);
            state.agenda.addTimer(block(cell.key(), range.first, 0).firstTime + duration, cell);
        }
    }

    @Override
    public boolean addsKey(Input input) {
        return state.find(Address.ofKey(input.key), Range::new) == null;
    }

    @Override
    public boolean addsParts(Input input) {
        return true;
    }

    /** Adds the event, and the blocks that it completes. */
    private void append(Range range, Input input) {
        Summary newest = newSummary();
        newest.add(input);
        state.save(addressOf(input.key, range.end++, 0), newest);
        for (int level = 1; range.end % (1L << level) == 0 && range.end - (1L << level) >= range.first; level++) {
            long start = range.end - (1L << level);
            Summary both = newSummary();
            both.merge(block(input.key, start, level - 1));
            both.merge(newest);
            state.save(addressOf(input.key, start, level), both);
            newest = both;
        }
    }

    private Summary block(Key key, long start, int level) {
        return state.get(addressOf(key, start, level), in -> new Summary(newAccumulators(), in));
    }

    private Summary newSummary() {
        return new Summary(newAccumulators(), Input.NO_VALUES);
    }

    /** In place of a distinct count, an event's summary has its value, which is needed when the event leaves. */
    private Accumulator[] newAccumulators() {
        Accumulator[] accumulators = new Accumulator[aggregates.size()];
        for (int i = 0; i < accumulators.length; i++) {
            Aggregate.Kind kind = aggregates.get(i).kind();
            accumulators[i] = Accumulator.of(kind == Aggregate.Kind.COUNT_DISTINCT ? Aggregate.Kind.FIRST : kind);
        }
        return accumulators;
    }

    /** Of the longest block that starts there, and does not pass the end. */
    private static int highestLevel(long start, long end) {
        return Math.min(Long.numberOfTrailingZeros(start), Long.SIZE - 1 - Long.numberOfLeadingZeros(end - start));
    }

    private static Address addressOf(Key key, long start, int level) {
        return new Address(Address.Kind.PART, start << LEVEL_BITS | level, key);
    }
}

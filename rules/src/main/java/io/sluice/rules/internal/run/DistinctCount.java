package io.sluice.rules.internal.run;

import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import io.sluice.core.internal.value.Value;
import io.sluice.rules.internal.state.Address;
import io.sluice.rules.internal.state.Cell;
import io.sluice.rules.internal.state.Key;
import io.sluice.rules.internal.state.State;
import io.sluice.rules.internal.state.Values;

/** An exact COUNT(DISTINCT). Each value has a cell of its own, so that no cell grows with their number. */
final class DistinctCount extends Accumulator {
    /** The cells of one count are linked, so that they can be deleted a few at a time. */
    private static final class Seen extends Cell {
        /** Empty for the first. */
        final Key previous;

        long times;

        Seen(Key previous) {
            this.previous = previous;
        }

        Seen(RecordReader in) {
            this(Key.read(in));
            times = in.number();
        }

        @Override
        protected long size() {
            return Long.BYTES;
        }

        @Override
        protected void write(RecordWriter out) {
            previous.write(out);
            out.number(times);
        }
    }

    private final State state;
    private long id;
    private long count;
    private Key newest = Key.NONE;

    DistinctCount(State state) {
        this.state = state;
    }

    /** Deletes one cell of a count that has been {@link #discard discarded}, and sets the timer for the next. */
    static void onTimer(State state, Address address, long time) {
        Seen seen = state.get(address, Seen::new);
        state.remove(address, seen);
        if (!seen.previous.equals(Key.NONE)) {
            state.agenda.addTimer(time, new Address(Address.Kind.DISTINCT, address.number(), seen.previous));
        }
    }

    @Override
    void add(Value value) {
        if (Values.isNull(value)) {
            return;
        }
        id = id == 0 ? state.totals.nextSequence() : id;
        Address address = addressOf(Key.of(value));
        Seen seen = state.find(address, Seen::new);
        if (seen == null) {
            seen = new Seen(newest);
            newest = address.key();
            count++;
        }
        seen.times++;
        state.save(address, seen);
    }

    /** Takes back an {@link #add}. A count that does so must be emptied this way, and never discarded. */
    void remove(Value value) {
        if (Values.isNull(value)) {
            return;
        }
        Address address = addressOf(Key.of(value));
        Seen seen = state.get(address, Seen::new);
        if (--seen.times == 0) {
            state.remove(address, seen);
            count--;
        } else {
            state.save(address, seen);
        }
    }

    /** Has its cells deleted. {@code time} is the present. */
    void discard(long time) {
        if (count > 0) {
            state.agenda.addTimer(time, addressOf(newest));
        }
    }

    @Override
    void merge(Accumulator later) {
        throw new UnsupportedOperationException("a sliding window adds and removes its distinct values one by one");
    }

    @Override
    Value result() {
        return Value.Num.of(count);
    }

    @Override
    void write(RecordWriter out) {
        newest.write(out.number(id).number(count));
    }

    @Override
    void read(RecordReader in) {
        id = in.number();
        count = in.number();
        newest = Key.read(in);
    }

    private Address addressOf(Key value) {
        return new Address(Address.Kind.DISTINCT, id, value);
    }
}

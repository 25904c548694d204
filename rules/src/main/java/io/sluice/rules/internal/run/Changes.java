package io.sluice.rules.internal.run;

import static java.util.Objects.requireNonNullElseGet;

import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import io.sluice.rules.internal.state.Address;
import io.sluice.rules.internal.state.Cell;
import io.sluice.rules.internal.state.Key;
import io.sluice.rules.internal.state.State;

/** ON CHANGE OF. A key's last values are kept for as long as the rule is. */
final class Changes implements ClauseOperator {
    private static final class Last extends Cell {
        Key values = Key.NONE;

        static Last read(RecordReader in) {
            Last last = new Last();
            last.values = Key.read(in);
            return last;
        }

        @Override
        protected long size() {
            return (long) Accumulator.BYTES + values.length();
        }

        @Override
        protected void write(RecordWriter out) {
            values.write(out);
        }
    }

    private final State state;
    private final RowWriter rows;

    Changes(State state, RowWriter rows) {
        this.state = state;
        this.rows = rows;
    }

    @Override
    public void onEvent(Input input) {
        Address address = Address.ofKey(input.key);
        Last last = requireNonNullElseGet(state.find(address, Last::read), Last::new);
        if (!last.values.equals(input.watched)) {
            last.values = input.watched;
            state.save(address, last);
            rows.ofEvent(input);
        }
    }

    @Override
    public boolean addsKey(Input input) {
        return state.find(Address.ofKey(input.key), Last::read) == null;
    }
}

package io.sluice.rules.internal.run;

import static java.util.Objects.requireNonNullElseGet;

import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import io.sluice.rules.internal.state.Address;
import io.sluice.rules.internal.state.Cell;
import io.sluice.rules.internal.state.State;
import io.sluice.rules.internal.syntax.Clause;

/** AT MOST n PER d. A key counts the events that it gave, and each of those has a timer that takes it off the count. */
final class Throttles implements ClauseOperator {
    private static final class Given extends Cell {
        long count;

        static Given read(RecordReader in) {
            Given given = new Given();
            given.count = in.number();
            return given;
        }

        @Override
        protected long size() {
            return Long.BYTES;
        }

        @Override
        protected void write(RecordWriter out) {
            out.number(count);
        }
    }

    private final Clause.Throttle clause;
    private final State state;
    private final RowWriter rows;

    Throttles(Clause.Throttle clause, State state, RowWriter rows) {
        this.clause = clause;
        this.state = state;
        this.rows = rows;
    }

    @Override
    public void onEvent(Input input) {
        Address address = Address.ofKey(input.key);
        Given given = requireNonNullElseGet(state.find(address, Given::read), Given::new);
        if (given.count < clause.most()) {
            given.count++;
            state.save(address, given);
            state.agenda.addTimer(input.time + clause.period(), address);
            rows.ofEvent(input);
        }
    }

    @Override
    public void onTimer(Address cell, long time) {
        Given given = state.get(cell, Given::read);
        if (--given.count == 0) {
            state.remove(cell, given);
        } else {
            state.save(cell, given);
        }
    }

    @Override
    public boolean addsKey(Input input) {
        return state.find(Address.ofKey(input.key), Given::read) == null;
    }

    @Override
    public boolean addsParts(Input input) {
        Given given = state.find(Address.ofKey(input.key), Given::read);
        return given == null || given.count < clause.most();
    }
}

package io.sluice.rules.internal.run;

import io.sluice.rules.internal.state.Address;
import io.sluice.rules.internal.state.State;

/** SILENT FOR. A key keeps its last event, and has one timer, which is set again if events have come since. */
final class Silences implements ClauseOperator {
    private final long duration;
    private final State state;
    private final RowWriter rows;

    Silences(long duration, State state, RowWriter rows) {
        this.duration = duration;
        this.state = state;
        this.rows = rows;
    }

    @Override
    public void onEvent(Input input) {
        Address address = Address.ofKey(input.key);
        KeptEvent last = state.find(address, KeptEvent::read);
        if (last == null) {
            last = new KeptEvent(input);
            state.agenda.addTimer(input.time + duration, address);
        }
        last.input = input;
        state.save(address, last);
    }

    @Override
    public void onTimer(Address cell, long time) {
        KeptEvent last = state.get(cell, KeptEvent::read);
        if (last.input.time + duration > time) {
            state.agenda.addTimer(last.input.time + duration, cell);
        } else {
            state.remove(cell, last);
            rows.ofEvent(last.input);
        }
    }

    @Override
    public boolean addsKey(Input input) {
        return state.find(Address.ofKey(input.key), KeptEvent::read) == null;
    }
}

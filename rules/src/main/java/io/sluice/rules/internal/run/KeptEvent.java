package io.sluice.rules.internal.run;

import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import io.sluice.rules.internal.state.Cell;

/** A cell that holds one event. */
final class KeptEvent extends Cell {
    Input input;

    /** For a follower that was interrupted: the number of the last waiting event that it has met. */
    long progress;

    KeptEvent(Input input) {
        this.input = input;
    }

    static KeptEvent read(RecordReader in) {
        KeptEvent kept = new KeptEvent(Input.read(in));
        kept.progress = in.number();
        return kept;
    }

    @Override
    protected long size() {
        return input.size();
    }

    @Override
    protected void write(RecordWriter out) {
        input.write(out).number(progress);
    }
}

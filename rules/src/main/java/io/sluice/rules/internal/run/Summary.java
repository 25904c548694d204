package io.sluice.rules.internal.run;

import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import io.sluice.core.internal.value.Value;
import io.sluice.rules.internal.state.Cell;
import io.sluice.rules.internal.state.Values;
import java.util.Arrays;

/** The partial aggregates of some events, with the times of the first and the last. */
final class Summary extends Cell {
    final Accumulator[] accumulators;

    /** Those of the first event, from which a row's keys are evaluated. */
    final Value[] fields;

    final Sources sources;
    long firstTime;
    long lastTime;

    private final long fieldBytes;

    Summary(Accumulator[] accumulators, Value[] fields) {
        this(accumulators, fields, new Sources());
    }

    /** Fills the accumulators in. */
    Summary(Accumulator[] accumulators, RecordReader in) {
        this(accumulators, Values.readAll(in), Sources.read(in));
        firstTime = in.signed();
        lastTime = firstTime + in.number();
        for (Accumulator accumulator : accumulators) {
            accumulator.read(in);
        }
    }

    private Summary(Accumulator[] accumulators, Value[] fields, Sources sources) {
        this.accumulators = accumulators;
        this.fields = fields;
        this.sources = sources;
        this.fieldBytes = Values.size(fields);
    }

    void add(Input input) {
        firstTime = sources.count() == 0 ? input.time : firstTime;
        lastTime = input.time;
        sources.add(input);
        for (int i = 0; i < accumulators.length; i++) {
            accumulators[i].add(input.arguments[i]);
        }
    }

    void merge(Summary later) {
        firstTime = sources.count() == 0 ? later.firstTime : firstTime;
        lastTime = later.lastTime;
        sources.merge(later.sources);
        for (int i = 0; i < accumulators.length; i++) {
            accumulators[i].merge(later.accumulators[i]);
        }
    }

    Value[] results() {
        Value[] results = new Value[accumulators.length];
        Arrays.setAll(results, i -> accumulators[i].result());
        return results;
    }

    @Override
    protected long size() {
        long size = fieldBytes + sources.size();
        for (Accumulator accumulator : accumulators) {
            size += accumulator.size();
        }
        return size;
    }

    @Override
    protected void write(RecordWriter out) {
        Values.write(fields, out);
        sources.write(out);
        out.signed(firstTime).number(lastTime - firstTime);
        for (Accumulator accumulator : accumulators) {
            accumulator.write(out);
        }
    }
}

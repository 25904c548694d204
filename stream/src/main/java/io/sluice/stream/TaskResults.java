package io.sluice.stream;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/** One worker's way into the collector. In an ordered farm, it holds a result back until it knows whether it is the task's last. */
final class TaskResults<O> implements Emitter<O> {
    private final Collector<O> collector;
    private final boolean ordered;
    private long ticket;
    private @Nullable O held;

    TaskResults(Collector<O> collector, boolean ordered) {
        this.collector = collector;
        this.ordered = ordered;
    }

    void begin(long ticket) {
        this.ticket = ticket;
    }

    @Override
    public void emit(O result) {
        requireNonNull(result, "a stage emitted null");
        O ready = ordered ? held : result;
        if (ready != null) {
            collector.emit(ticket, ready);
        }
        if (ordered) {
            held = result;
        }
    }

    void complete() {
        O last = held;
        held = null;
        collector.complete(ticket, last);
    }
}

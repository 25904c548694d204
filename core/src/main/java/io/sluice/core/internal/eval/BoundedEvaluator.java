package io.sluice.core.internal.eval;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.core.Event;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.util.MemoryPool;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/** Gives the {@link Evaluator}'s answers for one event, within a number of steps. One thread owns it. */
public final class BoundedEvaluator implements AutoCloseable {
    private final EventBatch events;
    private final int event;
    private final long maxSteps;
    private @Nullable Evaluator evaluator;
    private long steps;

    public BoundedEvaluator(EventBatch events, int event, long maxSteps, MemoryPool memory, boolean waitsForMemory) {
        this.events = events;
        this.event = event;
        this.maxSteps = maxSteps;
    }

    public boolean matches(Expr condition) {
        if (Thread.currentThread().isInterrupted()) {
            throw new CancellationException("interrupted");
        }
        steps += evaluator == null ? events.length(event) : 1;
        if (steps > maxSteps) {
            throw OverLimitException.ofSteps(maxSteps);
        }
        if (evaluator == null) {
            evaluator = new Evaluator(new EventScope(copy()));
        }
        return evaluator.matches(condition);
    }

    public long steps() {
        return steps;
    }

    @Override
    public void close() {
        evaluator = null;
    }

    private Event copy() {
        byte[] data = events.data();
        Event copy = Event.of(events.body(event), events.isRow(event) ? Event.Format.ROW : Event.Format.JSON)
                .withTopic(events.topic(event));
        for (int h = events.firstHeader(event); h < events.endOfHeaders(event); h++) {
            if (events.nameLength(h) != 1 || data[events.nameAt(h)] != (byte) 0xFF) {
                copy = copy.withHeader(
                        new String(data, events.nameAt(h), events.nameLength(h), UTF_8),
                        new String(data, events.valueAt(h), events.valueLength(h), UTF_8));
            }
        }
        return copy;
    }
}

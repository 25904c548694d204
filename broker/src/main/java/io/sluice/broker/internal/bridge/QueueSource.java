package io.sluice.broker.internal.bridge;

import java.util.List;
import java.util.function.LongSupplier;

/** Reads a queue, here or on another broker, a batch at a time. Each request acknowledges the batch before. */
final class QueueSource implements Endpoint.Source {
    /** As {@link Outlet#take}. */
    interface Taker {
        Outlet.Taken take(Position acknowledged, boolean mayWait);
    }

    private final Taker taker;
    private final LongSupplier depth;
    private Position acknowledged;
    private Position reported;
    private long waiting;
    private boolean hasTakenSinceLag;

    /** Throws at once if the queue cannot be read. */
    QueueSource(Taker taker, LongSupplier depth, Endpoint.Sink sink) {
        this.taker = taker;
        this.depth = depth;
        this.acknowledged = sink.positions().getOrDefault("", Position.START);
        this.reported = acknowledged;
        this.waiting = taker.take(acknowledged, false).waiting();
        this.hasTakenSinceLag = true;
    }

    /** The name of the queue that keeps a bridge's events. */
    static String queueOf(String bridgeId) {
        return "bridge:" + bridgeId;
    }

    @Override
    public List<Batch> poll(boolean isIdle) {
        if (!isIdle) {
            return List.of();
        }
        Batch batch = take(true);
        return batch.end().equals(acknowledged) ? List.of() : List.of(batch);
    }

    @Override
    public void acknowledge(String partition, Position position) {
        acknowledged = position;
    }

    @Override
    public long lag() {
        // Each batch comes with the depth, but none is taken while the sink keeps the bridge waiting.
        waiting = hasTakenSinceLag ? waiting : depth.getAsLong();
        hasTakenSinceLag = false;
        return waiting;
    }

    @Override
    public void close() {
        if (!acknowledged.equals(reported)) {
            Batch unused = take(false);
        }
    }

    private Batch take(boolean mayWait) {
        Outlet.Taken taken = taker.take(acknowledged, mayWait);
        reported = acknowledged;
        waiting = taken.waiting();
        hasTakenSinceLag = true;
        return taken.batch();
    }
}

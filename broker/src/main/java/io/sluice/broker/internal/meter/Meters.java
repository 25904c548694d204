package io.sluice.broker.internal.meter;

import java.util.concurrent.atomic.LongAdder;

/** All that one broker has counted since it started. docs/monitoring.md says what each means. For any thread. */
public final class Meters {
    public final long startNanos = System.nanoTime();

    public final LongAdder published = new LongAdder();
    public final LongAdder publishedBytes = new LongAdder();
    public final LongAdder unmatched = new LongAdder();
    public final LongAdder matches = new LongAdder();
    public final LongAdder delivered = new LongAdder();

    public final Tally refused = new Tally("bad_topic", "too_large", "forbidden", "backlog_full", "storage");
    public final Tally dropped = new Tally("shed", "disconnected", "repeat", "dead_letter", "expired", "too_large");
    public final Tally connections = new Tally("native", "stomp", "mqtt", "http");
    public final Tally disconnects =
            new Tally("client", "slow_subscriber", "timeout", "unauthenticated", "limit_reached");

    // Each runs from when the first event of a batch was read.
    public final Histogram matchLatency = new Histogram();
    public final Histogram publishLatency = new Histogram();
    public final Histogram deliveryLatency = new Histogram();

    public final RecentEvents recent;

    public Meters(long recentBytes) {
        this.recent = new RecentEvents(recentBytes);
    }
}

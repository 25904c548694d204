package io.sluice.broker.internal.metrics;

import io.sluice.broker.internal.runtime.Clock;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** All that one broker has counted since it started. docs/monitoring.md says what each means. For any thread. */
public final class Meters {

    public final LongAdder published = new LongAdder();
    public final LongAdder publishedBytes = new LongAdder();
    public final LongAdder relayed = new LongAdder();
    public final LongAdder unmatched = new LongAdder();
    public final LongAdder repairedBodies = new LongAdder();
    public final LongAdder unreadableBodies = new LongAdder();
    public final LongAdder matches = new LongAdder();
    public final LongAdder delivered = new LongAdder();

    public final LabelledCounter refused =
            new LabelledCounter("bad_topic", "too_large", "forbidden", "backlog_full", "storage");
    public final LabelledCounter dropped = new LabelledCounter(
            "shed",
            "disconnected",
            "repeat",
            "dead_letter",
            "expired",
            "too_large",
            "queue_full",
            "purged",
            "unselected");
    public final LabelledCounter connections = new LabelledCounter();
    public final LabelledCounter disconnects =
            new LabelledCounter("client", "slow_subscriber", "timeout", "unauthenticated", "limit_reached");

    public final LabelledCounter logins = new LabelledCounter("accepted", "refused");
    public final LabelledCounter reloads = new LabelledCounter("done", "failed");

    /** Tries to post an event to a webhook, by outcome. */
    public final LabelledCounter posts = new LabelledCounter("delivered", "rejected", "timeout", "unreachable");

    // Each runs from when the first event of a batch was read.
    public final Histogram matchLatency = new Histogram();
    public final Histogram publishLatency = new Histogram();
    public final Histogram deliveryLatency = new Histogram();

    public final RecentEvents recent;

    /** Why the users or the certificates are not those of their files, or null. */
    public volatile @Nullable String reloadError;

    /** The time of the newest checkpoint of which a backup has been finished, or 0. */
    public final LongAccumulator lastBackupMillis = new LongAccumulator(Math::max, 0);

    private final Clock clock;
    private final long startNanos;

    public Meters(long recentBytes, Clock clock) {
        this.recent = new RecentEvents(recentBytes, clock);
        this.clock = clock;
        this.startNanos = clock.nanoTime();
    }

    public double uptimeSeconds() {
        return TimeUnit.NANOSECONDS.toMillis(clock.nanoTime() - startNanos) / 1e3;
    }
}

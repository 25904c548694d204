package io.sluice.broker.internal.inspect;

import io.sluice.broker.internal.access.User;
import io.sluice.broker.internal.hub.Hub;
import io.sluice.broker.internal.meter.Histogram;
import io.sluice.broker.internal.meter.Meters;
import java.util.List;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.DoubleStream;
import java.util.stream.LongStream;

/** The broker's figures as JSON. */
final class Status {
    static final String VERSION =
            Objects.requireNonNullElse(Status.class.getPackage().getImplementationVersion(), "unknown");

    private Status() {}

    static Json of(Hub hub, Census census, User viewer) {
        Meters meters = hub.meters;
        return new Json()
                .with("version", VERSION)
                .with("uptime_seconds", uptimeSeconds(meters))
                .with("user", viewer.name().isEmpty() ? null : viewer.name())
                .with(
                        "engine",
                        new Json()
                                .with("name", hub.engine.name())
                                .with("threads", hub.engine.threads())
                                .with("simd", hub.engine.isVectorized())
                                .with("state", new TreeMap<>(hub.engine.state())))
                .with(
                        "events",
                        new Json()
                                .with("published", meters.published.sum())
                                .with("published_bytes", meters.publishedBytes.sum())
                                .with("unmatched", meters.unmatched.sum())
                                .with("matches", meters.matches.sum())
                                .with("delivered", meters.delivered.sum())
                                .with("refused", meters.refused.counts())
                                .with("dropped", meters.dropped.counts()))
                .with(
                        "latency",
                        new Json()
                                .with(
                                        "bounds_seconds",
                                        DoubleStream.of(Histogram.bounds())
                                                .filter(Double::isFinite)
                                                .boxed()
                                                .toList())
                                .with("match", counts(meters.matchLatency))
                                .with("publish", counts(meters.publishLatency))
                                .with("delivery", counts(meters.deliveryLatency)))
                .with("connections", meters.connections.counts())
                .with("disconnects", meters.disconnects.counts())
                .with("subscriptions", census.subscriptions())
                .with("unindexed_subscriptions", census.unindexed())
                .with(
                        "backlogs",
                        new Json()
                                .with("events", census.backlogEvents())
                                .with("bytes", census.backlogBytes())
                                .with(
                                        "largest",
                                        census.largestBacklogs(viewer).stream()
                                                .map(backlog -> new Json()
                                                        .with("name", backlog.name())
                                                        .with("events", backlog.backlogEvents())
                                                        .with("bytes", backlog.backlogBytes()))
                                                .toList()))
                .with(
                        "store",
                        new Json()
                                .with("bytes", hub.keeper.condition().bytes())
                                .with("accepting", hub.keeper.condition().isAccepting()))
                .with(
                        "memory",
                        new Json()
                                .with("buffered_bytes", hub.budget.used())
                                .with("buffer_limit_bytes", hub.limits.totalBufferBytes())
                                .with("heap_bytes", heapBytes())
                                .with("heap_limit_bytes", Runtime.getRuntime().maxMemory()));
    }

    static double uptimeSeconds(Meters meters) {
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - meters.startNanos) / 1e3;
    }

    /** Garbage included. */
    static long heapBytes() {
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }

    private static List<Long> counts(Histogram histogram) {
        return LongStream.of(histogram.counts()).boxed().toList();
    }
}

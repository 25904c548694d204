package io.sluice.broker.internal.admin;

import io.sluice.broker.internal.metrics.Histogram;
import io.sluice.broker.internal.metrics.Meters;
import io.sluice.broker.internal.routing.SubscriptionInfo;
import io.sluice.broker.internal.security.User;
import java.util.List;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.DoubleStream;
import java.util.stream.LongStream;

/** The broker's figures as JSON. */
final class Status {
    static final String VERSION =
            Objects.requireNonNullElse(Status.class.getPackage().getImplementationVersion(), "unknown");

    private Status() {}

    static Json of(Meters meters, RunningEngine engine, Snapshot now) {
        Gauges gauges = now.gauges();
        SubscriptionStats stats = now.subscriptions();
        User viewer = now.viewer();
        return new Json()
                .with("version", VERSION)
                .with("uptime_seconds", meters.uptimeSeconds())
                .with("user", viewer.name().isEmpty() ? null : viewer.name())
                .with(
                        "engine",
                        new Json()
                                .with("name", engine.name())
                                .with("threads", engine.threads())
                                .with("simd", engine.isVectorized())
                                .with("state", new TreeMap<>(engine.state())))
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
                .with("logins", meters.logins.counts())
                .with("sessions", now.clients().sessions())
                .with("reload_error", viewer.isAdmin() ? meters.reloadError : null)
                .with("webhook_posts", meters.posts.counts())
                .with("subscriptions", stats.subscriptions())
                .with("unindexed_subscriptions", stats.unindexed())
                .with(
                        "backlogs",
                        new Json()
                                .with("events", stats.backlogEvents())
                                .with("bytes", stats.backlogBytes())
                                .with("largest", backlogs(now.largestBacklogs()))
                                .with("full_count", now.fullQueues().size())
                                .with("full", backlogs(now.visibleFullQueues())))
                .with("sets", sets(now))
                .with(
                        "store",
                        new Json()
                                .with("bytes", gauges.storeBytes())
                                .with("accepting", gauges.isStoreAccepting())
                                .with("epoch", gauges.epoch()))
                .with(
                        "memory",
                        new Json()
                                .with("buffered_bytes", gauges.bufferedBytes())
                                .with("buffer_limit_bytes", gauges.bufferLimitBytes())
                                .with("subscription_bytes", gauges.subscriptionBytes())
                                .with("subscription_limit_bytes", gauges.subscriptionLimitBytes())
                                .with("heap_bytes", heapBytes())
                                .with("heap_limit_bytes", Runtime.getRuntime().maxMemory()));
    }

    /** Garbage included. */
    static long heapBytes() {
        return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }

    private static List<Json> backlogs(List<SubscriptionInfo> queues) {
        return queues.stream()
                .map(queue -> new Json()
                        .with("name", queue.name())
                        .with("events", queue.backlogEvents())
                        .with("bytes", queue.backlogBytes()))
                .toList();
    }

    private static Json sets(Snapshot now) {
        return new Json()
                .with("count", now.sets().sets())
                .with("filters", now.sets().filters())
                .with("unindexed_filters", now.subscriptions().unindexedInSets())
                .with(
                        "largest",
                        now.sets().largest().stream()
                                .map(set -> new Json()
                                        .with("name", set.name())
                                        .with("filters", set.filters())
                                        .with("matches", set.matches()))
                                .toList());
    }

    private static List<Long> counts(Histogram histogram) {
        return LongStream.of(histogram.counts()).boxed().toList();
    }
}

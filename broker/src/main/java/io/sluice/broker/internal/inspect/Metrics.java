package io.sluice.broker.internal.inspect;

import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.model.snapshots.ClassicHistogramBuckets;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot;
import io.prometheus.metrics.model.snapshots.InfoSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import io.sluice.broker.internal.access.User;
import io.sluice.broker.internal.delivery.Profile;
import io.sluice.broker.internal.hub.Hub;
import io.sluice.broker.internal.meter.Histogram;
import io.sluice.broker.internal.meter.Meters;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The broker's figures in the text format of Prometheus. */
final class Metrics {
    private static final String PREFIX = "sluice_";
    private static final String NO_LABEL = "";

    private final MetricSnapshots.Builder all = MetricSnapshots.builder();

    private Metrics() {}

    static byte[] of(Hub hub, Census census, User viewer) {
        Metrics metrics = new Metrics();
        metrics.addTraffic(hub.meters);
        metrics.addSubscriptions(census, viewer);
        metrics.addState(hub);
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        try {
            PrometheusTextFormatWriter.create().write(text, metrics.all.build());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return text.toByteArray();
    }

    private void addTraffic(Meters meters) {
        counter("events_published", "Events that were taken.", NO_LABEL, one(meters.published.sum()));
        counter("published_bytes", "The size of their bodies.", NO_LABEL, one(meters.publishedBytes.sum()));
        counter("events_unmatched", "Events that matched no filter.", NO_LABEL, one(meters.unmatched.sum()));
        counter("matches", "Pairs of an event and a filter that it matched.", NO_LABEL, one(meters.matches.sum()));
        counter(
                "events_delivered",
                "Events handed to a connection, once for each.",
                NO_LABEL,
                one(meters.delivered.sum()));
        counter("events_refused", "Events whose publisher was told no.", "reason", meters.refused.counts());
        counter(
                "events_dropped",
                "Events that were taken, and did not reach a subscriber.",
                "reason",
                meters.dropped.counts());
        counter("disconnects", "Connections that have ended.", "reason", meters.disconnects.counts());
        gauge("connections", "Open connections.", "protocol", meters.connections.counts());
        histogram("match_latency_seconds", "From reading an event until it is matched.", meters.matchLatency);
        histogram(
                "publish_latency_seconds",
                "From reading an event until it can be acknowledged.",
                meters.publishLatency);
        histogram(
                "delivery_latency_seconds",
                "From reading a live event until it goes to a socket.",
                meters.deliveryLatency);
    }

    private void addSubscriptions(Census census, User viewer) {
        gauge("subscriptions", "Filters in effect.", "kind", census.subscriptions());
        gauge("subscriptions_unindexed", "Those that are tried on every event.", NO_LABEL, one(census.unindexed()));
        gauge("backlog_events", "Stored events, once for each that holds them.", "kind", census.backlogEvents());
        gauge("backlog_bytes", "The size of those.", "kind", census.backlogBytes());
        List<Profile> largest = census.largestBacklogs(viewer);
        gauge(
                "largest_backlog_events",
                "Events in the 20 largest backlogs.",
                "name",
                largest.stream().collect(Collectors.toMap(Profile::name, Profile::backlogEvents)));
        gauge(
                "largest_backlog_bytes",
                "The size of those.",
                "name",
                largest.stream().collect(Collectors.toMap(Profile::name, Profile::backlogBytes)));
    }

    private void addState(Hub hub) {
        Labels build = Labels.of(
                "version",
                Status.VERSION,
                "engine",
                hub.engine.name(),
                "simd",
                String.valueOf(hub.engine.isVectorized()));
        all.metricSnapshot(InfoSnapshot.builder()
                .name(PREFIX + "build")
                .help("The version and the engine.")
                .dataPoint(new InfoSnapshot.InfoDataPointSnapshot(build))
                .build());
        gauge("uptime_seconds", "Time since the start.", NO_LABEL, one(Status.uptimeSeconds(hub.meters)));
        gauge("engine_threads", "Threads that match.", NO_LABEL, one(hub.engine.threads()));
        gauge("engine_state", "The engine's own figures.", "figure", hub.engine.state());
        gauge(
                "store_bytes",
                "The size of the data folder.",
                NO_LABEL,
                one(hub.keeper.condition().bytes()));
        gauge(
                "store_accepting",
                "0 while nothing can be stored.",
                NO_LABEL,
                one(hub.keeper.condition().isAccepting() ? 1 : 0));
        gauge("buffered_bytes", "What waits for subscribers' sockets.", NO_LABEL, one(hub.budget.used()));
        gauge("buffer_limit_bytes", "The most that may.", NO_LABEL, one(hub.limits.totalBufferBytes()));
        gauge("heap_bytes", "The heap in use, garbage included.", NO_LABEL, one(Status.heapBytes()));
        gauge(
                "heap_limit_bytes",
                "The most that it can be.",
                NO_LABEL,
                one(Runtime.getRuntime().maxMemory()));
    }

    private void counter(String name, String help, String label, Map<String, ? extends Number> values) {
        CounterSnapshot.Builder counter =
                CounterSnapshot.builder().name(PREFIX + name).help(help);
        values.forEach((key, value) -> counter.dataPoint(CounterSnapshot.CounterDataPointSnapshot.builder()
                .labels(labels(label, key))
                .value(value.doubleValue())
                .build()));
        all.metricSnapshot(counter.build());
    }

    private void gauge(String name, String help, String label, Map<String, ? extends Number> values) {
        GaugeSnapshot.Builder gauge =
                GaugeSnapshot.builder().name(PREFIX + name).help(help);
        values.forEach((key, value) -> gauge.dataPoint(GaugeSnapshot.GaugeDataPointSnapshot.builder()
                .labels(labels(label, key))
                .value(value.doubleValue())
                .build()));
        all.metricSnapshot(gauge.build());
    }

    private void histogram(String name, String help, Histogram histogram) {
        all.metricSnapshot(HistogramSnapshot.builder()
                .name(PREFIX + name)
                .help(help)
                .dataPoint(HistogramSnapshot.HistogramDataPointSnapshot.builder()
                        .classicHistogramBuckets(ClassicHistogramBuckets.of(Histogram.bounds(), histogram.counts()))
                        .sum(histogram.sumSeconds())
                        .build())
                .build());
    }

    private static Map<String, Number> one(Number value) {
        return Map.of("", value);
    }

    private static Labels labels(String label, String value) {
        return label.equals(NO_LABEL) ? Labels.EMPTY : Labels.of(label, value);
    }
}

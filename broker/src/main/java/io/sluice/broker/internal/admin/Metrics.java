package io.sluice.broker.internal.admin;

import static java.util.Objects.requireNonNull;

import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.model.snapshots.ClassicHistogramBuckets;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot;
import io.prometheus.metrics.model.snapshots.InfoSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import io.sluice.broker.internal.bridge.BridgeInfo;
import io.sluice.broker.internal.metrics.Histogram;
import io.sluice.broker.internal.metrics.Meters;
import io.sluice.broker.internal.replication.ClusterStatus;
import io.sluice.broker.internal.routing.SubscriptionInfo;
import io.sluice.broker.internal.rule.RuleInfo;
import io.sluice.broker.internal.sets.FilterSets.SetInfo;
import io.sluice.core.internal.code.Routines;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;

/** The broker's figures in the text format of Prometheus. */
final class Metrics {
    private static final String PREFIX = "sluice_";
    private static final String NO_LABEL = "";

    private final MetricSnapshots.Builder all = MetricSnapshots.builder();

    /** Starts with those that every process has. */
    Metrics(Meters meters, RunningEngine engine) {
        addProcess(meters, engine);
    }

    void addBroker(Meters meters, Snapshot now, int ruleCount, List<RuleInfo> visibleRules) {
        addTraffic(meters);
        gauge(
                "last_backup_timestamp_seconds",
                "When the last finished backup was taken; 0 if none since the start.",
                NO_LABEL,
                one(meters.lastBackupMillis.get() / 1e3));
        addClients(meters, now.clients());
        addSubscriptions(now.subscriptions());
        addQueues(now);
        addSets(now);
        addRules(ruleCount, visibleRules);
        addState(now.gauges());
    }

    void addCluster(ClusterStatus cluster, Meters meters) {
        List<ClusterStatus.Member> members = cluster.members();
        gauge("cluster_term", "Rises with each election.", NO_LABEL, one(cluster.term()));
        gauge("cluster_leading", "1 on the leader.", NO_LABEL, one(cluster.isLeading() ? 1 : 0));
        gauge(
                "cluster_leader",
                "1 for the node that leads.",
                "node",
                byName(
                        members,
                        ClusterStatus.Member::node,
                        member -> member.node().equals(cluster.leader()) ? 1 : 0));
        gauge(
                "cluster_ready",
                "1 for a node that answers, votes, and has its filters indexed.",
                "node",
                byName(
                        members,
                        ClusterStatus.Member::node,
                        member -> member.state() == ClusterStatus.State.READY ? 1 : 0));
        gauge(
                "cluster_lag_commits",
                "The commits that a node has yet to apply.",
                "node",
                byName(
                        members.stream().filter(member -> member.lag() != null).toList(),
                        ClusterStatus.Member::node,
                        member -> requireNonNull(member.lag())));
        gauge(
                "cluster_relayed_connections",
                "Clients that this node relays to the leader.",
                NO_LABEL,
                one(meters.relayed.sum()));
    }

    void addBridges(List<BridgeInfo> bridges) {
        gauge(
                "bridge_running",
                "1 unless a bridge is connecting, paused or failing.",
                "name",
                byName(bridges, BridgeInfo::name, bridge -> bridge.state() == BridgeInfo.State.RUNNING ? 1 : 0));
        counter(
                "bridge_events",
                "Events that it has dealt with.",
                "name",
                byName(bridges, BridgeInfo::name, BridgeInfo::forwarded));
        counter(
                "bridge_dead_letters",
                "Those that it made dead letters of.",
                "name",
                byName(bridges, BridgeInfo::name, BridgeInfo::deadLetters));
        gauge(
                "bridge_lag_events",
                "Events that wait at its source.",
                "name",
                byName(
                        bridges.stream().filter(bridge -> bridge.lag() != null).toList(),
                        BridgeInfo::name,
                        bridge -> requireNonNull(bridge.lag())));
    }

    byte[] toText() {
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        try {
            PrometheusTextFormatWriter.create().write(text, all.build());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return text.toByteArray();
    }

    private void addTraffic(Meters meters) {
        counter("events_published", "Events that were taken.", NO_LABEL, one(meters.published.sum()));
        counter("published_bytes", "The size of their bodies.", NO_LABEL, one(meters.publishedBytes.sum()));
        counter("events_unmatched", "Events that matched no filter.", NO_LABEL, one(meters.unmatched.sum()));
        counter(
                "bodies_repaired",
                "Bodies that filters read as nearly JSON.",
                NO_LABEL,
                one(meters.repairedBodies.sum()));
        counter(
                "bodies_unreadable",
                "Bodies in which filters looked for fields, and could read none.",
                NO_LABEL,
                one(meters.unreadableBodies.sum()));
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
        counter("webhook_posts", "Tries to post an event to a webhook.", "outcome", meters.posts.counts());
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

    private void addClients(Meters meters, Snapshot.ClientFigures clients) {
        counter("logins", "Logins of users.", "outcome", meters.logins.counts());
        gauge(
                "logins_waiting",
                "Those whose password or JWT is still to be checked.",
                NO_LABEL,
                one(clients.waitingLogins()));
        counter(
                "user_limit_refusals",
                "Requests and events refused at a user's limit.",
                "limit",
                clients.limitRefusals());
        counter("reloads", "Reloads of users or certificates.", "outcome", meters.reloads.counts());
        gauge(
                "reload_failing",
                "1 while a file of users or certificates cannot be used.",
                NO_LABEL,
                one(meters.reloadError == null ? 0 : 1));
        gauge("sessions", "Stored MQTT sessions.", "state", clients.sessions());
    }

    private void addSubscriptions(SubscriptionStats stats) {
        gauge("subscriptions", "Filters in effect.", "kind", stats.subscriptions());
        gauge("subscriptions_unindexed", "Those that are tried on every event.", NO_LABEL, one(stats.unindexed()));
        gauge("backlog_events", "Stored events, once for each that holds them.", "kind", stats.backlogEvents());
        gauge("backlog_bytes", "The size of those.", "kind", stats.backlogBytes());
    }

    private void addQueues(Snapshot now) {
        List<SubscriptionInfo> largest = now.largestBacklogs();
        gauge(
                "largest_backlog_events",
                "Events in the 20 largest backlogs.",
                "name",
                byName(largest, SubscriptionInfo::name, SubscriptionInfo::backlogEvents));
        gauge(
                "largest_backlog_bytes",
                "The size of those.",
                "name",
                byName(largest, SubscriptionInfo::name, SubscriptionInfo::backlogBytes));
        gauge(
                "full_backlogs",
                "Queues that are full, and refuse publishers.",
                NO_LABEL,
                one(now.fullQueues().size()));
        gauge(
                "full_backlog_events",
                "Events in up to 20 of those.",
                "name",
                byName(now.visibleFullQueues(), SubscriptionInfo::name, SubscriptionInfo::backlogEvents));
    }

    private void addSets(Snapshot now) {
        SetStats sets = now.sets();
        gauge("sets", "Filter sets.", NO_LABEL, one(sets.sets()));
        gauge("set_filters", "The filters in them.", NO_LABEL, one(sets.filters()));
        gauge(
                "set_filters_unindexed",
                "Those that are tried on every event.",
                NO_LABEL,
                one(now.subscriptions().unindexedInSets()));
        gauge(
                "largest_set_filters",
                "Filters in the 20 largest sets.",
                "name",
                byName(sets.largest(), SetInfo::name, SetInfo::filters));
        counter(
                "largest_set_matches",
                "Pairs of an event and a filter that it matched, in those.",
                "name",
                byName(sets.largest(), SetInfo::name, SetInfo::matches));
    }

    private void addRules(int count, List<RuleInfo> rules) {
        Function<Function<RuleInfo, Number>, Map<String, Number>> each =
                figure -> byName(rules, RuleInfo::name, figure);
        gauge("rules", "Live rules.", NO_LABEL, one(count));
        counter("rule_inputs", "Events that a rule took.", "name", each.apply(rule -> rule.totals().inputs));
        counter("rule_outputs", "Rows that it published.", "name", each.apply(rule -> rule.totals().rows));
        counter(
                "rule_late_events",
                "Events that were too late for it, or had no time.",
                "name",
                each.apply(rule -> rule.totals().late));
        counter(
                "rule_failures",
                "Other events, and rows, that it made dead letters of.",
                "name",
                each.apply(rule -> rule.totals().failed));
        gauge("rule_lag_events", "Events that wait for it.", "name", each.apply(RuleInfo::lag));
        gauge(
                "rule_lag_seconds",
                "How long the oldest of those has waited.",
                "name",
                each.apply(rule -> rule.lagMillis() / 1e3));
        gauge("rule_keys", "The keys that it holds.", "name", each.apply(rule -> rule.totals().keys));
        gauge(
                "rule_state_bytes",
                "The size of its state, as estimated.",
                "name",
                each.apply(rule -> rule.totals().stateBytes));
    }

    private void addProcess(Meters meters, RunningEngine engine) {
        Labels build = Labels.of(
                "version", Status.VERSION, "engine", engine.name(), "simd", String.valueOf(engine.isVectorized()));
        all.metricSnapshot(InfoSnapshot.builder()
                .name(PREFIX + "build")
                .help("The version and the engine.")
                .dataPoint(new InfoSnapshot.InfoDataPointSnapshot(build))
                .build());
        gauge("uptime_seconds", "Time since the start.", NO_LABEL, one(meters.uptimeSeconds()));
        gauge("engine_threads", "Threads that match.", NO_LABEL, one(engine.threads()));
        gauge("engine_state", "The engine's own figures.", "figure", engine.state());
        gauge("generated_classes", "Classes made for the filters that run most.", NO_LABEL, one(Routines.classes()));
        gauge("heap_bytes", "The heap in use, garbage included.", NO_LABEL, one(Status.heapBytes()));
        gauge(
                "heap_limit_bytes",
                "The most that it can be.",
                NO_LABEL,
                one(Runtime.getRuntime().maxMemory()));
    }

    private void addState(Gauges gauges) {
        gauge("store_bytes", "The size of the data folder.", NO_LABEL, one(gauges.storeBytes()));
        gauge("store_accepting", "0 while nothing can be stored.", NO_LABEL, one(gauges.isStoreAccepting() ? 1 : 0));

        gauge("buffered_bytes", "What waits for subscribers' sockets.", NO_LABEL, one(gauges.bufferedBytes()));
        gauge("buffer_limit_bytes", "The most that may.", NO_LABEL, one(gauges.bufferLimitBytes()));
        gauge(
                "subscription_memory_bytes",
                "What subscriptions and connections take, as estimated.",
                NO_LABEL,
                one(gauges.subscriptionBytes()));
        gauge(
                "subscription_memory_limit_bytes",
                "The most that they may.",
                NO_LABEL,
                one(gauges.subscriptionLimitBytes()));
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

    private static <T> Map<String, Number> byName(List<T> items, Function<T, String> name, Function<T, Number> value) {
        return items.stream().collect(Collectors.toMap(name, value, (first, second) -> first));
    }

    private static Map<String, Number> one(Number value) {
        return Map.of("", value);
    }

    private static Labels labels(String label, String value) {
        return label.equals(NO_LABEL) ? Labels.EMPTY : Labels.of(label, value);
    }
}

package io.sluice.broker.internal.admin;

import io.sluice.broker.internal.metrics.Meters;
import java.util.LinkedHashMap;
import java.util.Map;

/** The figures under {@code $SYS/broker}, by the rest of their topics. Those that Mosquitto has too have its names and forms. */
final class SystemFigures {
    private SystemFigures() {}

    static Map<String, Object> of(Meters meters, Snapshot now) {
        Map<String, Long> backlogs = now.subscriptions().backlogEvents();
        Map<String, Object> figures = new LinkedHashMap<>();
        figures.put("version", "Sluice version " + Status.VERSION);
        figures.put("uptime", (long) meters.uptimeSeconds() + " seconds");
        figures.put("clients/connected", sum(meters.connections.counts()));
        figures.put("clients/disconnected", now.clients().sessions().getOrDefault("offline", 0L));
        figures.put("messages/received", meters.published.sum());
        figures.put("messages/sent", meters.delivered.sum());
        figures.put("publish/bytes/received", meters.publishedBytes.sum());
        figures.put("publish/messages/dropped", sum(meters.dropped.counts()));
        figures.put("publish/messages/refused", sum(meters.refused.counts()));
        figures.put("subscriptions/count", sum(now.subscriptions().subscriptions()));
        figures.put("store/messages/count", sum(backlogs));
        figures.put("store/messages/bytes", sum(now.subscriptions().backlogBytes()));
        figures.put("heap/current", Status.heapBytes());
        return figures;
    }

    private static long sum(Map<String, Long> counts) {
        return counts.values().stream().mapToLong(Long::longValue).sum();
    }
}

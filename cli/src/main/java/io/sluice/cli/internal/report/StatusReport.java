package io.sluice.cli.internal.report;

import static io.sluice.cli.internal.report.Figures.breakdown;
import static io.sluice.cli.internal.report.Figures.bytes;
import static io.sluice.cli.internal.report.Figures.count;
import static io.sluice.cli.internal.report.Figures.line;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/** The answer of {@code /status}, for people. */
public final class StatusReport {
    private static final int BACKLOGS_SHOWN = 5;

    private StatusReport() {}

    public static List<String> of(Answer status) {
        Answer events = status.get("events");
        Answer backlogs = status.get("backlogs");
        Answer memory = status.get("memory");
        List<String> lines = new ArrayList<>(List.of(
                line(
                        "Sluice",
                        status.get("version").text() + ", up "
                                + uptime(status.get("uptime_seconds").count())),
                line("engine", engine(status.get("engine"))),
                line("connections", breakdown(status.get("connections"))),
                line("disconnects", breakdown(status.get("disconnects"))),
                line(
                        "subscriptions",
                        breakdown(status.get("subscriptions")) + "; " + count(status.get("unindexed_subscriptions"))
                                + " not indexed"),
                line("filter sets", sets(status.get("sets"))),
                line(
                        "published",
                        count(events.get("published")) + " ("
                                + bytes(events.get("published_bytes").count()) + "); " + count(events.get("unmatched"))
                                + " matched no filter"),
                line("delivered", count(events.get("delivered"))),
                line("refused", breakdown(events.get("refused"))),
                line("dropped", breakdown(events.get("dropped"))),
                line("webhook posts", breakdown(status.get("webhook_posts"))),
                line("acknowledging", latency(status.get("latency"), "publish")),
                line("delivering", latency(status.get("latency"), "delivery")),
                line(
                        "buffers",
                        bytes(memory.get("buffered_bytes").count()) + " of "
                                + bytes(memory.get("buffer_limit_bytes").count())),
                line(
                        "heap",
                        bytes(memory.get("heap_bytes").count()) + " of "
                                + bytes(memory.get("heap_limit_bytes").count())),
                line(
                        "data folder",
                        bytes(status.get("store").get("bytes").count())
                                + (status.get("store").get("accepting").isTrue()
                                        ? ""
                                        : "; it takes no more, and the broker's log says why")),
                line("backlogs", breakdown(backlogs.get("events")))));
        if (status.get("cluster").exists()) {
            lines.add(1, line("cluster", ClusterReport.summary(status.get("cluster"))));
        }
        backlogs.get("largest").items().stream()
                .filter(backlog -> backlog.get("events").count() > 0)
                .limit(BACKLOGS_SHOWN)
                .forEach(backlog -> lines.add(line("", backlog(backlog))));
        lines.addAll(fullQueues(backlogs));
        if (status.get("reload_error").exists()) {
            lines.add(line("reload failed", status.get("reload_error").text()));
        }
        return lines;
    }

    private static List<String> fullQueues(Answer backlogs) {
        long full = backlogs.get("full_count").count();
        if (full == 0) {
            return List.of();
        }
        List<String> lines = new ArrayList<>(List.of(line(
                "full queues",
                count(full) + ", refusing events; consume, purge or delete them, or raise max-backlog or max-stored")));
        List<Answer> named = backlogs.get("full").items();
        named.forEach(queue -> lines.add(line("", backlog(queue))));
        if (named.size() < full) {
            lines.add(line("", count(full - named.size()) + " not shown; the broker's log names every one"));
        }
        return lines;
    }

    private static String backlog(Answer backlog) {
        return backlog.get("name").text() + ": " + count(backlog.get("events")) + " ("
                + bytes(backlog.get("bytes").count()) + ")";
    }

    private static String sets(Answer sets) {
        return sets.get("count").count() == 0
                ? "0"
                : count(sets.get("count")) + ", with "
                        + Figures.counted(sets.get("filters").count(), "filter") + "; "
                        + count(sets.get("unindexed_filters")) + " not indexed";
    }

    private static String engine(Answer engine) {
        Answer state = engine.get("state");
        return engine.get("name").text() + (engine.get("simd").isTrue() ? " with vector code" : "")
                + "; threads " + count(engine.get("threads"))
                + state.names().stream()
                        .map(name -> ", " + name.replace('_', ' ') + " " + count(state.get(name)))
                        .collect(Collectors.joining());
    }

    private static String uptime(long seconds) {
        Duration time = Duration.ofSeconds(seconds);
        return (time.toDays() > 0 ? time.toDays() + " d " : "")
                + String.format(
                        Locale.ROOT, "%d:%02d:%02d", time.toHoursPart(), time.toMinutesPart(), time.toSecondsPart());
    }

    private static String latency(Answer latency, String stage) {
        long[] counts =
                latency.get(stage).items().stream().mapToLong(Answer::count).toArray();
        List<Answer> bounds = latency.get("bounds_seconds").items();
        return LongStream.of(counts).sum() == 0
                ? "no events yet"
                : "half " + quantile(0.5, counts, bounds) + ", 99% " + quantile(0.99, counts, bounds);
    }

    private static String quantile(double share, long[] counts, List<Answer> bounds) {
        double rank = share * (double) LongStream.of(counts).sum();
        int bucket = 0;
        for (long below = counts[0]; (double) below < rank; below += counts[bucket]) {
            bucket++;
        }
        BigDecimal millis = BigDecimal.valueOf(
                        bounds.get(Math.min(bucket, bounds.size() - 1)).number())
                .movePointRight(3);
        return (bucket < bounds.size() ? "within " : "beyond ")
                + millis.stripTrailingZeros().toPlainString() + " ms";
    }
}

package io.sluice.bench.internal;

import io.sluice.bench.internal.PeerProcessor.Counted;
import java.io.IOException;
import java.io.Writer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.ServiceLoader;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** The command {@code query} with a keyed tumbling count, as a new process each time, in turns with the floor and any peers. */
final class QuerySuite {
    static final Duration WINDOW = Duration.ofMinutes(1);

    private static final int EVENTS_PER_SUBSCRIPTION = 10;
    /** In the events' own time. */
    private static final int EVENTS_PER_MILLISECOND = 10;

    private static final long START_MILLIS =
            Instant.parse("2026-01-01T00:00:00Z").toEpochMilli();
    private static final int USUAL_RUNS = 3;

    private final Setup setup;
    private final SluiceBroker build;
    private final List<String> bodies;
    private final long events;
    private final int cores = Runtime.getRuntime().availableProcessors();

    private QuerySuite(Setup setup) {
        this.setup = setup;
        this.build = setup.builds("query").get(0);
        this.bodies = setup.data("alerts", 1).events;
        this.events = (long) EVENTS_PER_SUBSCRIPTION * setup.subscriptions();
    }

    static void run(Setup setup, Report report) throws IOException {
        QuerySuite suite = new QuerySuite(setup);
        Table table = new Table(
                "query",
                "A count for each symbol and minute, over " + Table.format(suite.events) + " events in files",
                "time as",
                "program",
                "threads",
                "events/s",
                "share of floor",
                "Sluice on all cores / this");
        suite.measure(false, table, report);
        suite.measure(true, table, report);
        report.finish(table);
    }

    /** An {@code alerts} event with a time. */
    static String timed(List<String> bodies, long event, boolean isText) {
        long millis = START_MILLIS + event / EVENTS_PER_MILLISECOND;
        return "{\"at\":" + (isText ? "\"" + Instant.ofEpochMilli(millis) + "\"" : Long.toString(millis)) + ","
                + bodies.get((int) (event % bodies.size())).substring(1);
    }

    static String statement(String from, boolean isText) {
        return "SELECT symbol, $window.start, COUNT(*) AS n " + from + " TIME BY "
                + (isText ? "at" : "FROM_EPOCH_MILLIS(at)") + " GROUP BY symbol WINDOW TUMBLING " + WINDOW.toSeconds()
                + " SECONDS";
    }

    /** Peers get the times as numbers, which they read faster. */
    private void measure(boolean isText, Table table, Report report) throws IOException {
        List<PeerProcessor> peers = isText
                ? List.of()
                : ServiceLoader.load(PeerProcessor.class).stream()
                        .map(ServiceLoader.Provider::get)
                        .toList();
        Data sample = new Data(
                "alerts",
                List.of(),
                LongStream.range(0, bodies.size())
                        .mapToObj(event -> timed(bodies, event, isText))
                        .toList());
        // The floor, Sluice on one thread and on all cores, and the peers.
        List<List<Double>> rates = Stream.<List<Double>>generate(ArrayList::new)
                .limit(3L + peers.size())
                .toList();
        try (ScratchFolder folder = ScratchFolder.create()) {
            List<Path> files = writeEvents(folder.path(), isText);
            long rows = expectedRows();
            Floor.rate(sample, setup.round());
            for (int run = 0; run < setup.chosenRounds().orElse(USUAL_RUNS); run++) {
                double floor = Floor.rate(sample, setup.round());
                rates.get(1).add(rateOf("query", query(files, isText, 1), rows));
                rates.get(0).add((floor + Floor.rate(sample, setup.round())) / 2);
                rates.get(2).add(rateOf("query", query(files, isText, cores), rows));
                for (int i = 0; i < peers.size(); i++) {
                    try (ScratchFolder scratch = ScratchFolder.create()) {
                        Counted counted = peers.get(i).count(folder.path(), WINDOW, cores, scratch.path());
                        rates.get(3 + i).add(rateOf(peers.get(i).name(), counted, rows));
                    }
                }
            }
        }
        Rounds rounds = Rounds.of(rates, rate -> rate);
        for (int i = 1; i < rates.size(); i++) {
            report.add(
                    table,
                    isText ? "RFC 3339" : "milliseconds",
                    i < 3 ? "Sluice" : peers.get(i - 3).name(),
                    i == 1 ? 1 : cores,
                    rounds.median(i),
                    rounds.ratio(i, 0),
                    rounds.ratio(2, i));
        }
    }

    /** One file for each core, since a peer may not be able to split a file. */
    private List<Path> writeEvents(Path folder, boolean isText) throws IOException {
        List<Path> files = new ArrayList<>();
        for (int part = 0; part < cores; part++) {
            Path file = folder.resolve(part + ".jsonl");
            try (Writer out = Files.newBufferedWriter(file)) {
                for (long event = events * part / cores; event < events * (part + 1) / cores; event++) {
                    out.write(timed(bodies, event, isText) + "\n");
                }
            }
            // Or the kernel would write it out during the measurement.
            try (FileChannel written = FileChannel.open(file, StandardOpenOption.APPEND)) {
                written.force(false);
            }
            files.add(file);
        }
        return files;
    }

    private long expectedRows() {
        List<String> symbols = bodies.stream()
                .map(body -> body.replaceFirst(".*\"symbol\":\"(\\w+)\".*", "$1"))
                .toList();
        long perWindow = WINDOW.toMillis() * EVENTS_PER_MILLISECOND;
        return LongStream.iterate(0, first -> first < events, first -> first + perWindow)
                .map(first -> LongStream.range(first, Math.min(events, first + perWindow))
                        .mapToObj(event -> symbols.get((int) (event % symbols.size())))
                        .distinct()
                        .count())
                .sum();
    }

    private Counted query(List<Path> files, boolean isText, int threads) throws IOException {
        List<String> words =
                new ArrayList<>(List.of("--stats", "--threads", Integer.toString(threads), statement("", isText)));
        files.forEach(file -> words.add(file.toString()));
        LongSummaryStatistics counts = new LongSummaryStatistics();
        try (ChildProcess query = build.run("query", words)) {
            String seconds = query.awaitLine("\"seconds\":", row -> {
                if (row.startsWith("{\"symbol\"")) {
                    counts.accept(Long.parseLong(row, row.lastIndexOf(':') + 1, row.length() - 1, 10));
                }
            });
            return new Counted(counts.getCount(), counts.getSum(), Double.parseDouble(seconds.replace("}", "")));
        }
    }

    private double rateOf(String program, Counted counted, long rows) {
        if (counted.rows() != rows || counted.events() != events) {
            throw new IllegalStateException(
                    program + " gave " + counted + ", and not " + rows + " rows of " + events + " events");
        }
        return (double) events / counted.seconds();
    }
}

package io.sluice.bench.internal;

import io.sluice.core.internal.match.EngineProvider;
import io.sluice.workload.internal.Parameter;
import io.sluice.workload.internal.Workload;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;

/** The sweeps, each with its plot. */
final class ScalingSuite {
    private static final String MICROS = "µs/event";

    private ScalingSuite() {}

    static void run(Setup setup, Report report) {
        threads(setup, report);
        filters(setup, report);
        sweep(
                setup,
                report,
                Parameter.EVENT_ATTRIBUTES,
                "attributes",
                "attributes/event",
                setup.fraction(10),
                List.of(25, 50, 75, 100));
        sweep(
                setup,
                report,
                Parameter.FILTERS_PER_SUBSCRIBER,
                "filters-per-subscriber",
                "filters/subscriber",
                setup.fraction(100),
                List.of(1, 2, 5, 10));
    }

    private static void threads(Setup setup, Report report) {
        Table table = new Table(
                "threads", "paper, against threads", "engine", "threads", "events/s", MICROS, "speed-up", "efficiency");
        int cores = Math.max(2, Runtime.getRuntime().availableProcessors());
        int[] counts = IntStream.concat(IntStream.iterate(1, n -> n < cores, n -> n * 2), IntStream.of(cores))
                .toArray();
        for (EngineProvider engine : engines(setup)) {
            int size = engine.name().equals(setup.engine().name()) ? setup.subscriptions() : setup.fraction(10);
            String label = String.format(Locale.ROOT, "%s, %,d filters", engine.name(), size);
            Data data = setup.data("paper", size);
            try (Loaded one = new Loaded(data, engine, 1)) {
                for (int threads : Arrays.copyOfRange(counts, 1, counts.length)) {
                    try (Loaded many = new Loaded(data, engine, threads)) {
                        Rounds rounds = new Rounds(
                                setup.rounds(), () -> one.rate(setup.round()), () -> many.rate(setup.round()));
                        if (threads == counts[1]) {
                            report.add(table, label, 1, rounds.median(0), 1e6 / rounds.median(0), 1.0, 1.0);
                        }
                        report.add(
                                table,
                                label,
                                threads,
                                rounds.median(1),
                                1e6 / rounds.median(1),
                                rounds.ratio(1, 0),
                                rounds.ratio(1, 0) / threads);
                    }
                }
            }
        }
        report.finish(table);
        report.plot("threads-throughput", table, "events/s", Plot.Scale.LOG_Y);
        report.plot("threads-time", table, MICROS, Plot.Scale.LOG_Y);
        report.plot("threads-speed-up", table, "speed-up", Plot.Scale.LINEAR);
        report.plot("threads-efficiency", table, "efficiency", Plot.Scale.LINEAR);
    }

    private static void filters(Setup setup, Report report) {
        Table table = new Table(
                "filters",
                setup.engine().name() + " on one thread, against filters",
                "workload",
                "filters",
                MICROS,
                "load s",
                "bytes/filter");
        for (String name : setup.workloads()) {
            for (int divisor : List.of(100, 10, 1)) {
                try (Loaded loaded = new Loaded(setup.data(name, setup.fraction(divisor)), setup.engine(), 1)) {
                    report.add(
                            table,
                            name,
                            setup.fraction(divisor),
                            microsPerEvent(loaded, setup),
                            loaded.loadSeconds,
                            loaded.bytesPerFilter);
                }
            }
        }
        report.finish(table);
        report.plot("filters", table, MICROS, Plot.Scale.LOG_X_AND_Y);
    }

    private static void sweep(
            Setup setup,
            Report report,
            Parameter parameter,
            String name,
            String column,
            int size,
            List<Integer> values) {
        Table table = new Table(
                name,
                String.format(Locale.ROOT, "paper, %,d subscriptions on one thread, against %s", size, column),
                "engine",
                column,
                MICROS);
        for (int value : values) {
            Data data = new Data(
                    new Workload("paper", size, setup.seed(), Map.of(parameter, (double) value)), setup.events());
            for (EngineProvider engine : engines(setup)) {
                try (Loaded loaded = new Loaded(data, engine, 1)) {
                    report.add(table, engine.name(), value, microsPerEvent(loaded, setup));
                }
            }
        }
        report.finish(table);
        report.plot(name, table, MICROS, Plot.Scale.LOG_Y);
    }

    /** Short rounds, since a sweep has many points. */
    private static double microsPerEvent(Loaded loaded, Setup setup) {
        return 1e6 / new Rounds(setup.rounds(), () -> loaded.rate(setup.round().dividedBy(4))).median(0);
    }

    private static List<EngineProvider> engines(Setup setup) {
        return setup.engine().name().equals("counting")
                ? List.of(setup.engine())
                : List.of(setup.engine(), EngineProvider.find("counting"));
    }
}

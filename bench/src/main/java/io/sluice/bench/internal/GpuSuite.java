package io.sluice.bench.internal;

import io.sluice.core.internal.match.EngineProvider;
import io.sluice.workload.internal.Parameter;
import io.sluice.workload.internal.Workload;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Both kernels of the GPU engine beside {@code clustering}, all on the same number of threads. */
final class GpuSuite {
    private static final String MICROS = "µs/event";

    /** From here on, the counters of the published kernel allow no larger launch than a small batch. */
    private static final int MANY_FILTERS = 1 << 17;

    private final Setup setup;
    private final Report report;

    private GpuSuite(Setup setup, Report report) {
        this.setup = setup;
        this.report = report;
    }

    static void run(Setup setup, Report report) {
        GpuSuite suite = new GpuSuite(setup, report);
        Table table = table(
                "gpu",
                String.format(Locale.ROOT, "%,d subscriptions on %d threads", setup.subscriptions(), setup.threads()),
                "workload");
        for (String workload : setup.workloads()) {
            suite.compare(table, workload, setup.data(workload, setup.subscriptions()), setup.round());
        }
        report.finish(table);
        suite.sweep(
                "gpu-attributes",
                "attributes/event",
                Parameter.EVENT_ATTRIBUTES,
                setup.fraction(10),
                List.of(25, 50, 75, 100));
        suite.sweep(
                "gpu-filters-per-interface",
                "filters/interface",
                Parameter.FILTERS_PER_SUBSCRIBER,
                setup.fraction(100),
                List.of(1, 2, 5, 10, 20));
    }

    private void sweep(String name, String column, Parameter parameter, int size, List<Integer> values) {
        Table table =
                table(name, String.format(Locale.ROOT, "paper, %,d subscriptions, against %s", size, column), column);
        for (int value : values) {
            Workload workload = new Workload("paper", size, setup.seed(), Map.of(parameter, (double) value));
            compare(
                    table,
                    value,
                    new Data(workload, setup.events()),
                    setup.round().dividedBy(4));
        }
        report.finish(table);
        report.plot(name, table, MICROS, Plot.Scale.LOG_Y);
    }

    private void compare(Table table, Object point, Data data, Duration round) {
        try (Loaded published = new Loaded(data, gpu("published"), setup.threads());
                Loaded masks = new Loaded(data, gpu("masks"), setup.threads());
                Loaded clustering = new Loaded(data, EngineProvider.find("clustering"), setup.threads())) {
            if (data.filters.size() >= MANY_FILTERS) {
                published.useSmallBatches();
            }
            Rounds rounds = new Rounds(
                    setup.rounds(), () -> published.rate(round), () -> masks.rate(round), () -> clustering.rate(round));
            List<String> names = List.of("gpu, published", "gpu, masks", "clustering");
            for (int i = 0; i < names.size(); i++) {
                report.add(table, names.get(i), point, rounds.median(i), 1e6 / rounds.median(i), rounds.ratio(i, 0));
            }
        }
    }

    private EngineProvider gpu(String kernel) {
        EngineProvider chosen = setup.engine().name().equals("gpu") ? setup.engine() : EngineProvider.find("gpu");
        return chosen.with(Map.of("kernel", List.of(kernel)));
    }

    private static Table table(String name, String title, String column) {
        return new Table(name, title, "engine", column, "events/s", MICROS, "× published");
    }
}

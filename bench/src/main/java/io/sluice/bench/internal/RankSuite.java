package io.sluice.bench.internal;

import io.sluice.core.internal.match.EngineProvider;
import io.sluice.core.internal.plan.Plan;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.read.FieldReader;
import io.sluice.core.internal.read.PackedColumns;
import io.sluice.core.internal.read.Schema;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;

/** The paper's comparison of threads, MPI ranks and both together, and what the root pays to use ranks. */
final class RankSuite {
    private static final String MICROS = "µs/event";

    /** One way to spend workers. It has no ranks if they are all threads of this process. */
    private record Variant(String name, int ranks, int threads, String layout) {
        int workers() {
            return Math.max(1, ranks) * threads;
        }
    }

    private final Setup setup;
    private final Report report;

    private RankSuite(Setup setup, Report report) {
        this.setup = setup;
        this.report = report;
    }

    static void run(Setup setup, Report report) {
        RankSuite suite = new RankSuite(setup, report);
        suite.compare("counting", "paper", setup.fraction(4));
        suite.compare("clustering", "paper", setup.fraction(2));
        suite.costs();
    }

    private void compare(String engine, String workload, int filters) {
        String name = "ranks-" + engine;
        Table table = new Table(
                name,
                String.format(Locale.ROOT, "%s on %s, %,d filters", engine, workload, filters),
                "variant",
                "workers",
                "events/s",
                MICROS,
                "speed-up",
                "efficiency");
        Data data = setup.data(workload, filters);
        try (Loaded thread = new Loaded(data, EngineProvider.find(engine), 1)) {
            for (Variant variant : variants()) {
                try (Loaded loaded = new Loaded(data, provider(engine, variant), variant.threads())) {
                    if (engine.equals("counting")) {
                        loaded.useSmallBatches();
                        thread.useSmallBatches();
                    }
                    Rounds rounds = new Rounds(
                            setup.rounds(), () -> loaded.rate(setup.round()), () -> thread.rate(setup.round()));
                    report.add(
                            table,
                            variant.name(),
                            variant.workers(),
                            rounds.median(0),
                            1e6 / rounds.median(0),
                            rounds.ratio(0, 1),
                            rounds.ratio(0, 1) / variant.workers());
                }
            }
        }
        report.finish(table);
        report.plot(name + "-throughput", table, "events/s", Plot.Scale.LINEAR);
        report.plot(name + "-time", table, MICROS, Plot.Scale.LINEAR);
        report.plot(name + "-speed-up", table, "speed-up", Plot.Scale.LINEAR);
        report.plot(name + "-efficiency", table, "efficiency", Plot.Scale.LINEAR);
    }

    /** Up to four workers, or as many as there are cores or as {@code --ranks} says. */
    private List<Variant> variants() {
        int most = Math.max(
                4,
                setup.engineOptions().getOrDefault("ranks", List.of()).stream()
                        .mapToInt(Integer::parseInt)
                        .max()
                        .orElse(Runtime.getRuntime().availableProcessors()));
        List<Variant> variants = new ArrayList<>();
        for (int workers = 1; workers <= most; workers *= 2) {
            variants.add(new Variant("threads", 0, workers, ""));
            variants.add(new Variant("MPI", workers, 1, "divided"));
            if (workers > 1) {
                variants.add(new Variant("hybrid, 2 threads a rank", workers / 2, 2, "divided"));
            }
        }
        variants.add(new Variant("MPI, replicated", 2, 1, "replicated"));
        variants.sort(Comparator.comparing(Variant::name));
        return variants;
    }

    private void costs() {
        Table table = new Table(
                "rank-costs",
                String.format(
                        Locale.ROOT,
                        "4 ranks of clustering with %,d filters, beside one thread",
                        setup.subscriptions()),
                "workload",
                "thread µs/event",
                "root CPU µs/event",
                "rank CPU µs/event",
                "block bytes/event",
                "largest rank / single index",
                "root / single index",
                "idle rank, % of a core");
        for (String workload : setup.workloads()) {
            Data data = setup.data(workload, setup.subscriptions());
            double singleBytes;
            double threadMicros;
            try (Loaded thread = new Loaded(data, EngineProvider.find("clustering"), 1)) {
                singleBytes = thread.bytesPerFilter * data.filters.size();
                threadMicros = 1e6
                        / new Rounds(
                                        setup.rounds(),
                                        () -> thread.rate(setup.round().dividedBy(2)))
                                .median(0);
            }
            try (Loaded ranks = new Loaded(data, provider("clustering", new Variant("", 4, 1, "divided")), 1)) {
                List<Long> parts = ranks.pipeline.bytesElsewhere();
                double rootBytes = ranks.bytesPerFilter * data.filters.size()
                        - parts.stream().mapToLong(Long::longValue).sum();
                ranks.rate(setup.round().multipliedBy(12));
                Usage busy = new Usage();
                double events = ranks.rate(setup.round().multipliedBy(4)) * busy.seconds();
                double rootMicros = busy.rootSeconds() * 1e6 / events;
                double rankMicros = busy.rankSeconds().average().orElse(Double.NaN) * 1e6 / events;
                pause(setup.round().multipliedBy(2));
                Usage idle = new Usage();
                pause(setup.round().multipliedBy(5));
                report.add(
                        table,
                        workload,
                        threadMicros,
                        rootMicros,
                        rankMicros,
                        blockBytesPerEvent(data),
                        Collections.max(parts) / singleBytes,
                        rootBytes / singleBytes,
                        100 * idle.rankSeconds().max().orElse(Double.NaN) / idle.seconds());
            }
        }
        report.finish(table);
    }

    private EngineProvider provider(String engine, Variant variant) {
        if (variant.ranks() == 0) {
            return EngineProvider.find(engine);
        }
        Map<String, List<String>> options = new HashMap<>(setup.engineOptions());
        options.put("ranks", List.of(Integer.toString(variant.ranks())));
        options.put("rank-engine", List.of(engine));
        options.put("layout", List.of(variant.layout()));
        return EngineProvider.find("mpi").with(options);
    }

    private static double blockBytesPerEvent(Data data) {
        Schema schema = new Schema();
        data.filters.stream()
                .limit(1000)
                .forEach(filter -> Plan.compile("#", filter).paths().forEach(schema::acquire));
        EventBatch batch = data.batches.get(0);
        return (double) PackedColumns.pack(new FieldReader(schema, false).read(batch), 0).length / batch.size();
    }

    private static void pause(Duration duration) {
        Rounds.waitUntil(System.nanoTime() + duration.toNanos());
    }

    /** Processor time from now on, of this process and of the ranks on this host, which are mpirun's children. */
    private static final class Usage {
        private final long start = System.nanoTime();
        private final double root = Rounds.processorSeconds(ProcessHandle.current());
        private final Map<ProcessHandle, Double> ranks = ProcessHandle.current()
                .children()
                .flatMap(ProcessHandle::children)
                .collect(Collectors.toMap(rank -> rank, Rounds::processorSeconds));

        double seconds() {
            return Rounds.secondsSince(start);
        }

        double rootSeconds() {
            return Rounds.processorSeconds(ProcessHandle.current()) - root;
        }

        DoubleStream rankSeconds() {
            return ranks.entrySet().stream()
                    .mapToDouble(rank -> Rounds.processorSeconds(rank.getKey()) - rank.getValue());
        }
    }
}

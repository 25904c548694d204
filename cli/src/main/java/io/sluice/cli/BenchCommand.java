package io.sluice.cli;

import static java.util.Objects.requireNonNull;

import io.sluice.bench.internal.MeasuredBroker;
import io.sluice.bench.internal.Report;
import io.sluice.bench.internal.Setup;
import io.sluice.bench.internal.SluiceBroker;
import io.sluice.bench.internal.Suite;
import io.sluice.cli.internal.io.Failure;
import io.sluice.cli.internal.io.Stderr;
import io.sluice.cli.internal.io.Stdout;
import io.sluice.workload.internal.Workload;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "bench",
        description = {
            "Generates workloads, and measures an engine or a broker on them.",
            "Matches are checked against the plain evaluator on a sample.",
            "The floor is the speed at which Jackson merely parses the same events."
        },
        footer = {
            "",
            "Examples:",
            "  sluice bench alerts --threads 1",
            "  sluice bench --suite speed,scaling --subscriptions 100000 --out results",
            "  sluice bench --server 127.0.0.1:7373 --subscriptions 10000"
        })
final class BenchCommand implements Callable<Integer> {
    private static final int MAX_EVENTS = 100_000_000;

    @CommandLine.Spec
    private CommandLine.Model.@Nullable CommandSpec spec;

    @Parameters(paramLabel = "WORKLOAD", description = "As for gen. Default: paper, alerts, geofence and routing.")
    private List<String> workloads = Workload.STANDARD;

    @Option(
            names = "--suite",
            paramLabel = "SUITE",
            split = ",",
            description =
                    "speed (the default), scaling, churn, cliffs, ranks, gpu, broker, durable or mqtt; through bench-peers/run, also peers.")
    private @Nullable List<Suite> suites;

    @Option(
            names = "--server",
            paramLabel = "HOST:PORT",
            description = "Measure this running broker. Otherwise the broker suite starts its own.")
    private @Nullable String server;

    @Option(
            names = "--seconds",
            paramLabel = "SECONDS",
            converter = Quantities.Seconds.class,
            description = "One round. A figure is the median of five, after three to warm up. Default: 1.")
    private Duration round = Duration.ofSeconds(1);

    @Option(names = "--out", paramLabel = "DIR", description = "Also write results.md, results.json and plots there.")
    private @Nullable Path folder;

    @Mixin
    private EngineOptions engine = new EngineOptions();

    @Mixin
    private WorkloadOptions options = new WorkloadOptions();

    @Override
    public Integer call() throws Exception {
        VectorModule.load();
        workloads.forEach(options::workload);
        MeasuredBroker broker =
                server != null ? SluiceBroker.runningAt(server) : SluiceBroker.startedBy(this::commandLine);
        Setup setup = new Setup(
                workloads,
                options.subscriptions,
                (int) options.events(1, MAX_EVENTS),
                options.seed,
                options.parameters(),
                engine.provider(),
                engine.options(),
                engine.threads(),
                round,
                broker);
        if (folder != null) {
            try {
                Files.createDirectories(folder);
            } catch (IOException e) {
                throw Failure.onFile("write to", folder.toString(), e);
            }
        }
        Stdout out = new Stdout();
        try {
            String command = "sluice "
                    + String.join(
                            " ",
                            requireNonNull(spec)
                                    .root()
                                    .commandLine()
                                    .getParseResult()
                                    .originalArgs());
            Report report =
                    new Report(command, folder, table -> out.write(table).flush(), Stderr::line);
            for (Suite suite : suites != null ? suites : List.of(server != null ? Suite.BROKER : Suite.SPEED)) {
                suite.run(setup, report);
            }
        } catch (IllegalArgumentException | IllegalStateException e) {
            throw new Failure(
                    e instanceof IllegalArgumentException ? Failure.WRONG_CALL : Failure.FAILED, e.getMessage());
        }
        return 0;
    }

    /** This same program, with this JVM's memory settings. */
    private List<String> commandLine(String name) {
        List<String> command = new ArrayList<>(
                List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString()));
        ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
                .filter(flag -> flag.matches("-Xm.*|-XX:(\\+Use|Max).*"))
                .forEach(command::add);
        if (name.equals("match") && command.stream().noneMatch(flag -> flag.matches("-XX:\\+Use.*GC"))) {
            // As the launcher chooses.
            command.add("-XX:+UseParallelGC");
        }
        URI jar = URI.create(
                Main.class.getProtectionDomain().getCodeSource().getLocation().toString());
        command.addAll(List.of(
                "-jar",
                Path.of(jar).toString(),
                name,
                "--engine",
                engine.provider().name()));
        if (name.equals("serve")) {
            command.addAll(List.of("--max-hold", "60"));
        }
        engine.options().forEach((option, values) -> values.forEach(value -> command.add("--" + option + "=" + value)));
        return command;
    }
}

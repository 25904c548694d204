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
import java.util.OptionalInt;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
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
            "  sluice bench fairness",
            "  sluice bench --suite broker,durable --baseline ../sluice-old --rounds 20 --subscriptions 100000",
            "  sluice bench --server 127.0.0.1:7373 --subscriptions 10000"
        })
final class BenchCommand implements Callable<Integer> {
    private static final String QUICK_COMPILER =
            "-XX:FreqInlineSize=100 -XX:MaxRecursiveInlineLevel=0 -XX:LoopMaxUnroll=0 -XX:-RangeCheckElimination";

    private static final int MAX_EVENTS = 100_000_000;
    private static final int MAX_ROUNDS = 10_000;

    @CommandLine.Spec
    private CommandLine.Model.@Nullable CommandSpec spec;

    @Parameters(
            paramLabel = "WORKLOAD",
            description =
                    "As for gen. Default: paper, alerts, geofence and routing. The name of a suite stands for --suite.")
    private List<String> names = List.of();

    @Option(
            names = "--suite",
            paramLabel = "SUITE",
            split = ",",
            description =
                    "speed (the default), files, scaling, churn, cliffs, growth, families, residuals, ranks, gpu, broker, durable, sets, posting, fairness, mqtt, fleet, cluster, failover or join; through bench-peers/run, also peers and yardsticks.")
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
            description =
                    "One round; in the fairness suite, a fifteenth of one, and in posting a twentieth. Default: 1.")
    private Duration round = Duration.ofSeconds(1);

    @Option(
            names = "--rounds",
            paramLabel = "N",
            description =
                    "A figure is the median of this many rounds, after a warm-up. Default: 5; for fairness, 1; for loads of a set, fleet and failover, 3.")
    private @Nullable Integer rounds;

    @Option(
            names = "--baseline",
            paramLabel = "PATH",
            description =
                    "Another build of Sluice, for the broker, durable and fairness suites to measure in turns with this one: its folder, launcher or jar.")
    private @Nullable Path baseline;

    @Option(names = "--out", paramLabel = "DIR", description = "Also write results.md, results.json and plots there.")
    private @Nullable Path folder;

    @Mixin
    private EngineOptions engine = new EngineOptions();

    @Mixin
    private WorkloadOptions options = new WorkloadOptions();

    @Override
    public Integer call() throws Exception {
        VectorModule.load();
        List<Suite> chosen = new ArrayList<>(suites != null ? suites : List.of());
        List<String> workloads = new ArrayList<>();
        for (String name : names) {
            Stream.of(Suite.values())
                    .filter(suite -> suite.name().equalsIgnoreCase(name))
                    .findAny()
                    .ifPresentOrElse(chosen::add, () -> workloads.add(name));
        }
        if (chosen.isEmpty()) {
            chosen.add(server != null || baseline != null ? Suite.BROKER : Suite.SPEED);
        }
        if (workloads.isEmpty()) {
            workloads.addAll(Workload.STANDARD);
        }
        workloads.forEach(options::workload);
        if (rounds != null && (rounds < 1 || rounds > MAX_ROUNDS)) {
            throw new Failure(Failure.WRONG_CALL, "--rounds is from 1 to " + MAX_ROUNDS + ", not " + rounds);
        }
        if (baseline != null
                && !List.of(Suite.BROKER, Suite.DURABLE, Suite.FAIRNESS).containsAll(chosen)) {
            throw new Failure(Failure.WRONG_CALL, "--baseline goes only with the suites broker, durable and fairness");
        }
        MeasuredBroker broker = server != null ? SluiceBroker.runningAt(server) : build("Sluice", ownJar());
        Setup setup = new Setup(
                workloads,
                options.subscriptions,
                (int) options.events(1, MAX_EVENTS),
                options.seed,
                options.parameters(),
                options.givenEvents(),
                engine.provider(),
                engine.options(),
                engine.threads(),
                round,
                broker,
                baseline == null ? null : build("baseline", jarOf(baseline)),
                rounds == null ? OptionalInt.empty() : OptionalInt.of(rounds));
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
            for (Suite suite : chosen) {
                suite.run(setup, report);
            }
        } catch (IllegalArgumentException | IllegalStateException e) {
            throw new Failure(
                    e instanceof IllegalArgumentException ? Failure.WRONG_CALL : Failure.FAILED, e.getMessage());
        }
        return 0;
    }

    private SluiceBroker build(String label, Path jar) {
        return SluiceBroker.startedBy(label, name -> commandLine(jar, name));
    }

    private static Path ownJar() {
        return Path.of(URI.create(
                Main.class.getProtectionDomain().getCodeSource().getLocation().toString()));
    }

    /** A baseline runs from its jar as this build does, so that the two get the same JVM and the same flags. */
    private static Path jarOf(Path build) {
        Path given;
        try {
            given = build.toRealPath();
        } catch (IOException e) {
            throw Failure.onFile("read", build.toString(), e);
        }
        if (given.toString().endsWith(".jar") && Files.isRegularFile(given)) {
            return given;
        }
        Path root =
                Files.isDirectory(given) ? given : given.resolveSibling("..").normalize();
        return Stream.of("cli/target/sluice.jar", "sluice.jar")
                .map(root::resolve)
                .filter(Files::isRegularFile)
                .findFirst()
                .orElseThrow(() -> new Failure(
                        Failure.WRONG_CALL,
                        "--baseline " + build + " has no sluice.jar; in a checkout, bin/sluice --version builds it"));
    }

    /** What dist/bin/sluice gives the JVM for a command. The release's launcher chose only the collector of match. */
    private static List<String> launcherFlags(String name, boolean hasCollector, boolean isThisBuild) {
        String flags = switch (name) {
            case "match", "query" ->
                (hasCollector ? "" : "-XX:+UseParallelGC ")
                        + (isThisBuild ? "-XX:MaxNewSize=200m " + QUICK_COMPILER : "");
            case "pub", "sub" ->
                isThisBuild ? (hasCollector ? "" : "-XX:+UseSerialGC -XX:MaxNewSize=64m ") + QUICK_COMPILER : "";
            case "serve" -> isThisBuild ? "-XX:MaxGCPauseMillis=40 -XX:GCTimeRatio=3" : "";
            default -> "";
        };
        return Stream.of(flags.split(" ")).filter(flag -> !flag.isEmpty()).toList();
    }

    /** One of the jar's commands, with this JVM's memory settings. */
    private List<String> commandLine(Path jar, String name) {
        List<String> command = new ArrayList<>(
                List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString()));
        ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
                .filter(flag -> flag.matches("-Xm.*|-XX:(\\+Use|Max).*"))
                .forEach(command::add);
        boolean hasCollector = command.stream().anyMatch(flag -> flag.matches("-XX:\\+Use.*GC"));
        // A flag that was passed on comes later, and wins.
        command.addAll(1, launcherFlags(name, hasCollector, jar.equals(ownJar())));
        command.addAll(List.of("-jar", jar.toString(), name));
        if (!name.equals("serve") && !name.equals("match")) {
            return command;
        }
        command.addAll(List.of("--engine", engine.provider().name()));
        if (name.equals("serve")) {
            command.addAll(List.of("--max-hold", "60"));
        }
        engine.options().forEach((option, values) -> values.forEach(value -> command.add("--" + option + "=" + value)));
        return command;
    }
}

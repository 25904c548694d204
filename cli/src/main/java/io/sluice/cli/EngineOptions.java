package io.sluice.cli;

import io.sluice.cli.internal.io.Failure;
import io.sluice.core.internal.match.EngineProvider;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that choose an engine. The engine checks its own. */
final class EngineOptions {
    private static final int MAX_THREADS = 1024;

    @Option(names = "--engine", paramLabel = "NAME", description = "clustering (the default), counting, mpi or gpu.")
    private @Nullable String name;

    @Option(
            names = "--threads",
            paramLabel = "N",
            description = "Threads that match; with mpi, in each rank. Default: as many as use every core.")
    private @Nullable Integer threads;

    @Option(names = "--ranks", paramLabel = "N", description = "mpi: processes that match. Default: 2.")
    private @Nullable String ranks;

    @Option(names = "--rank-engine", paramLabel = "NAME", description = "mpi: clustering (the default) or counting.")
    private @Nullable String rankEngine;

    @Option(
            names = "--layout",
            paramLabel = "LAYOUT",
            description = "mpi: divided (the default) shares the filters out, and replicated the events.")
    private @Nullable String layout;

    @Option(
            names = "--hostfile",
            paramLabel = "FILE",
            description = "mpi: the hosts for the ranks, this one among them.")
    private @Nullable String hostFile;

    @Option(
            names = "--rank-timeout",
            paramLabel = "SECONDS",
            description = "mpi: restart the ranks when one is silent for this long. Default: 10.")
    private @Nullable String rankTimeout;

    @Option(
            names = "--mpirun-option",
            paramLabel = "WORDS",
            description =
                    "mpi: more for mpirun, split at spaces, as in --mpirun-option='--mca btl tcp,self'. May be repeated.")
    private List<String> mpirunOptions = new ArrayList<>();

    @Option(
            names = "--rank-java-option",
            paramLabel = "OPTION",
            description = "mpi: for the ranks' JVMs, as in --rank-java-option=-Xmx8g. May be repeated.")
    private List<String> rankJavaOptions = new ArrayList<>();

    @Option(names = "--device", paramLabel = "N", description = "gpu: which GPU, from 0. Default: 0.")
    private @Nullable String device;

    @Option(names = "--kernel", paramLabel = "NAME", description = "gpu: masks (the default) or published.")
    private @Nullable String kernel;

    EngineProvider provider() {
        return Failure.checking(() -> EngineProvider.find(name).with(options()));
    }

    /** Those that were given, by their names without the dashes. */
    Map<String, List<String>> options() {
        Map<String, List<String>> options = new LinkedHashMap<>();
        options.put("ranks", listOf(ranks));
        options.put("rank-engine", listOf(rankEngine));
        options.put("layout", listOf(layout));
        options.put("hostfile", listOf(hostFile));
        options.put("rank-timeout", listOf(rankTimeout));
        options.put("mpirun-option", mpirunOptions);
        options.put("rank-java-option", rankJavaOptions);
        options.put("device", listOf(device));
        options.put("kernel", listOf(kernel));
        options.values().removeIf(List::isEmpty);
        return options;
    }

    int threads() {
        int count = threads == null ? provider().defaultThreads() : threads;
        if (count < 1 || count > MAX_THREADS) {
            throw new Failure(Failure.WRONG_CALL, "--threads is from 1 to " + MAX_THREADS + ", not " + count);
        }
        return count;
    }

    private static List<String> listOf(@Nullable String value) {
        return value == null ? List.of() : List.of(value);
    }
}

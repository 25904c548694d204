package io.sluice.cli;

import io.sluice.cli.io.Failure;
import io.sluice.core.internal.match.EngineProvider;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that choose an engine. */
final class EngineOptions {
    private static final int MAX_THREADS = 1024;

    @Option(names = "--engine", paramLabel = "NAME", description = "clustering (the default) or counting.")
    private @Nullable String name;

    @Option(names = "--threads", paramLabel = "N", description = "Threads that match. Default: one for each core.")
    private int threads = Runtime.getRuntime().availableProcessors();

    EngineProvider provider() {
        return Failure.checking(() -> EngineProvider.find(name));
    }

    int threads() {
        if (threads < 1 || threads > MAX_THREADS) {
            throw new Failure(Failure.WRONG_CALL, "--threads is from 1 to " + MAX_THREADS + ", not " + threads);
        }
        return threads;
    }
}

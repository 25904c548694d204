package io.sluice.cli;

import io.sluice.cli.io.Failure;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Lets a command end in its own way on SIGTERM and SIGINT, with its own exit status and not the signal's. */
final class Termination implements AutoCloseable {
    private static final long GRACE_SECONDS = 15;

    private final Thread hook;

    /** {@code ending} runs on a signal, and returns the exit status. */
    Termination(java.util.function.IntSupplier ending) {
        hook = new Thread(() -> {
            // A blocked output must not keep the process alive.
            CompletableFuture<Integer> status =
                    CompletableFuture.supplyAsync(ending::getAsInt, task -> new Thread(task).start());
            Runtime.getRuntime()
                    .halt(status.exceptionally(error -> Failure.of(error).exitStatus())
                            .completeOnTimeout(Failure.FAILED, GRACE_SECONDS, TimeUnit.SECONDS)
                            .join());
        });
        Runtime.getRuntime().addShutdownHook(hook);
    }

    @Override
    public void close() {
        try {
            Runtime.getRuntime().removeShutdownHook(hook);
        } catch (IllegalStateException signalled) {
            // The hook is running, and will end the process.
        }
    }
}

package io.sluice.cli;

import io.sluice.cli.internal.io.Failure;
import io.sluice.cli.internal.io.Stderr;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Lets a command end in its own way on SIGTERM and SIGINT, with its own exit status and not the signal's. */
final class Termination implements AutoCloseable {

    private final Thread hook;

    /** {@code ending} runs on a signal, for no longer than {@code grace}, and returns the exit status. */
    Termination(Duration grace, java.util.function.IntSupplier ending) {
        hook = new Thread(() -> {
            CompletableFuture<Integer> ended =
                    CompletableFuture.supplyAsync(ending::getAsInt, task -> new Thread(task).start());
            int status = ended.exceptionally(error -> Failure.of(error).exitStatus())
                    .completeOnTimeout(-1, grace.toMillis(), TimeUnit.MILLISECONDS)
                    .join();
            if (status < 0) {
                Stderr.error("stopped before everything was written");
            }
            Runtime.getRuntime().halt(status < 0 ? Failure.FAILED : status);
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

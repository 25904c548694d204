package io.sluice.bench.internal;

import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

/** Runs a task on a thread that does not keep the JVM alive. */
final class Daemon {
    private Daemon() {}

    /** For a loop that ends, or fails, when its socket or process is closed. */
    static void start(String name, Callable<?> loop) {
        Future<?> unused = submit(name, loop);
    }

    static <T> Future<T> submit(String name, Callable<T> task) {
        FutureTask<T> future = new FutureTask<>(task);
        Thread thread = new Thread(future, name);
        thread.setDaemon(true);
        thread.start();
        return future;
    }
}

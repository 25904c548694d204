package io.sluice.mpi.internal.wire;

/** Threads that must not keep a JVM alive. */
public final class Daemons {
    private Daemons() {}

    public static Thread start(String name, Runnable task) {
        Thread thread = new Thread(task, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }
}

package io.sluice.stream;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.Condition;
import org.jspecify.annotations.Nullable;

/** The threads of one flow, which fail together. */
final class ThreadScope {
    interface Job {
        void run() throws Exception;
    }

    private final String name;
    private final List<Thread> threads = new ArrayList<>();
    private final AtomicInteger running = new AtomicInteger();
    private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();
    private final List<Runnable> wakeUps = new ArrayList<>();
    private final CompletableFuture<Void> completion = new CompletableFuture<>();
    private boolean started;

    ThreadScope(String name) {
        this.name = name;
    }

    /** Runs the job from {@link #start} on, or at once if that has been. */
    synchronized void add(Job job) {
        throwIfFailed();
        Thread thread = new Thread(() -> run(job), name + "-" + threads.size());
        thread.setDaemon(true);
        threads.add(thread);
        running.incrementAndGet();
        if (started) {
            thread.start();
        }
    }

    /** Registers an action that wakes waiting threads, so that they notice a failure. */
    void onFailure(Runnable wakeUp) {
        wakeUps.add(wakeUp);
    }

    synchronized void start() {
        started = true;
        threads.forEach(Thread::start);
    }

    void fail(Throwable cause) {
        if (failure.compareAndSet(null, cause)) {
            wakeUps.forEach(Runnable::run);
            // Under the monitor, since a thread that has not been started yet would miss its interrupt.
            synchronized (this) {
                threads.forEach(Thread::interrupt);
            }
        }
    }

    void throwIfFailed() {
        Throwable cause = failure.get();
        if (cause != null) {
            throw stopped("the flow has stopped", cause);
        }
    }

    /** Waits for a signal. The caller holds the condition's lock, and tests its own condition again afterwards. */
    @SuppressWarnings("WaitNotInLoop")
    void await(Condition condition) {
        throwIfFailed();
        try {
            condition.await();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throwIfFailed();
            throw stopped("interrupted", e);
        }
    }

    CompletableFuture<Void> completion() {
        return completion.copy();
    }

    private void run(Job job) {
        try {
            job.run();
        } catch (Throwable e) {
            fail(e instanceof CompletionException && e.getCause() != null ? e.getCause() : e);
        }
        if (running.decrementAndGet() == 0) {
            Throwable cause = failure.get();
            if (cause == null) {
                completion.complete(null);
            } else {
                completion.completeExceptionally(cause);
            }
        }
    }

    private static CancellationException stopped(String message, Throwable cause) {
        CancellationException stopped = new CancellationException(message);
        stopped.initCause(cause);
        return stopped;
    }
}

package io.sluice.broker.internal.simulation;

import io.sluice.broker.internal.runtime.SerialExecutor;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;

/** An event loop or a background thread. Each step runs one task. */
final class SimulatedExecutor implements SerialExecutor, Scheduler.SimulatedThread {
    private record Timer(long dueAt, long moment, Runnable task, Future<?> handle) {}

    private final SimulatedClock clock;
    private final ArrayDeque<Runnable> tasks = new ArrayDeque<>();
    private final PriorityQueue<Timer> timers =
            new PriorityQueue<>(Comparator.comparingLong(Timer::dueAt).thenComparingLong(Timer::moment));

    SimulatedExecutor(SimulatedClock clock) {
        this.clock = clock;
    }

    @Override
    public void execute(Runnable task) {
        tasks.add(task);
    }

    @Override
    public Future<?> schedule(Runnable task, long delayMillis) {
        Timer timer = new Timer(clock.elapsedMillis() + delayMillis, clock.moment(), task, new CompletableFuture<>());
        timers.add(timer);
        return timer.handle();
    }

    @Override
    public boolean isRunnable() {
        return !tasks.isEmpty() || isTimerDue();
    }

    @Override
    public void step() {
        if (!isTimerDue()) {
            tasks.remove().run();
            return;
        }
        Timer timer = timers.remove();
        if (!timer.handle().isCancelled()) {
            timer.task().run();
        }
    }

    private boolean isTimerDue() {
        return !timers.isEmpty() && timers.element().dueAt() <= clock.elapsedMillis();
    }
}

package io.sluice.broker.internal.simulation;

import java.util.ArrayList;
import java.util.List;

/** Stands in for the system's scheduler: it runs one step of one of the broker's threads at a time, in a random order. */
final class Scheduler {
    interface SimulatedThread {
        boolean isRunnable();

        void step();
    }

    private final Dice dice;
    private final List<SimulatedThread> threads = new ArrayList<>();
    private final List<SimulatedThread> runnable = new ArrayList<>();
    private SimulatedThread paused;
    private int pausedSteps;

    Scheduler(Dice dice) {
        this.dice = dice;
    }

    <T extends SimulatedThread> T start(T thread) {
        threads.add(thread);
        return thread;
    }

    /** Ends all threads, with whatever they had left to do. */
    void stopAll() {
        threads.clear();
    }

    void pauseOne(int steps) {
        paused = dice.pick(threads);
        pausedSteps = steps;
    }

    void endPause() {
        pausedSteps = 0;
    }

    /** Returns false if no thread can run. */
    boolean step() {
        paused = pausedSteps-- > 0 ? paused : null;
        runnable.clear();
        for (SimulatedThread thread : threads) {
            if (!thread.equals(paused) && thread.isRunnable()) {
                runnable.add(thread);
            }
        }
        if (runnable.isEmpty()) {
            return false;
        }
        dice.pick(runnable).step();
        return true;
    }
}

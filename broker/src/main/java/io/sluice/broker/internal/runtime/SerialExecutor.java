package io.sluice.broker.internal.runtime;

import java.util.concurrent.Executor;
import java.util.concurrent.Future;

/** Runs tasks one at a time, in the order given, as a connection's event loop does. Any thread may give it one. */
public interface SerialExecutor extends Executor {
    /** Once the executor has been stopped, the task is dropped. */
    @Override
    void execute(Runnable task);

    /** Runs the task after the delay, unless the result is cancelled first. */
    Future<?> schedule(Runnable task, long delayMillis);
}

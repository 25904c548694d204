package io.sluice.broker.internal.runtime;

import io.netty.channel.EventLoop;
import io.sluice.client.internal.Transport;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;

/** A Netty event loop as a {@link SerialExecutor}. */
public record EventLoopExecutor(EventLoop loop) implements SerialExecutor {
    @Override
    public void execute(Runnable task) {
        Transport.execute(loop, task);
    }

    @Override
    public Future<?> schedule(Runnable task, long delayMillis) {
        try {
            return loop.schedule(task, delayMillis, TimeUnit.MILLISECONDS);
        } catch (RejectedExecutionException stopped) {
            return new CompletableFuture<>();
        }
    }
}

package io.sluice.stream;

import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A running pipeline. Any thread may feed it. */
public final class RunningPipeline<I> implements AutoCloseable {
    private final Inlet<I> inlet;
    private final ThreadScope scope;
    private final List<RunningFarm<?, ?>> farms;

    RunningPipeline(Inlet<I> inlet, ThreadScope scope, List<RunningFarm<?, ?>> farms) {
        this.farms = farms;
        this.inlet = inlet;
        this.scope = scope;
    }

    /**
     * Adds an item, waiting while the pipeline is full.
     *
     * @throws CancellationException if the flow has failed (the cause says why) or was cancelled, or if this thread
     *     is interrupted while it waits
     * @throws IllegalStateException after {@link #end}
     */
    public void put(I item) {
        inlet.emit(item);
    }

    /**
     * Adds an item if there is room. If not, returns false, and later runs {@code whenRoom} once, on one of the
     * pipeline's threads, when another try is worth making. Throws as {@link #put} does.
     */
    public boolean offer(I item, Runnable whenRoom) {
        return inlet.offer(item, whenRoom);
    }

    /**
     * Starts one more worker in an on-demand farm of this pipeline. It takes items as soon as it is ready.
     *
     * @throws IllegalArgumentException if the farm is not in this pipeline, is not on demand, or has 1,024 workers
     * @throws IllegalStateException if the end of the stream has reached the farm
     */
    public void addWorker(Farm<?, ?> farm) {
        List<RunningFarm<?, ?>> running =
                farms.stream().filter(each -> each.runs(farm)).toList();
        if (running.isEmpty()) {
            throw new IllegalArgumentException("the farm is not in this pipeline");
        }
        running.forEach(RunningFarm::addWorker);
    }

    /** Ends the stream. Items already added still run to the end. */
    public void end() {
        inlet.end();
    }

    /** Completes when every thread has ended: normally after {@link #end}, or else with the first failure. */
    public CompletableFuture<Void> completion() {
        return scope.completion();
    }

    /** Abandons unfinished items and interrupts the stages. */
    public void cancel() {
        scope.fail(new CancellationException("the flow was cancelled"));
    }

    /** Cancels whatever still runs, and gives the threads five seconds to end: a stage may ignore the interrupt. */
    @Override
    public void close() {
        cancel();
        scope.completion()
                .exceptionally(failure -> null)
                .completeOnTimeout(null, 5, TimeUnit.SECONDS)
                .join();
    }
}

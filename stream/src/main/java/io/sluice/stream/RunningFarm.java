package io.sluice.stream;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/** A farm at work: its dispatcher, its collector, and the end of its stream. */
final class RunningFarm<I, O> implements Inlet<I> {
    private final Farm<I, O> farm;
    private final Dispatcher<I> dispatcher;
    private final Collector<O> collector;
    private final Outlet<O> results;
    private final Workers workers;
    private final CountDownLatch allItemsDone = new CountDownLatch(1);
    private final AtomicInteger workersOutOfItems = new AtomicInteger();
    private final AtomicInteger workersFinished = new AtomicInteger();

    RunningFarm(Farm<I, O> farm, ThreadScope scope, Outlet<O> results) {
        this.farm = farm;
        this.dispatcher = new Dispatcher<>(farm, scope);
        this.collector = collectorOf(farm, scope, results, dispatcher::workers);
        this.results = results;
        this.workers = farm.transport == null
                ? new ThreadWorkers<>(farm, this, scope)
                : new RemoteWorkers<>(farm, farm.transport, this, scope);
    }

    @Override
    public void emit(I item) {
        dispatcher.put(item);
    }

    @Override
    public boolean offer(I item, Runnable whenRoom) {
        return dispatcher.offer(item, whenRoom);
    }

    @Override
    public void end() {
        dispatcher.end();
    }

    boolean runs(Farm<?, ?> description) {
        return farm.equals(description);
    }

    /** Synchronized, so that workers start in the order of their numbers. */
    synchronized void addWorker() {
        if (farm.scheduling != Farm.Scheduling.ON_DEMAND) {
            throw new IllegalArgumentException("only an on-demand farm takes more workers");
        }
        workers.add(dispatcher.addWorker());
    }

    /** The worker's next task, or null at the end of the stream. */
    Dispatcher.@Nullable Task<I> take(int worker) {
        return dispatcher.take(worker);
    }

    TaskResults<O> newResults() {
        return new TaskResults<>(collector, farm.ordered);
    }

    /** Waits until no worker has an item left, and returns the ticket for what this one emits as it finishes. */
    long awaitOtherWorkers(int worker) throws InterruptedException {
        if (workersOutOfItems.incrementAndGet() == dispatcher.workers()) {
            allItemsDone.countDown();
        }
        allItemsDone.await();
        return dispatcher.nextTicket() + worker;
    }

    void workerFinished() {
        if (workersFinished.incrementAndGet() == dispatcher.workers()) {
            results.end();
        }
    }

    private static <O> Collector<O> collectorOf(
            Farm<?, O> farm, ThreadScope scope, Emitter<O> results, IntSupplier workers) {
        if (farm.reducer != null) {
            Reduction<O> reduction = new Reduction<>(farm.reducer, farm.workers, results);
            return new OrderedCollector<>(workers, reduction, reduction::afterTicket, scope);
        }
        return farm.ordered
                ? new OrderedCollector<>(workers, results, ticket -> {}, scope)
                : new UnorderedCollector<>(results);
    }
}

package io.sluice.stream;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** A farm on threads: a dispatcher, one thread for each worker, and a collector. */
final class RunningFarm<I, O> implements Inlet<I> {
    private final Dispatcher<I> dispatcher;
    private final Collector<O> collector;
    private final boolean ordered;
    private final Outlet<O> results;
    private final CountDownLatch busy;
    private final AtomicInteger unfinished;

    RunningFarm(Farm<I, O> farm, Crew crew, Outlet<O> results) {
        this.dispatcher = new Dispatcher<>(farm.scheduling, farm.workers, crew);
        this.collector = collectorOf(farm, crew, results);
        this.ordered = farm.ordered;
        this.results = results;
        this.busy = new CountDownLatch(farm.workers);
        this.unfinished = new AtomicInteger(farm.workers);
        for (int i = 0; i < farm.workers; i++) {
            int worker = i;
            crew.add(() -> work(worker, farm.stages.apply(worker)));
        }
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

    private static <O> Collector<O> collectorOf(Farm<?, O> farm, Crew crew, Emitter<O> results) {
        if (farm.reducer != null) {
            Reduction<O> reduction = new Reduction<>(farm.reducer, farm.workers, results);
            return new OrderedCollector<>(farm.workers, reduction, reduction::afterTicket, crew);
        }
        return farm.ordered
                ? new OrderedCollector<>(farm.workers, results, ticket -> {}, crew)
                : new UnorderedCollector<>(results);
    }

    private void work(int worker, Stage<I, O> stage) throws Exception {
        TaskResults out = new TaskResults();
        try {
            while (runNext(worker, stage, out)) {}
            busy.countDown();
            busy.await();
            out.ticket = dispatcher.nextTicket() + worker;
            stage.finish(out);
            out.complete();
        } finally {
            stage.close();
        }
        if (unfinished.decrementAndGet() == 0) {
            results.end();
        }
    }

    /** A method of its own, so that an idle worker does not keep its last item alive. */
    private boolean runNext(int worker, Stage<I, O> stage, TaskResults out) throws Exception {
        Dispatcher.Task<I> task = dispatcher.take(worker);
        if (task == null) {
            return false;
        }
        out.ticket = task.ticket();
        stage.process(task.item(), out);
        out.complete();
        return true;
    }

    /** In an ordered farm, holds one result back until it is known whether it is the task's last. */
    private final class TaskResults implements Emitter<O> {
        long ticket;
        private @Nullable O held;

        @Override
        public void emit(O result) {
            requireNonNull(result, "a stage emitted null");
            O ready = ordered ? held : result;
            if (ready != null) {
                collector.emit(ticket, ready);
            }
            if (ordered) {
                held = result;
            }
        }

        void complete() {
            O last = held;
            held = null;
            collector.complete(ticket, last);
        }
    }
}

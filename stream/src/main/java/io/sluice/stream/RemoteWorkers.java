package io.sluice.stream;

import static java.util.Objects.requireNonNull;

import io.sluice.stream.internal.Transport;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;

/**
 * Workers behind a {@link Transport}. Each has a thread here that sends it items and one that receives its results, so
 * that it has its next item at hand when it ends one.
 */
final class RemoteWorkers<I, O> implements Workers {
    private static final int ITEMS_IN_FLIGHT = 4;
    private static final long NO_MORE = -1;

    private enum News {
        WORKER_WANTED,
        WORKER_FINISHED
    }

    /** The items that one worker has not answered yet. */
    private record InFlight(int worker, Semaphore room, BlockingQueue<Long> tickets) {
        InFlight(int worker) {
            this(worker, new Semaphore(ITEMS_IN_FLIGHT), new LinkedBlockingQueue<>());
        }
    }

    private final RunningFarm<I, O> running;
    private final ThreadScope scope;
    private final BlockingQueue<News> news = new LinkedBlockingQueue<>();

    RemoteWorkers(Farm<I, O> farm, Transport<I, O> transport, RunningFarm<I, O> running, ThreadScope scope) {
        this.running = running;
        this.scope = scope;
        scope.add(() -> {
            try (Transport.Link<I, O> link = transport.open(farm.workers, scope::fail)) {
                keep(link, farm);
            }
        });
    }

    @Override
    public void add(int worker) {
        news.add(News.WORKER_WANTED);
    }

    /** Holds the link open until every worker has finished. */
    private void keep(Transport.Link<I, O> link, Farm<I, O> farm) throws InterruptedException {
        List<InFlight> first =
                IntStream.range(0, farm.workers).mapToObj(InFlight::new).toList();
        if (farm.scheduling == Farm.Scheduling.BROADCAST) {
            start(link, first);
        } else {
            first.forEach(worker -> start(link, List.of(worker)));
        }
        int workers = farm.workers;
        for (int finished = 0; finished < workers; ) {
            if (news.take() == News.WORKER_FINISHED) {
                finished++;
            } else {
                link.addWorker();
                start(link, List.of(new InFlight(workers++)));
            }
        }
    }

    /** The group is one worker, or all those of a broadcast, whose item is then sent only once. */
    private void start(Transport.Link<I, O> link, List<InFlight> group) {
        scope.add(() -> {
            while (sendNext(link, group)) {}
            group.forEach(worker -> worker.tickets().add(NO_MORE));
        });
        group.forEach(worker -> scope.add(() -> receive(link, worker)));
    }

    private boolean sendNext(Transport.Link<I, O> link, List<InFlight> group) throws InterruptedException {
        I item = null;
        for (InFlight worker : group) {
            worker.room().acquire();
            Dispatcher.Task<I> task = running.take(worker.worker());
            if (task == null) {
                return false;
            }
            worker.tickets().add(task.ticket());
            item = task.item();
        }
        if (group.size() == 1) {
            link.send(group.get(0).worker(), requireNonNull(item));
        } else {
            link.sendToAll(requireNonNull(item));
        }
        return true;
    }

    private void receive(Transport.Link<I, O> link, InFlight worker) throws InterruptedException {
        TaskResults<O> out = running.newResults();
        for (long ticket; (ticket = worker.tickets().take()) != NO_MORE; ) {
            out.begin(ticket);
            link.receive(worker.worker(), out);
            worker.room().release();
            out.complete();
        }
        out.begin(running.awaitOtherWorkers(worker.worker()));
        link.sendEnd(worker.worker());
        link.receive(worker.worker(), out);
        out.complete();
        running.workerFinished();
        news.add(News.WORKER_FINISHED);
    }
}

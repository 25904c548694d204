package io.sluice.broker.internal.durable;

import io.sluice.broker.internal.access.Users;
import io.sluice.broker.internal.delivery.Limits;
import io.sluice.broker.internal.delivery.Outbox;
import io.sluice.broker.internal.delivery.Quota;
import io.sluice.broker.internal.delivery.Routing;
import io.sluice.broker.internal.meter.Meters;
import io.sluice.broker.internal.store.Ledger;
import io.sluice.broker.internal.store.Notes;
import io.sluice.broker.internal.store.Producer;
import io.sluice.broker.internal.store.Store;
import io.sluice.client.SluiceException;
import io.sluice.client.internal.FrameReader;
import io.sluice.core.internal.match.MatchPipeline;
import io.sluice.core.internal.match.Matches;
import io.sluice.core.internal.match.Registration;
import io.sluice.core.internal.read.EventBatch;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * The thread that owns the store. It takes all the tasks that wait, commits them with one sync, answers them, and then
 * sends stored events to those who have room.
 *
 * <p>It is also the last stage of the pipeline. While any of the pipeline's work waits here, all later work queues
 * behind it, which keeps the order. Otherwise what needs no storing never comes here, and the thread may never start.
 */
public final class Keeper implements AutoCloseable {
    /** What the keeper asks of the pipeline. Neither call waits. */
    public interface Upstream {
        void remove(Registration registration);

        /** {@code whenRouted} runs on any thread. */
        void publish(Publication publication, Runnable whenRouted);
    }

    /** What the store held at the start that is a protocol's to deal with: its notes, and the names that start with $. */
    public record Restored(Map<String, FrameReader> notes, List<String> ownNames) {}

    /** Starts the names of the durable subscriptions of MQTT sessions. */
    public static final String SESSION_PREFIX = "$mqtt:";

    private static final Duration TICK = Duration.ofMillis(100);

    public final Producers producers;

    final Policy policy;
    final Users users;
    final Meters meters;
    final AtomicLong deletions = new AtomicLong();
    final Upstream upstream;
    final Store store;
    final Ledger ledger;
    final Catalog catalog;
    final Histories histories;
    final Feeds feeds;

    private final TaskQueue queue = new TaskQueue();
    private final AtomicInteger pipelineTasks = new AtomicInteger();
    private final CompletableFuture<Throwable> failure = new CompletableFuture<>();
    private final Thread thread = new Thread(this::run, "sluice-keeper");
    private final AtomicBoolean isStarted = new AtomicBoolean();
    private final long tickNanos;
    private Restored restored = new Restored(Map.of(), List.of());

    public Keeper(
            Store.Settings storage,
            Policy policy,
            Limits limits,
            Quota subscriptions,
            Users users,
            Meters meters,
            Upstream upstream)
            throws IOException {
        this.policy = policy;
        this.users = users;
        this.meters = meters;
        this.upstream = upstream;
        this.store = new Store(storage);
        this.ledger = new Ledger(store);
        this.producers = new Producers(policy.repeatWindow());
        this.catalog = new Catalog(
                store, ledger, subscriptions, Quota.ofUnindexedCost(limits, "the durable subscriptions and groups"));
        this.histories = new Histories(store, ledger, catalog, policy);
        this.feeds = new Feeds(store);
        this.tickNanos =
                Math.min(TICK.toNanos(), (storage.syncInterval().isZero() ? TICK : storage.syncInterval()).toNanos());
    }

    /** Puts what the store holds, and what the policy adds, into the pipeline. */
    public void restore(MatchPipeline pipeline) throws IOException {
        if (store.isReadable()) {
            Producer.loadAll(store, producers::restore);
            catalog.load(pipeline);
            restored = new Restored(
                    Notes.loadAll(store),
                    catalog.all().stream()
                            .map(backlog -> backlog.definition().name())
                            .filter(name -> name.startsWith("$"))
                            .toList());
        }
        histories.start(pipeline);
        if (store.exists()) {
            pipeline.prepare(new EventBatch());
            start();
        }
    }

    public Restored takeRestored() {
        Restored taken = restored;
        restored = new Restored(Map.of(), List.of());
        return taken;
    }

    /** Changes whenever a backlog is deleted, so that a connection can tell whether what it knew to exist still does. */
    public long deletions() {
        return deletions.get();
    }

    /** For any thread. */
    public Store.Condition condition() {
        return store.condition();
    }

    /** Completes with the cause if the thread ends other than by {@link #close}. */
    public CompletableFuture<Throwable> failure() {
        return failure;
    }

    /** For the pipeline's collector. Stores the events that are wanted, delivers them live, and then runs the callback. */
    public void route(Publication publication, Routing routing, Outbox.Source publisher, Runnable whenRouted) {
        Matches matches = routing.matches;
        Producer producer = publication.producer;
        boolean isEmpty = matches.firstEvent() == matches.endOfEvents();
        if (pipelineTasks.get() > 0
                || !routing.isAllLive()
                || publication.needsKeeper
                || (producer != null
                        && !isEmpty
                        && publication.sequence(matches.firstEvent()) <= producer.lastSequence)) {
            inOrder(List.of(new Admission(this, publication, routing, publisher)), whenRouted);
            return;
        }
        if (producer != null && !isEmpty) {
            producer.lastSequence = publication.sequence(matches.endOfEvents() - 1);
        }
        routing.deliver(publisher, null);
        whenRouted.run();
    }

    /** For the pipeline's collector. Runs the tasks and then the callback, after all that it has passed on before. */
    public void inOrder(List<? extends Task> tasks, Runnable then) {
        if (tasks.isEmpty() && pipelineTasks.get() == 0) {
            then.run();
            return;
        }
        start();
        pipelineTasks.incrementAndGet();
        queue.put(tasks, unused -> {
            then.run();
            pipelineTasks.decrementAndGet();
        });
    }

    /** For any thread, and in no order with the pipeline. It never waits. */
    public void post(Task task) {
        start();
        queue.add(task);
    }

    /** After the pipeline has stopped. Finishes the tasks that wait. */
    @Override
    public void close() {
        queue.close();
        while (thread.isAlive()) {
            LockSupport.parkNanos(1_000_000);
        }
        try {
            store.close();
        } catch (IOException e) {
            System.getLogger("io.sluice.broker")
                    .log(System.Logger.Level.WARNING, "the data folder was not tidied: {0}", e.getMessage());
        }
    }

    /** A step for any thread, which gives the feed a turn. */
    Runnable waking(Feeds.Feed feed) {
        return () -> post(unused -> feeds.wake(feed));
    }

    private void start() {
        if (!isStarted.get() && isStarted.compareAndSet(false, true)) {
            thread.start();
        }
    }

    private void run() {
        try {
            boolean isBusy = true;
            while (true) {
                List<Task> tasks = queue.takeAll(isBusy ? 0 : store.exists() ? tickNanos : Long.MAX_VALUE);
                if (tasks == null) {
                    return;
                }
                runTasks(tasks);
                isBusy = tend();
            }
        } catch (InterruptedException | RuntimeException | Error e) {
            queue.close();
            failure.complete(e);
        }
    }

    private void runTasks(List<Task> tasks) {
        int from = 0;
        do {
            int end = endOfCommit(tasks, from);
            tasks.subList(from, end).forEach(Task::prepare);
            feeds.writeSettlements();
            SluiceException refusal = store.commit();
            tasks.subList(from, end).forEach(task -> task.complete(refusal));
            from = end;
        } while (from < tasks.size());
    }

    private static int endOfCommit(List<Task> tasks, int from) {
        boolean redefines = false;
        boolean admits = false;
        for (int end = from; end < tasks.size(); end++) {
            redefines |= tasks.get(end).redefines();
            admits |= tasks.get(end) instanceof Admission;
            if (redefines && admits) {
                return end;
            }
        }
        return tasks.size();
    }

    /** Says whether there is more to do at once. */
    private boolean tend() {
        boolean hasMore = feeds.serve();
        if (store.isWritable()) {
            hasMore |= histories.trim();
            hasMore |= catalog.purge();
            producers.eraseForgotten(store);
            store.commit();
        }
        store.tend();
        return hasMore;
    }
}

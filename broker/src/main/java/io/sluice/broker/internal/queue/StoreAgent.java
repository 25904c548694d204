package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.routing.CommitPath;
import io.sluice.broker.internal.routing.MatchedBatch;
import io.sluice.broker.internal.routing.Router;
import io.sluice.broker.internal.routing.StoreTask;
import io.sluice.broker.internal.store.Database;
import io.sluice.broker.internal.store.SessionStateStore;
import io.sluice.broker.internal.store.StoreSettings;
import io.sluice.broker.internal.store.UnknownCommitException;
import io.sluice.client.SluiceException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * The duty cycle of the one thread that owns everything stored. It has no thread itself and never waits, so a test can
 * step it.
 *
 * <p>A cycle commits all waiting tasks with one sync and completes them; sends stored events to consumers that have
 * credit; and does one step of each chore.
 */
public final class StoreAgent {
    private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private final CommitPath commitPath;
    private final Router router;
    private final Database database;
    private final Appender appender;
    private final QueueRegistry registry;
    private final DeliveryScheduler deliveries;
    private final SessionStateStore sessionState;
    private final FanOutWriter fanOut;
    private final List<Chore> chores;
    private final long tickNanos;

    public StoreAgent(
            CommitPath commitPath,
            Router router,
            Database database,
            Appender appender,
            QueueRegistry registry,
            DeliveryScheduler deliveries,
            SessionStateStore sessionState,
            FanOutWriter fanOut,
            List<Chore> chores,
            StoreSettings settings) {
        this.commitPath = commitPath;
        this.router = router;
        this.database = database;
        this.appender = appender;
        this.registry = registry;
        this.deliveries = deliveries;
        this.sessionState = sessionState;
        this.fanOut = fanOut;
        this.chores = chores;
        this.tickNanos = settings.syncInterval().isZero()
                ? TICK_NANOS
                : Math.min(TICK_NANOS, settings.syncInterval().toNanos());
    }

    /**
     * Runs one cycle, and returns whether there is more to do at once.
     *
     * @throws UnknownCommitException if it no longer knows what the store holds; it must not be called again
     */
    public boolean doWork() {
        runTasks(commitPath.drain());
        boolean hasMore = deliveries.runRound();
        for (Chore chore : chores) {
            if (database.isWritable()) {
                hasMore |= chore.step();
                database.commit();
            }
        }
        if (!database.isWritable()) {
            fanOut.releasePublishers();
        }
        registry.removeUnusedBindings();
        database.maintain();
        return hasMore;
    }

    /** How long the thread may wait for a task when there is nothing more to do. */
    public long idleNanos() {
        return database.needsMaintenance() || deliveries.isPolling() ? tickNanos : Long.MAX_VALUE;
    }

    private void runTasks(List<CommitPath.Entry> entries) {
        int from = 0;
        do {
            int end = endOfCommit(entries, from);
            commit(entries.subList(from, end));
            from = end;
        } while (from < entries.size());
    }

    private void commit(List<CommitPath.Entry> entries) {
        List<List<StoreTask>> tasks = new ArrayList<>(entries.size());
        for (CommitPath.Entry entry : entries) {
            MatchedBatch events = entry.events();
            List<StoreTask> own = events == null ? entry.tasks() : List.of(appender.newTask(events));
            own.forEach(StoreTask::prepare);
            tasks.add(own);
        }
        deliveries.writeChanges();
        sessionState.flush();
        SluiceException failure = database.commit();
        for (int i = 0; i < entries.size(); i++) {
            tasks.get(i).forEach(task -> task.complete(failure));
            router.onCompleted(entries.get(i));
        }
    }

    /** Events and changes of bindings go in separate commits. {@link StoreTask#changesBindings} says why. */
    private static int endOfCommit(List<CommitPath.Entry> entries, int from) {
        boolean hasEvents = false;
        boolean changesBindings = false;
        for (int end = from; end < entries.size(); end++) {
            hasEvents |= entries.get(end).events() != null;
            for (StoreTask task : entries.get(end).tasks()) {
                changesBindings |= task.changesBindings();
            }
            if (hasEvents && changesBindings) {
                return end;
            }
        }
        return entries.size();
    }
}

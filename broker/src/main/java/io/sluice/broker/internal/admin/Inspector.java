package io.sluice.broker.internal.admin;

import io.netty.util.concurrent.DefaultThreadFactory;
import io.sluice.broker.internal.delivery.OutboundMemory;
import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.limits.SubscriptionQuota;
import io.sluice.broker.internal.metrics.Meters;
import io.sluice.broker.internal.queue.QueueService;
import io.sluice.broker.internal.routing.Router;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.security.Users;
import io.sluice.broker.internal.store.Database;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Each answer is within the rights of the user who asks. A refusal is a {@link SluiceException}. For any thread. */
public final class Inspector implements AutoCloseable {
    public enum Health {
        OK,
        /** Events flow, but those that must be stored are refused. */
        DEGRADED,
        /** Nothing has come through the pipeline in time. */
        STALLED
    }

    /** An event is explained as a tree of objects, which can take thirty times its bytes. */
    public static final int MAX_EXPLAINED_BYTES = 512 << 10;

    private static final int MAX_WAITING = 64;
    private static final long STALL_SECONDS = 5;

    private final RunningEngine engine;
    private final Router router;
    private final QueueService queues;
    private final OutboundMemory outbound;
    private final SubscriptionQuota quota;
    private final Users users;
    private final Limits limits;
    private final Meters meters;
    private final Clock clock;
    private final Diagnosis diagnosis;

    // Apart, so that nobody's costly filter keeps the figures waiting.
    private final ExecutorService figures = lane("sluice-figures");
    private final ExecutorService diagnoses = lane("sluice-diagnoses");

    /** Belongs to the thread of the figures. */
    private @Nullable SubscriptionStats stats;

    private CompletableFuture<Void> probe = CompletableFuture.completedFuture(null);

    public Inspector(
            RunningEngine engine,
            Router router,
            QueueService queues,
            OutboundMemory outbound,
            SubscriptionQuota quota,
            Users users,
            Limits limits,
            Meters meters,
            Clock clock) {
        this.engine = engine;
        this.router = router;
        this.queues = queues;
        this.outbound = outbound;
        this.quota = quota;
        this.users = users;
        this.limits = limits;
        this.meters = meters;
        this.clock = clock;
        this.diagnosis = new Diagnosis(clock);
    }

    /** Sends an empty job through the engine and the store's queue. Those who ask meanwhile share it. */
    public synchronized CompletableFuture<Health> health() {
        if (probe.isDone()) {
            probe = router.probe();
        }
        return probe.thenApply(reached -> queues.status().isAccepting() ? Health.OK : Health.DEGRADED)
                .completeOnTimeout(Health.STALLED, STALL_SECONDS, TimeUnit.SECONDS);
    }

    public CompletableFuture<Json> status(User viewer) {
        return on(figures, () -> Status.of(meters, engine, gauges(), stats(), viewer));
    }

    public CompletableFuture<byte[]> metrics(User viewer) {
        return on(figures, () -> Metrics.of(meters, engine, gauges(), stats(), viewer));
    }

    public CompletableFuture<Json> subscriptions(User viewer, int from, int limit, String search) {
        return on(diagnoses, () -> listing(viewer).page(from, limit, search));
    }

    public CompletableFuture<Json> subscription(User viewer, String nameOrId) {
        return on(diagnoses, () -> listing(viewer).one(nameOrId));
    }

    public CompletableFuture<Json> check(User viewer, String topicPattern, String filter) {
        return on(diagnoses, () -> Playground.check(topicPattern, filter, viewer, meters.recent, diagnosis));
    }

    public CompletableFuture<Json> explain(String filter, byte[] envelope) {
        return on(diagnoses, () -> Playground.explain(filter, envelope));
    }

    @Override
    public void close() {
        figures.shutdownNow();
        diagnoses.shutdownNow();
    }

    private Listing listing(User viewer) {
        return new Listing(engine, users, viewer, new Samples(meters.recent, viewer), diagnosis, clock);
    }

    private Gauges gauges() {
        Database.Status store = queues.status();
        return new Gauges(
                store.bytes(),
                store.isAccepting(),
                queues.epoch(),
                outbound.used(),
                outbound.limit(),
                quota.usedBytes(),
                limits.subscriptionMemoryBytes());
    }

    private SubscriptionStats stats() {
        if (stats == null || stats.hasExpired()) {
            stats = new SubscriptionStats(engine, queues.unboundQueues(), clock);
        }
        return stats;
    }

    private static <T> CompletableFuture<T> on(Executor lane, Supplier<T> work) {
        try {
            return CompletableFuture.supplyAsync(work, lane);
        } catch (RejectedExecutionException e) {
            throw new SluiceException(
                    Code.LIMIT_REACHED, true, "more than " + MAX_WAITING + " such requests are waiting; try again");
        }
    }

    /** Its thread starts with the first request. */
    private static ExecutorService lane(String name) {
        return new ThreadPoolExecutor(
                1, 1, 0, TimeUnit.SECONDS, new ArrayBlockingQueue<>(MAX_WAITING), new DefaultThreadFactory(name, true));
    }
}

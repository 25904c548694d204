package io.sluice.broker.internal.admin;

import io.netty.util.concurrent.DefaultThreadFactory;
import io.sluice.broker.internal.bridge.Bridges;
import io.sluice.broker.internal.delivery.OutboundMemory;
import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.limits.Quota;
import io.sluice.broker.internal.limits.SubscriptionQuota;
import io.sluice.broker.internal.metrics.Meters;
import io.sluice.broker.internal.queue.QueueAdmin;
import io.sluice.broker.internal.queue.QueueService;
import io.sluice.broker.internal.replication.ClusterStatus;
import io.sluice.broker.internal.routing.Router;
import io.sluice.broker.internal.rule.Rules;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.security.Users;
import io.sluice.broker.internal.sets.FilterSets;
import io.sluice.broker.internal.store.Database;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.core.internal.eval.OverLimitException;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Answers the monitoring routes. Each answer is within the rights of the user who asks. A refusal is a
 * {@link SluiceException}. For any thread.
 */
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
    private static final int MAX_WAITING_BYTES = 8 * MAX_EXPLAINED_BYTES;
    private static final long STALL_SECONDS = 5;

    private final RunningEngine engine;
    private final Router router;
    private final QueueService queues;
    private final QueueAdmin queueAdmin;
    private final FilterSets sets;
    private final Rules rules;
    private final Bridges bridges;
    private final Clients clients;
    private final OutboundMemory outbound;
    private final SubscriptionQuota quota;
    private final Users users;
    private final Limits limits;
    private final Meters meters;
    private final Clock clock;

    // Each kind of request has a thread of its own, so that a costly filter keeps no other kind waiting.
    private final ExecutorService figures = newExecutor("sluice-figures");
    private final ExecutorService listings = newExecutor("sluice-listings");
    private final ExecutorService playground = newExecutor("sluice-playground");

    private final Quota waitingInput = new Quota(
            MAX_WAITING_BYTES,
            "more than " + MAX_WAITING_BYTES + " bytes of events are waiting to be explained; try again");

    /** Only the thread of {@link #figures} uses this. */
    private @Nullable SubscriptionStats stats;

    private volatile boolean isServing = true;

    private CompletableFuture<Void> probe = CompletableFuture.completedFuture(null);

    public Inspector(
            RunningEngine engine,
            Router router,
            QueueService queues,
            QueueAdmin queueAdmin,
            FilterSets sets,
            Rules rules,
            Bridges bridges,
            Clients clients,
            OutboundMemory outbound,
            SubscriptionQuota quota,
            Users users,
            Limits limits,
            Meters meters,
            Clock clock) {
        this.engine = engine;
        this.router = router;
        this.queues = queues;
        this.queueAdmin = queueAdmin;
        this.sets = sets;
        this.rules = rules;
        this.bridges = bridges;
        this.clients = clients;
        this.outbound = outbound;
        this.quota = quota;
        this.users = users;
        this.limits = limits;
        this.meters = meters;
        this.clock = clock;
    }

    /** A node that does not lead has no store's thread to ask, and no figures but its own and the cluster's. */
    public void setServing(boolean serves) {
        isServing = serves;
    }

    /** Sends an empty job through the engine and the store's queue. Callers that come meanwhile share its result. */
    public synchronized CompletableFuture<Health> health() {
        if (!isServing) {
            return CompletableFuture.completedFuture(Health.OK);
        }
        if (probe.isDone()) {
            probe = router.probe();
        }
        return probe.thenApply(reached -> queues.status().isAccepting() ? Health.OK : Health.DEGRADED)
                .completeOnTimeout(Health.STALLED, STALL_SECONDS, TimeUnit.SECONDS);
    }

    public CompletableFuture<Json> status(User viewer) {
        return on(figures, () -> Status.of(meters, engine, snapshot(viewer)));
    }

    /** The cluster is null on a single broker. */
    public CompletableFuture<byte[]> metrics(User viewer, @Nullable ClusterStatus cluster) {
        return on(figures, () -> {
            Metrics metrics = new Metrics(meters, engine);
            if (cluster != null) {
                metrics.addCluster(cluster, meters);
            }
            if (isServing) {
                metrics.addBroker(
                        meters,
                        snapshot(viewer),
                        rules.count(),
                        rules.list(viewer, "").toList());
                metrics.addBridges(bridges.list(viewer));
            }
            return metrics.toText();
        });
    }

    public CompletableFuture<Json> subscriptions(User viewer, SubscriptionQuery query) {
        return list(() -> listing(viewer).page(query));
    }

    /** Runs a listing that may take too long for a network thread. */
    public <T> CompletableFuture<T> list(Supplier<T> listing) {
        return on(listings, listing);
    }

    /** Passes on the {@link SystemFigures}, unless too many requests wait already. */
    void figures(Consumer<Map<String, Object>> whenTaken) {
        try {
            figures.execute(() -> whenTaken.accept(SystemFigures.of(meters, snapshot(User.ANYONE))));
        } catch (RejectedExecutionException busy) {
            // The next round follows in seconds.
        }
    }

    public CompletableFuture<Json> subscription(User viewer, String nameOrId) {
        return on(listings, () -> listing(viewer).one(nameOrId));
    }

    public CompletableFuture<Json> check(User viewer, String topicPattern, String filter) {
        return inPlayground(limit -> Playground.check(
                topicPattern, filter, viewer, new Samples(meters.recent, viewer, limit), new Diagnosis(clock, limit)));
    }

    public CompletableFuture<Json> explain(String filter, byte[] envelope) {
        waitingInput.check(envelope.length);
        CompletableFuture<Json> answer =
                inPlayground(limit -> Playground.explain(filter, envelope, clock.currentTimeMillis(), limit));
        int bytes = envelope.length;
        waitingInput.add(bytes);
        return answer.whenComplete((done, failure) -> waitingInput.add(-bytes));
    }

    @Override
    public void close() {
        figures.shutdownNow();
        listings.shutdownNow();
        playground.shutdownNow();
    }

    private Listing listing(User viewer) {
        WorkLimit limit = new WorkLimit(clock);
        return new Listing(
                engine,
                sets,
                users,
                viewer,
                new Samples(meters.recent, viewer, limit),
                new Diagnosis(clock, limit),
                clock);
    }

    private CompletableFuture<Json> inPlayground(Function<WorkLimit, Json> work) {
        return on(playground, () -> {
            try {
                return work.apply(new WorkLimit(clock));
            } catch (OverLimitException e) {
                return new Json().with("error", WorkLimit.reason(e));
            }
        });
    }

    private Snapshot snapshot(User viewer) {
        return new Snapshot(
                viewer,
                gauges(),
                stats(),
                SetStats.of(sets, viewer),
                queueAdmin.fullQueues(),
                new Snapshot.ClientFigures(clients.sessionCounts(), clients.limitRefusals(), clients.waitingLogins()));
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

    private static <T> CompletableFuture<T> on(Executor executor, Supplier<T> work) {
        try {
            return CompletableFuture.supplyAsync(work, executor);
        } catch (RejectedExecutionException e) {
            throw new SluiceException(
                    Code.LIMIT_REACHED, true, "more than " + MAX_WAITING + " such requests are waiting; try again");
        }
    }

    /** The thread starts with the first request. */
    private static ExecutorService newExecutor(String name) {
        return new ThreadPoolExecutor(
                1, 1, 0, TimeUnit.SECONDS, new ArrayBlockingQueue<>(MAX_WAITING), new DefaultThreadFactory(name, true));
    }
}

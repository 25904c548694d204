package io.sluice.broker.internal.inspect;

import io.netty.util.concurrent.DefaultThreadFactory;
import io.sluice.broker.internal.access.User;
import io.sluice.broker.internal.hub.Hub;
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

    private static final int MAX_WAITING = 64;
    private static final long STALL_SECONDS = 5;

    private final Hub hub;

    // Apart, so that nobody's costly filter keeps the figures waiting.
    private final ExecutorService figures = lane("sluice-figures");
    private final ExecutorService diagnoses = lane("sluice-diagnoses");

    /** Belongs to the thread of the figures. */
    private @Nullable Census census;

    private CompletableFuture<Void> probe = CompletableFuture.completedFuture(null);

    public Inspector(Hub hub) {
        this.hub = hub;
    }

    /** Sends an empty job through the engine and the store's queue. Those who ask meanwhile share it. */
    public synchronized CompletableFuture<Health> health() {
        if (probe.isDone()) {
            probe = hub.reachEnd();
        }
        return probe.thenApply(reached -> hub.keeper.condition().isAccepting() ? Health.OK : Health.DEGRADED)
                .completeOnTimeout(Health.STALLED, STALL_SECONDS, TimeUnit.SECONDS);
    }

    public CompletableFuture<Json> status(User viewer) {
        return on(figures, () -> Status.of(hub, census(), viewer));
    }

    public CompletableFuture<byte[]> metrics(User viewer) {
        return on(figures, () -> Metrics.of(hub, census(), viewer));
    }

    public CompletableFuture<Json> subscriptions(User viewer, int from, int limit, String search) {
        return on(diagnoses, () -> new Listing(hub, viewer).page(from, limit, search));
    }

    public CompletableFuture<Json> subscription(User viewer, String nameOrId) {
        return on(diagnoses, () -> new Listing(hub, viewer).one(nameOrId));
    }

    public CompletableFuture<Json> check(User viewer, String topicPattern, String filter) {
        return on(diagnoses, () -> Playground.check(topicPattern, filter, viewer, hub.meters.recent));
    }

    public CompletableFuture<Json> explain(String filter, byte[] envelope) {
        return on(diagnoses, () -> Playground.explain(filter, envelope));
    }

    @Override
    public void close() {
        figures.shutdownNow();
        diagnoses.shutdownNow();
    }

    private Census census() {
        if (census == null || census.hasExpired()) {
            census = new Census(hub);
        }
        return census;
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

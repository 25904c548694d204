package io.sluice.broker.internal.hub;

import io.netty.channel.DefaultEventLoop;
import io.netty.channel.EventLoop;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.sluice.broker.internal.access.Users;
import io.sluice.broker.internal.delivery.Budget;
import io.sluice.broker.internal.delivery.Interest;
import io.sluice.broker.internal.delivery.Limits;
import io.sluice.broker.internal.delivery.Quota;
import io.sluice.broker.internal.durable.Keeper;
import io.sluice.broker.internal.durable.Policy;
import io.sluice.broker.internal.durable.Publication;
import io.sluice.broker.internal.meter.Meters;
import io.sluice.broker.internal.store.Store;
import io.sluice.client.internal.Transport;
import io.sluice.core.internal.match.EngineProvider;
import io.sluice.core.internal.match.Job;
import io.sluice.core.internal.match.MatchPipeline;
import io.sluice.core.internal.match.Registration;
import java.io.IOException;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The broker without its protocols: the matching pipeline, the keeper at its end, and what all connections share. */
public final class Hub implements AutoCloseable {
    public final Limits limits;
    public final Budget budget;
    public final Intake intake;
    public final Keeper keeper;
    public final Users users;
    public final Quota subscriptions;
    public final Meters meters;
    public final RunningEngine engine;

    final MatchPipeline pipeline;

    /** Where the keeper's own jobs wait for the pipeline. Its thread starts with the first. */
    private final EventLoop ownLoop = new DefaultEventLoop(new DefaultThreadFactory("sluice-own-jobs"));

    private final Inbox ownJobs = new Inbox(this, ownLoop, () -> {});

    /** Returns once it has what the data folder holds. */
    public Hub(
            EngineProvider engine,
            int threads,
            Limits limits,
            Store.Settings storage,
            Policy policy,
            Users users,
            Meters meters)
            throws IOException {
        this.users = users;
        this.meters = meters;
        this.limits = limits;
        this.budget = new Budget(limits.totalBufferBytes());
        this.intake = new Intake(limits);
        this.subscriptions = Quota.ofSubscriptions(limits);
        this.keeper = new Keeper(storage, policy, limits, subscriptions, users, meters, new OwnJobs());
        MatchPipeline started = null;
        try {
            started = new MatchPipeline(engine, threads, MatchPipeline.Use.LIVE);
            this.pipeline = started;
            this.engine = new RunningEngine(engine.name(), threads, started);
            keeper.restore(pipeline);
        } catch (IOException | RuntimeException e) {
            if (started != null) {
                started.close();
            }
            keeper.close();
            throw e;
        }
    }

    /** Completes with the cause if matching or storing ever stops, other than by {@link #close}. */
    public CompletableFuture<Throwable> failure() {
        CompletableFuture<Throwable> failure = keeper.failure().copy();
        CompletableFuture<?> unused = pipeline.completion().exceptionally(wrapped -> {
            Throwable cause = wrapped.getCause() == null ? wrapped : wrapped.getCause();
            if (!(cause instanceof CancellationException)) {
                failure.complete(cause);
            }
            return null;
        });
        return failure;
    }

    /** For any thread. Publishes what is no connection's. */
    public void publish(Publication publication, Runnable whenRouted) {
        Transport.execute(ownLoop, () -> {
            ownJobs.add(publication, whenRouted);
            ownJobs.pump();
        });
    }

    /** For any thread. Completes once all that is in the pipeline now has been routed. */
    public CompletableFuture<Void> reachEnd() {
        CompletableFuture<Void> reached = new CompletableFuture<>();
        Transport.execute(ownLoop, () -> {
            ownJobs.addBarrier(() -> reached.complete(null));
            ownJobs.pump();
        });
        return reached;
    }

    /** For any thread. The filter in effect under that id, or null. */
    public @Nullable Interest interest(int id) {
        return (Interest) pipeline.peek(id);
    }

    /** For any thread. One more than the highest such id. */
    public int interestLimit() {
        return pipeline.idLimit();
    }

    /** For any thread. The step must not wait. */
    public Future<?> schedule(long millis, Runnable step) {
        return ownLoop.schedule(step, millis, TimeUnit.MILLISECONDS);
    }

    @Override
    public void close() {

        users.close();
        pipeline.close();
        keeper.close();
        ownLoop.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
    }

    private final class OwnJobs implements Keeper.Upstream {
        private static final int REMOVALS_PER_JOB = 1024;

        private Job.@Nullable Changes removals;

        @Override
        public void remove(Registration registration) {
            Transport.execute(ownLoop, () -> {
                if (removals == null || !ownJobs.endsWith(removals) || removals.size() == REMOVALS_PER_JOB) {
                    removals = new Job.Changes(() -> {});
                    ownJobs.add(removals);
                    // Behind the removals that are already on their way here, so that they join this job.
                    Transport.execute(ownLoop, ownJobs::pump);
                }
                removals.remove(registration);
            });
        }

        @Override
        public void publish(Publication publication, Runnable whenRouted) {
            Hub.this.publish(publication, whenRouted);
        }
    }
}

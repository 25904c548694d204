package io.sluice.broker.internal.server;

import io.netty.channel.DefaultEventLoop;
import io.netty.channel.EventLoop;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.sluice.broker.internal.admin.Inspector;
import io.sluice.broker.internal.admin.RunningEngine;
import io.sluice.broker.internal.limits.InboundMemory;
import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.limits.SubscriptionQuota;
import io.sluice.broker.internal.metrics.Meters;
import io.sluice.broker.internal.protocol.BrokerContext;
import io.sluice.broker.internal.protocol.Protocol;
import io.sluice.broker.internal.protocol.ProtocolProvider;
import io.sluice.broker.internal.routing.Binding;
import io.sluice.broker.internal.routing.FilterPipeline;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.runtime.EventLoopExecutor;
import io.sluice.broker.internal.runtime.Failures;
import io.sluice.broker.internal.runtime.Log;
import io.sluice.broker.internal.runtime.SerialExecutor;
import io.sluice.broker.internal.security.Users;
import io.sluice.broker.internal.session.InternalConsumer;
import io.sluice.broker.internal.store.KeyValueStore;
import io.sluice.broker.internal.store.LocalCommitLog;
import io.sluice.broker.internal.store.rocks.RocksStore;
import io.sluice.broker.internal.webhook.PostSlots;
import io.sluice.broker.internal.webhook.Webhooks;
import io.sluice.core.internal.match.Job;
import io.sluice.core.internal.match.MatchPipeline;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.stream.Farm;
import io.sluice.stream.Pipeline;
import io.sluice.stream.RunningPipeline;
import io.sluice.stream.Stage;
import java.io.IOException;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A {@link BrokerCore} on real threads and a real disk, with its protocols. The server replaces it to reload the store. */
final class RunningCore implements AutoCloseable {
    /** A costly event has a thread to itself, up to this many at a time. */
    private static final int MAX_EVALUATING_THREADS = 16;

    /** How long a broker that is stopping waits for the answers to its posts. */
    private static final Duration POST_GRACE = Duration.ofSeconds(2);

    private final CompletableFuture<Throwable> failure = new CompletableFuture<>();

    /** What {@link #close} must undo, newest first. */
    private final ArrayDeque<Runnable> cleanUp = new ArrayDeque<>();

    private final BrokerCore core;
    private final List<Protocol> protocols;

    /** Returns once it has loaded the data folder. If it throws, it leaves no thread and no lock behind. */
    RunningCore(ServerSettings settings, IntSupplier maxPostSockets, Users users, Meters meters, Clock clock)
            throws IOException {
        boolean hasStarted = false;
        try {
            MatchPipeline pipeline = new MatchPipeline(settings.engine(), settings.threads(), MatchPipeline.Use.LIVE);
            cleanUp.push(pipeline::close);
            CompletableFuture<?> unused = pipeline.completion().whenComplete((ended, cause) -> fail(cause));
            KeyValueStore store = new RocksStore(settings.data());
            cleanUp.push(() -> closeStore(store));
            core = new BrokerCore(
                    settings.core(),
                    filterPipeline(pipeline),
                    settings.threads(),
                    store,
                    new LocalCommitLog(store),
                    new BrokerCore.Background(
                            pool(
                                    "sluice-compile",
                                    Math.max(1, Runtime.getRuntime().availableProcessors() / 2)),
                            pool("sluice-compile-large", 1),
                            pool("sluice-evaluate", MAX_EVALUATING_THREADS)),
                    users,
                    meters,
                    clock);
            load(pipeline);
            protocols = startProtocols(settings, pipeline, users, meters, clock);
            startStoreThread();
            startWebhooks(settings, maxPostSockets, users, meters, clock);
            hasStarted = true;
        } finally {
            if (!hasStarted) {
                close();
            }
        }
    }

    List<Protocol> protocols() {
        return protocols;
    }

    SubscriptionQuota quota() {
        return core.quota;
    }

    InboundMemory inbound() {
        return core.inbound;
    }

    /** Completes with the cause if any of its threads dies. */
    CompletableFuture<Throwable> failure() {
        return failure.copy();
    }

    @Override
    public void close() {
        while (!cleanUp.isEmpty()) {
            cleanUp.pop().run();
        }
    }

    /** Compiles the stored filters on all cores, and indexes them at once. */
    private void load(MatchPipeline pipeline) throws IOException {
        Farm<Supplier<Job.Changes>, Job.Changes> compilers =
                Farm.onDemand(Runtime.getRuntime().availableProcessors(), worker -> Stage.map(Supplier::get));
        try (RunningPipeline<Supplier<Job.Changes>> flow =
                Pipeline.of(compilers).start("sluice-load", pipeline::load)) {
            core.queues.load(flow::put);
            flow.end();
            flow.completion().join();
        }
        if (core.database.exists()) {
            pipeline.prepare(new EventBatch());
        }
    }

    private List<Protocol> startProtocols(
            ServerSettings settings, MatchPipeline pipeline, Users users, Meters meters, Clock clock) {
        EventLoop timers = new DefaultEventLoop(new DefaultThreadFactory("sluice-timers"));
        cleanUp.push(() -> timers.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly());
        Limits limits = settings.core().limits();
        RunningEngine engine = new RunningEngine(settings.engine().name(), settings.threads(), pipeline);
        Inspector inspector = new Inspector(
                engine,
                core.router,
                core.queues,
                core.queueAdmin,
                core.sets,
                core.outbound,
                core.quota,
                users,
                limits,
                meters,
                clock);
        cleanUp.push(inspector::close);
        BrokerContext context = core.context(
                inspector,
                new EventLoopExecutor(timers),
                new SecureRandom(),
                settings.hosts(),
                settings.origins(),
                settings.signedTopics(),
                settings.postTargets());
        List<Protocol> started = new ArrayList<>();
        for (ProtocolProvider provider : ProtocolProvider.all()) {
            meters.connections.add(provider.name(), 0);
            started.add(provider.start(context));
        }
        return List.copyOf(started);
    }

    /** After the store's thread, so that it stops first, and its last acknowledgements are stored. */
    private void startWebhooks(
            ServerSettings settings, IntSupplier maxSockets, Users users, Meters meters, Clock clock) {
        // Its thread starts with its first task.
        EventLoop loop = new DefaultEventLoop(new DefaultThreadFactory("sluice-webhooks"));
        cleanUp.push(() -> loop.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly());
        SerialExecutor executor = new EventLoopExecutor(loop);
        Webhooks webhooks = new Webhooks(
                new InternalConsumer.Factory(core.sessions, core.outbound, users, executor),
                new PostSlots(core.quota, settings.core().limits(), maxSockets),
                settings.postTargets(),
                settings.core().queues(),
                executor,
                meters,
                clock);
        cleanUp.push(() -> webhooks.close(failure.isDone() ? Duration.ZERO : POST_GRACE));
        core.queueAdmin.watchWebhooks(webhooks::onDefined);
    }

    private void startStoreThread() {
        Thread thread = newThread(
                () -> {
                    try {
                        boolean hasMore = true;
                        while (core.commitPath.await(hasMore ? 0 : core.agent.idleNanos())) {
                            hasMore = core.agent.doWork();
                        }
                    } catch (InterruptedException e) {
                        fail(e);
                    }
                },
                "sluice-store");
        thread.start();
        cleanUp.push(() -> {
            core.commitPath.close();
            joinUninterruptibly(thread);
        });
    }

    /** Its threads start when there is work, and end when there has been none for a while. */
    private Executor pool(String name, int threads) {
        ThreadPoolExecutor pool = new ThreadPoolExecutor(
                threads,
                threads,
                10,
                TimeUnit.SECONDS,
                new LinkedBlockingQueue<>(),
                task -> newThread(task, name),
                new ThreadPoolExecutor.DiscardPolicy());
        pool.allowCoreThreadTimeOut(true);
        cleanUp.push(pool::shutdownNow);
        return pool;
    }

    private Thread newThread(Runnable task, String name) {
        Thread thread = new Thread(task, name);
        thread.setUncaughtExceptionHandler((dead, cause) -> fail(cause));
        return thread;
    }

    /** Null, and the cancelling that closing causes, are no failure. */
    private void fail(@Nullable Throwable wrapped) {
        Throwable cause = wrapped == null ? null : Failures.unwrap(wrapped);
        if (cause != null && !(cause instanceof CancellationException)) {
            failure.complete(cause);
        }
    }

    private static FilterPipeline filterPipeline(MatchPipeline pipeline) {
        return new FilterPipeline() {
            @Override
            public boolean offer(Job job, Runnable whenRoom) {
                return pipeline.offer(job, whenRoom);
            }

            @Override
            public Binding binding(int id) {
                return (Binding) pipeline.registration(id);
            }
        };
    }

    private static void closeStore(KeyValueStore store) {
        try {
            store.close();
        } catch (IOException e) {
            Log.warn("cannot close " + store.description() + ": " + e.getMessage());
        }
    }

    /** The store must not be closed under its thread. */
    private static void joinUninterruptibly(Thread thread) {
        boolean wasInterrupted = false;
        while (thread.isAlive()) {
            try {
                thread.join();
            } catch (InterruptedException e) {
                wasInterrupted = true;
            }
        }
        if (wasInterrupted) {
            Thread.currentThread().interrupt();
        }
    }
}

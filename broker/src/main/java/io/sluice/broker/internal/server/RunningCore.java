package io.sluice.broker.internal.server;

import io.netty.channel.Channel;
import io.netty.channel.DefaultEventLoop;
import io.netty.channel.EventLoop;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.sluice.broker.internal.admin.Inspector;
import io.sluice.broker.internal.admin.RunningEngine;
import io.sluice.broker.internal.admin.SystemEvents;
import io.sluice.broker.internal.limits.InboundMemory;
import io.sluice.broker.internal.limits.SubscriptionQuota;
import io.sluice.broker.internal.metrics.Meters;
import io.sluice.broker.internal.protocol.BrokerContext;
import io.sluice.broker.internal.protocol.Protocol;
import io.sluice.broker.internal.protocol.ProtocolProvider;
import io.sluice.broker.internal.replication.Cluster;
import io.sluice.broker.internal.routing.Binding;
import io.sluice.broker.internal.routing.FilterPipeline;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.runtime.EventLoopExecutor;
import io.sluice.broker.internal.runtime.Failures;
import io.sluice.broker.internal.runtime.Log;
import io.sluice.broker.internal.runtime.SerialExecutor;
import io.sluice.broker.internal.security.Users;
import io.sluice.broker.internal.session.InternalConsumer;
import io.sluice.broker.internal.store.CommitLog;
import io.sluice.broker.internal.store.KeyValueStore;
import io.sluice.broker.internal.store.MutationBatch;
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
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.IntSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A {@link BrokerCore} on real threads and a real disk, with its protocols. The server replaces it to reload the store.
 * In a cluster it first follows, and serves only once its node leads.
 */
final class RunningCore implements AutoCloseable {
    /** A costly event has a thread to itself, up to this many at a time. */
    private static final int MAX_EVALUATING_THREADS = 16;

    private static final long SWEEP_MILLIS = 60_000;

    private final CompletableFuture<Throwable> failure = new CompletableFuture<>();

    /** What {@link #close} must undo, newest first. */
    private final ArrayDeque<Runnable> cleanUp = new ArrayDeque<>();

    private final ServerSettings settings;
    private final Users users;
    private final Meters meters;
    private final Clock clock;
    private final MatchPipeline pipeline;
    private final BrokerCore core;
    private final EventLoop timers;
    private final Inspector inspector;
    private final BrokerContext context;
    private final List<Protocol> standbyProtocols;
    private volatile List<Protocol> protocols = List.of();
    private volatile InternalConsumer.@Nullable Factory consumers;
    private volatile boolean isServing;
    private boolean hasFilters;
    private Duration postGrace = Duration.ZERO;

    /** Loads nothing. It closes the store when it is closed. If it throws, it leaves no thread behind. */
    RunningCore(
            ServerSettings settings,
            KeyValueStore store,
            CommitLog log,
            @Nullable Cluster cluster,
            Users users,
            Meters meters,
            Clock clock) {
        this.settings = settings;
        this.users = users;
        this.meters = meters;
        this.clock = clock;
        boolean hasStarted = false;
        try {
            pipeline = new MatchPipeline(settings.engine(), settings.threads(), MatchPipeline.Use.LIVE);
            cleanUp.push(pipeline::close);
            CompletableFuture<?> unused = pipeline.completion().whenComplete((ended, cause) -> fail(cause));

            cleanUp.push(() -> closeStore(store));
            core = new BrokerCore(
                    settings.core(),
                    filterPipeline(pipeline),
                    settings.threads(),
                    store,
                    log,
                    new BrokerCore.Background(
                            pool(
                                    "sluice-compile",
                                    Math.max(1, Runtime.getRuntime().availableProcessors() / 2)),
                            pool("sluice-compile-large", 1),
                            pool("sluice-evaluate", MAX_EVALUATING_THREADS)),
                    users,
                    meters,
                    clock);
            cleanUp.push(core.authenticator::close);
            timers = new DefaultEventLoop(new DefaultThreadFactory("sluice-timers"));
            cleanUp.push(this::stopTimers);
            inspector = newInspector();
            inspector.setServing(false);
            cleanUp.push(inspector::close);
            context = core.context(
                    inspector,
                    new EventLoopExecutor(timers),
                    new SecureRandom(),
                    settings.hosts(),
                    settings.origins(),
                    settings.signedTopics(),
                    settings.postTargets(),
                    cluster);
            standbyProtocols = cluster == null
                    ? List.of()
                    : ProtocolProvider.all().stream()
                            .flatMap(provider -> provider.startStandby(context).stream())
                            .toList();
            hasStarted = true;
        } finally {
            if (!hasStarted) {
                close();
            }
        }
    }

    /** As {@link StoreLoader#loadFilters}. */
    void loadFilters() {
        try (RunningPipeline<Supplier<Job.Changes>> flow = startCompilers()) {
            core.loader.loadFilters(flow::put);
            flow.end();
            flow.completion().join();
        }
        pipeline.prepare(new EventBatch());
        hasFilters = true;
    }

    /** As {@link StoreLoader#follow}. */
    void follow(MutationBatch applied) {
        core.loader.follow(applied, job -> pipeline.put(job.get()));
    }

    /** Returns once it has loaded the store, and takes clients. */
    void serve(IntSupplier maxPostSockets) throws IOException {
        load();
        protocols = startProtocols();
        core.bridges.load();
        core.temporaryTopics.discardStoredQueues();
        startStoreThread();
        consumers = startWebhooks(maxPostSockets);
        cleanUp.push(() -> core.bridges.close(postGrace));
        core.bridges.start();
        inspector.setServing(true);
        isServing = true;
    }

    boolean isServing() {
        return isServing;
    }

    List<Protocol> standbyProtocols() {
        return standbyProtocols;
    }

    /** Counts a connection that this node relays, and what it may hold, until it closes. */
    void onRelayed(Channel client) {
        meters.relayed.increment();
        core.quota.addForClient(Cluster.RELAY_WINDOW_BYTES);
        client.closeFuture().addListener(closed -> {
            meters.relayed.decrement();
            core.quota.addForClient(-Cluster.RELAY_WINDOW_BYTES);
        });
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

    void onUsersChanged() {
        Optional.ofNullable(consumers).ifPresent(InternalConsumer.Factory::onUsersChanged);
    }

    /** Completes with the cause if any of its threads dies. */
    CompletableFuture<Throwable> failure() {
        return failure.copy();
    }

    /** Waits that long for the answers to its posts, and to its bridges' writes. */
    void close(Duration grace) {
        postGrace = failure.isDone() ? Duration.ZERO : grace;
        close();
    }

    @Override
    public void close() {
        while (!cleanUp.isEmpty()) {
            cleanUp.pop().run();
        }
    }

    private void load() throws IOException {
        if (hasFilters) {
            core.loader.load(job -> pipeline.put(job.get()));
            CompletableFuture.anyOf(core.router.afterSwitches(), failure).join();
        } else {
            try (RunningPipeline<Supplier<Job.Changes>> flow = startCompilers()) {
                core.loader.load(flow::put);
                flow.end();
                flow.completion().join();
            }
            if (core.database.exists()) {
                pipeline.prepare(new EventBatch());
            }
        }
        core.subjects.load();
    }

    /** Compiles stored filters on all cores, for the pipeline to index at once. */
    private RunningPipeline<Supplier<Job.Changes>> startCompilers() {
        Farm<Supplier<Job.Changes>, Job.Changes> compilers =
                Farm.onDemand(Runtime.getRuntime().availableProcessors(), worker -> Stage.map(Supplier::get));
        return Pipeline.of(compilers).start("sluice-load", pipeline::load);
    }

    private void stopTimers() {
        timers.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
    }

    private Inspector newInspector() {
        RunningEngine engine = new RunningEngine(settings.engine().name(), settings.threads(), pipeline);
        return new Inspector(
                engine,
                core.router,
                core.queues,
                core.queueAdmin,
                core.sets,
                core.rules,
                core.bridges,
                core.clients,
                core.outbound,
                core.quota,
                users,
                settings.core().limits(),
                meters,
                clock);
    }

    private List<Protocol> startProtocols() {
        new SystemEvents(core.router, inspector, meters, clock, new EventLoopExecutor(timers)).start(core.connections);
        if (!users.isOpen()) {
            Future<?> unused = timers.scheduleWithFixedDelay(
                    core.subjects::sweep, SWEEP_MILLIS, SWEEP_MILLIS, TimeUnit.MILLISECONDS);
        }
        List<Protocol> started = new ArrayList<>();
        for (ProtocolProvider provider : ProtocolProvider.all()) {
            meters.connections.add(provider.name(), 0);
            started.add(provider.start(context));
        }
        return List.copyOf(started);
    }

    /** After the store's thread, so that it stops first, and its last acknowledgements are stored. */
    private InternalConsumer.Factory startWebhooks(IntSupplier maxSockets) {
        // Its thread starts with its first task.
        EventLoop loop = new DefaultEventLoop(new DefaultThreadFactory("sluice-webhooks"));
        cleanUp.push(() -> loop.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly());
        SerialExecutor executor = new EventLoopExecutor(loop);
        InternalConsumer.Factory factory = new InternalConsumer.Factory(core.sessions, core.outbound, users, executor);
        Webhooks webhooks = new Webhooks(
                factory,
                new PostSlots(core.quota, settings.core().limits(), maxSockets),
                settings.postTargets(),
                settings.core().queues(),
                executor,
                meters,
                clock);
        cleanUp.push(() -> webhooks.close(postGrace));
        core.queueAdmin.watchWebhooks(webhooks::onDefined);
        return factory;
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

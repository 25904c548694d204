package io.sluice.broker.internal.simulation;

import static io.sluice.broker.internal.simulation.Violation.require;

import io.netty.buffer.UnpooledByteBufAllocator;
import io.sluice.broker.internal.admin.Inspector;
import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.metrics.Meters;
import io.sluice.broker.internal.protocol.BrokerContext;
import io.sluice.broker.internal.protocol.Protocol;
import io.sluice.broker.internal.protocol.ProtocolProvider;
import io.sluice.broker.internal.queue.QueuePolicy;
import io.sluice.broker.internal.security.PostTargets;
import io.sluice.broker.internal.security.SignedTopics;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.security.Users;
import io.sluice.broker.internal.server.BrokerCore;
import io.sluice.broker.internal.server.CoreSettings;
import io.sluice.broker.internal.session.HandshakeTimer;
import io.sluice.broker.internal.session.PendingConnection;
import io.sluice.broker.internal.store.LocalCommitLog;
import io.sluice.broker.internal.store.StoreSettings;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;

/**
 * The real core and protocols on the simulated parts, for a test that plays one exchange. It has no socket and no thread.
 * Time passes, and the store's periodic work is done, only when the test says so.
 */
public final class EmbeddedBroker implements AutoCloseable {
    public static final int MAX_FRAME_BYTES = 512 << 10;
    public static final int SUBSCRIBER_BUFFER_BYTES = 16 << 10;
    public static final int MAX_BACKLOG_BYTES = 64 << 10;

    private static final long NO_LIMIT = 1L << 40;
    private static final int MAX_STEPS_TO_IDLE = 50_000;
    private static final List<ProtocolProvider> PROVIDERS = ProtocolProvider.all();
    private static final Duration HOUR = Duration.ofHours(1);
    private static final Limits LIMITS = new Limits(
            MAX_FRAME_BYTES,
            SUBSCRIBER_BUFFER_BYTES,
            64 << 20,
            HOUR,
            Duration.ofMinutes(1),
            1000,
            NO_LIMIT,
            64 << 20,
            1 << 20,
            NO_LIMIT,
            256 << 20);

    /** A group gives an event up after one failure. */
    private static final CoreSettings SETTINGS = new CoreSettings(
            LIMITS,
            new StoreSettings(Duration.ZERO, NO_LIMIT, 0),
            new QueuePolicy(List.of(), List.of(), MAX_BACKLOG_BYTES, HOUR, 1, HOUR));

    private final QuietLog quiet = new QuietLog();
    private final Dice dice;
    private final Scheduler scheduler;
    private final SimulatedClock clock = new SimulatedClock();
    private final SimulatedStore store = new SimulatedStore(clock);
    private final CoreSettings settings;
    private final Users users;
    private final UnpooledByteBufAllocator allocator = new UnpooledByteBufAllocator(false);
    private final Map<String, Protocol> protocols = new HashMap<>();
    private final List<EmbeddedClient> clients = new ArrayList<>();
    private BrokerCore core;
    private Inspector inspector;
    private boolean hasStoreWork;
    private boolean failsWrites;

    public EmbeddedBroker() {
        this(SETTINGS, null);
    }

    /** With no file of users, it is open to anyone. */
    EmbeddedBroker(CoreSettings settings, Path usersFile) {
        this(settings, usersFile, new Dice(1));
    }

    /** The dice decide which thread runs next. */
    EmbeddedBroker(CoreSettings settings, Path usersFile, Dice dice) {
        this.dice = dice;
        this.scheduler = new Scheduler(dice);
        this.settings = settings;
        store.putOn(operation -> {
            if (failsWrites && operation != SimulatedStore.Operation.SYNC) {
                throw new IOException("a simulated failure to " + operation);
            }
        });
        try {
            users = new Users(usersFile, null);
            start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public EmbeddedClient connect(String protocol) {
        EmbeddedClient client = new EmbeddedClient(scheduler, allocator, this::runUntilIdle);
        clients.add(client);
        PendingConnection pending = new PendingConnection(
                client.channel(), new HandshakeTimer(client.channel()), protocols.keySet(), false, null);
        protocols.get(protocol).install(pending, () -> {});
        return client;
    }

    /** Moves the clock on, without waking the store's thread for its periodic work. */
    public void advanceClock(Duration time) {
        clock.advance(time.toMillis());
    }

    void setWallClockBack(long millis) {
        clock.setWallClockBack(millis);
    }

    public void failWrites() {
        failsWrites = true;
    }

    /** Ends the fault, and gives the store the time to notice. */
    public void mendDisk() {
        failsWrites = false;
        for (int ticks = 0; ticks < 2; ticks++) {
            runFor(Duration.ofSeconds(2));
        }
    }

    /** Kills the broker, and starts another on what the store holds. Its clients must not be used again. */
    public void crash() throws IOException {
        scheduler.stopAll();
        clients.clear();
        inspector.close();
        store.abandon();
        start();
    }

    /** The names of the queues that start like this. */
    public List<String> queuesWith(String prefix) {
        return core.queues.queueNamesWith(prefix);
    }

    public long unfinishedBytes() {
        return core.inbound.unfinishedBytes();
    }

    /** What each budget is charged, and what Netty's buffers take. */
    public Map<String, Long> usedMemory() {
        return Map.of(
                "unfinished frames", unfinishedBytes(),
                "unrouted input", core.inbound.used(),
                "transactions", core.router.transactionBytes(),
                "output", core.outbound.used(),
                "subscriptions", core.quota.usedBytes(),
                "heap buffers", allocator.metric().usedHeapMemory(),
                "direct buffers", allocator.metric().usedDirectMemory());
    }

    @Override
    public void close() {
        try {
            clients.forEach(client -> client.channel().close().syncUninterruptibly());
            runUntilIdle();
        } finally {
            inspector.close();
            core.authenticator.close();
            quiet.close();
        }
    }

    BrokerCore core() {
        return core;
    }

    SimulatedStore store() {
        return store;
    }

    long wallMillis() {
        return clock.currentTimeMillis();
    }

    /** A client that needs no protocol. */
    EmbeddedSession session(User user) {
        return new EmbeddedSession(core, user, scheduler.start(new SimulatedExecutor(clock)), this::runUntilIdle);
    }

    /** Moves the clock on, and has the store's periodic work done. */
    public void runFor(Duration time) {
        wakeAfter(time);
        runUntilIdle();
    }

    /** As {@link #runFor}, but leaves the work to {@link #step}. */
    void wakeAfter(Duration time) {
        advanceClock(time);
        hasStoreWork = true;
    }

    /** Runs one step of one thread, and says whether there was any to run. */
    boolean step() {
        return scheduler.step();
    }

    private void start() throws IOException {
        SimulatedPipeline pipeline = scheduler.start(new SimulatedPipeline(dice, new Trace(null)));
        SimulatedExecutor background = scheduler.start(new SimulatedExecutor(clock));
        Meters meters = new Meters(0, clock);
        core = new BrokerCore(
                settings,
                pipeline,
                1,
                store,
                new LocalCommitLog(store),
                new BrokerCore.Background(background, background, background),
                users,
                meters,
                clock);
        core.loader.load(changes -> pipeline.apply(changes.get()));
        // With no real engine, it can answer only the health check.
        inspector = new Inspector(
                null,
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
                settings.limits(),
                meters,
                clock);
        BrokerContext context = core.context(
                inspector,
                background,
                new SplittableRandom(dice.below(Integer.MAX_VALUE)),
                Set.of(),
                Set.of(),
                SignedTopics.NONE,
                PostTargets.NONE,
                null);
        PROVIDERS.forEach(provider -> protocols.put(provider.name(), provider.start(context)));
        scheduler.start(new StoreThread());
        hasStoreWork = true;
        runUntilIdle();
    }

    void runUntilIdle() {
        for (int steps = 0; scheduler.step(); steps++) {
            require(steps < MAX_STEPS_TO_IDLE, "the broker spins: it is never idle, though nothing comes in");
        }
    }

    private final class StoreThread implements Scheduler.SimulatedThread {
        @Override
        public boolean isRunnable() {
            return hasStoreWork || !core.commitPath.isEmpty();
        }

        @Override
        public void step() {
            hasStoreWork = core.agent.doWork();
        }
    }
}

package io.sluice.broker.internal.simulation;

import io.sluice.broker.internal.metrics.Meters;
import io.sluice.broker.internal.security.Users;
import io.sluice.broker.internal.server.BrokerCore;
import io.sluice.broker.internal.store.LocalCommitLog;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** One run of the real core, wired as {@code RunningCore} wires it but on simulated threads. It is itself the store's thread. */
final class SimulatedBroker implements Scheduler.SimulatedThread {
    private static final int EVENT_LOOPS = 4;

    final BrokerCore core;
    final SimulatedPipeline pipeline;

    private final World world;
    private final List<SimulatedExecutor> eventLoops = new ArrayList<>();
    private boolean hasMore = true;
    private boolean isInCycle;
    private long parkedAtNanos;

    /** Returns once the store has been loaded. */
    SimulatedBroker(World world, Users users) throws IOException {
        this.world = world;
        this.pipeline = world.scheduler().start(new SimulatedPipeline(world.dice(), world.trace()));
        this.core = new BrokerCore(
                world.scenario().settings,
                pipeline,
                1,
                world.store(),
                new LocalCommitLog(world.store()),
                new BrokerCore.Background(newThread(), newThread(), newThread()),
                users,
                new Meters(0, world.clock()),
                world.clock());
        core.loader.load(changes -> pipeline.apply(changes.get()));
        for (int i = 0; i < EVENT_LOOPS; i++) {
            eventLoops.add(newThread());
        }
        world.scheduler().start(this);
    }

    SimulatedExecutor anyEventLoop() {
        return world.dice().pick(eventLoops);
    }

    @Override
    public boolean isRunnable() {
        return !isInCycle
                && (hasMore
                        || !core.commitPath.isEmpty()
                        || world.clock().nanoTime() - parkedAtNanos >= core.agent.idleNanos());
    }

    /** Other threads take steps inside this one, while it waits for the disk. */
    @Override
    public void step() {
        isInCycle = true;
        world.model().beforeCycle();
        hasMore = core.agent.doWork();
        world.model().afterCycle();
        parkedAtNanos = world.clock().nanoTime();
        isInCycle = false;
    }

    private SimulatedExecutor newThread() {
        return world.scheduler().start(new SimulatedExecutor(world.clock()));
    }
}

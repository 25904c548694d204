package io.sluice.broker.internal.simulation;

import static io.sluice.broker.internal.simulation.Violation.require;

import io.sluice.broker.internal.security.Users;
import io.sluice.broker.internal.store.UnknownCommitException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** The machine that the broker runs on, with the clients around it. It starts the broker again whenever that ends. */
final class Machine {
    /** Far more than any finite amount of work in a run takes. */
    private static final int MAX_STEPS_TO_IDLE = 50_000;

    final FaultyDisk disk;
    final List<Client> clients = new ArrayList<>();

    private final World world;
    private final Users users;

    /** Null while it is down or starting. */
    private SimulatedBroker broker;

    private boolean areClientsActive;

    /** The number of writes in the copy of the store that was taken last. */
    private int backup;

    Machine(World world, Users users) {
        this.world = world;
        this.users = users;
        this.disk = new FaultyDisk(world, this::runOtherThreads);
        world.store().putOn(disk);
    }

    SimulatedBroker broker() {
        return broker;
    }

    /** One client's action or one step of a thread, and perhaps a little time. */
    void step() {
        areClientsActive = true;
        survivingFailure(this::stepAnything);
        areClientsActive = false;
    }

    /** Runs the broker until no thread has anything to do. Time stands still, and clients only read. */
    void runUntilIdle() {
        world.scheduler().endPause();
        survivingFailure(() -> {
            for (int steps = 0; world.scheduler().step(); steps++) {
                require(steps < MAX_STEPS_TO_IDLE, "the broker spins: it is never idle, though nothing comes in");
            }
        });
    }

    void runFor(long millis) {
        runUntilIdle();
        world.clock().advance(millis);
        runUntilIdle();
    }

    /** As an operator would, tries until the broker starts, and makes room on the disk if it does not. */
    void start() {
        while (broker == null) {
            world.clock().advance(world.dice().oneOf(0, 1, 50));
            try {
                broker = new SimulatedBroker(world, users);
            } catch (IOException | UnknownCommitException | FaultyDisk.Crash failure) {
                require(
                        world.model().answers.isStorageInTrouble() || failure instanceof FaultyDisk.Crash,
                        "the broker does not start: %s",
                        failure);
                world.trace().reach(Coverage.FAILED_START);
                end(false);
                disk.setFreeBytes(SimulatedStore.ROOMY_BYTES);
            }
        }
        world.model().onStarted(broker.core.queues.epoch());
        world.trace().log("run %s starts, in epoch %s", world.model().run(), broker.core.queues.epoch());
        world.model().states.checkLoaded(broker.core.queues);
        StoreAudit audit = new StoreAudit(world);
        audit.checkKeys();
        world.trace().reachIf(audit.hasJournal(), Coverage.JOURNAL_LOADED);
    }

    void crash(boolean isPowerCut) {
        end(isPowerCut);
        start();
    }

    /** Stops the broker as its server does, and takes a copy of the store or puts the last one back. */
    void restart(boolean restoresBackup) {
        clients.forEach(client -> client.disconnect(Client.Ending.CLEAN));
        runUntilIdle();
        world.store().close();
        end(false);
        if (restoresBackup) {
            world.model().rollBackTo(backup);
        } else {
            backup = world.store().syncedWrites();
        }
        start();
    }

    private void end(boolean isPowerCut) {
        clients.forEach(client -> client.disconnect(Client.Ending.BROKER_DIED));
        world.scheduler().stopAll();
        broker = null;
        SimulatedStore store = world.store();
        store.abandon();
        boolean hasSyncFailed = disk.takeSyncFailure();
        if (isPowerCut || hasSyncFailed) {
            int kept = world.dice().between(store.syncedWrites(), store.writes());
            world.trace().reachIf(kept < store.writes(), Coverage.LOST_UNSYNCED_WRITE);
            world.model().rollBackTo(kept);
        }
    }

    private void survivingFailure(Runnable work) {
        try {
            work.run();
        } catch (UnknownCommitException e) {
            require(world.model().answers.isStorageInTrouble(), "the broker reloads without cause: %s", e);
            world.trace().reach(Coverage.UNKNOWN_COMMIT);
            crash(false);
        } catch (FaultyDisk.Crash e) {
            world.trace().log("the broker dies in a commit");
            crash(world.dice().oneIn(2));
        }
    }

    private void stepAnything() {
        Dice dice = world.dice();
        if (dice.oneIn(4)) {
            world.clock().advance(dice.oneOf(1, 1, 5, 30));
        }
        if (dice.oneIn(world.scenario().stepsPerAction)) {
            dice.pick(clients).act(broker);
        } else {
            world.scheduler().step();
        }
    }

    private void runOtherThreads() {
        for (int steps = broker == null ? 0 : world.dice().oneOf(0, 0, 2, 8); steps > 0; steps--) {
            if (areClientsActive) {
                stepAnything();
            } else {
                world.scheduler().step();
            }
        }
    }
}

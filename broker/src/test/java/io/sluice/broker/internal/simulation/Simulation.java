package io.sluice.broker.internal.simulation;

import static io.sluice.broker.internal.simulation.Violation.require;

import io.sluice.broker.internal.security.Users;
import java.io.IOException;

/** The run of one seed: clients and faults, with rests in which all must be right, and then a clean-up that must leave nothing. */
final class Simulation {
    /** The broker tries a failed store, and a refused dead letter, again after a second. */
    private static final long RETRY_MILLIS = 1100;

    private static final int STEPS_PER_REST = 500;

    private final World world;
    private final Machine machine;

    private Simulation(World world, Users users) {
        this.world = world;
        this.machine = new Machine(world, users);
    }

    /** Throws an {@link AssertionError} that says how to replay the seed, if the broker breaks a guarantee or throws. */
    static void run(long seed, Trace trace) {
        QuietLog quiet = new QuietLog();
        try {
            new Simulation(World.of(seed, trace), new Users(null, null)).run();
        } catch (IOException | RuntimeException | Violation failure) {
            throw new AssertionError(
                    "seed " + seed + ": " + (failure instanceof Violation ? failure.getMessage() : failure)
                            + "\nReplay it, with a line for each step:\n  ./mvnw -pl broker -am test -Dtest=SimulationTest"
                            + " -Dsurefire.failIfNoSpecifiedTests=false -Dsluice.seed=" + seed,
                    failure);
        } finally {
            quiet.close();
        }
    }

    private void run() {
        Scenario scenario = world.scenario();
        Dice dice = world.dice();
        world.trace().log("%s", scenario);
        machine.clients.addAll(Client.pickAll(world));
        machine.start();
        for (int step = 0; step < scenario.steps; step++) {
            if (dice.oneIn(STEPS_PER_REST)) {
                rest();
            } else if (dice.oneIn(scenario.stepsPerFault) && !scenario.faults.isEmpty()) {
                inject(dice.pick(scenario.faults));
            } else if (dice.oneIn(100)) {
                machine.disk.setFreeBytes(SimulatedStore.ROOMY_BYTES);
            } else {
                machine.step();
            }
        }
        rest();
        new CleanUp(world, machine).run();
    }

    private void inject(Fault fault) {
        Dice dice = world.dice();
        world.trace().reach(fault);
        switch (fault) {
            case KILL -> machine.crash(false);
            case POWER_CUT -> machine.crash(true);
            case CRASH_IN_COMMIT -> machine.disk.crashSoon();
            case RESTART -> machine.restart(false);
            case RESTORE -> machine.restart(dice.oneIn(2));
            case FAILED_WRITE -> machine.disk.failNext(SimulatedStore.Operation.WRITE);
            case FAILED_SYNC -> machine.disk.failNext(SimulatedStore.Operation.SYNC);
            case FAILED_OPEN -> machine.disk.failNext(SimulatedStore.Operation.OPEN);
            case LOW_DISK -> machine.disk.setFreeBytes(Scenario.MIN_FREE_BYTES / 2);
            case FULL_DISK -> machine.disk.setFreeBytes(0);
            case CLOCK_FORWARD -> world.clock().advance(dice.oneOf(300, 1000, 6000, 40_000));
            case WALL_CLOCK_BACK -> setWallClockBack(dice.oneOf(10, 1000, 60_000));
            case THREAD_PAUSE -> world.scheduler().pauseOne(dice.oneOf(10, 40, 150));
            case CLIENT_STALL -> dice.pick(machine.clients).stall();
            case CLIENT_VANISH -> dice.pick(machine.clients).disconnect(Client.Ending.LOST);
        }
    }

    private void setWallClockBack(long millis) {
        world.clock().setWallClockBack(millis);
        world.model().answers.onWallClockSetBack(millis);
    }

    /** Ends the faults, lets the broker finish its work, and checks that it owes nobody anything. */
    private void rest() {
        world.trace().log("a rest begins");
        machine.disk.disarm();
        // A full disk or a stalled client is no reason to spin either.
        machine.runUntilIdle();
        machine.disk.setFreeBytes(SimulatedStore.ROOMY_BYTES);
        machine.clients.forEach(Client::resume);
        machine.runFor(RETRY_MILLIS);
        machine.runFor(RETRY_MILLIS);
        checkAtRest();
        if (world.scenario().hasAckTimeouts && world.dice().oneIn(2)) {
            machine.runFor(world.scenario().policy.ackTimeout().toMillis() + RETRY_MILLIS);
            checkAtRest();
        }
        if (world.scenario().hasAckTimeouts && world.dice().oneIn(2)) {
            holdOn();
        }
        world.model().onRecovered();
    }

    /** Consumers keep asking for more time, for longer than the shortest ack timeout, and none of their events may fail. */
    private void holdOn() {
        int failures = world.model().failuresStored;
        for (int i = 0; i < 3; i++) {
            machine.clients.forEach(Client::askForMoreTime);
            machine.runFor(Scenario.SHORTEST_ACK_TIMEOUT_MILLIS * 2 / 3);
        }
        require(
                world.model().failuresStored == failures,
                "an event times out though its consumer has asked for more time");
    }

    private void checkAtRest() {
        world.model().answers.checkAtRest();
        world.model().sets.checkAtRest();
        machine.clients.forEach(Client::checkAtRest);
        world.model().states.checkAtRest();
        new StoreAudit(world).checkAtRest();
        require(
                machine.broker().core.queues.status().isAccepting()
                        || world.scenario().limitsData(),
                "the store is said to take nothing, though its faults have ended");
    }
}

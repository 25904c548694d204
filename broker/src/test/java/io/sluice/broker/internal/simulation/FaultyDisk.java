package io.sluice.broker.internal.simulation;

import java.io.IOException;
import java.util.EnumSet;
import java.util.Set;

/** The disk under the simulated store. It fails when told to, and is slow enough for other threads to run meanwhile. */
final class FaultyDisk implements SimulatedStore.Disk {
    /** Ends the broker's process from inside a commit. */
    static final class Crash extends RuntimeException {
        Crash() {
            super(null, null, false, false);
        }
    }

    private final World world;
    private final Runnable whileWaiting;
    private final Set<SimulatedStore.Operation> failing = EnumSet.noneOf(SimulatedStore.Operation.class);
    private long freeBytes = SimulatedStore.ROOMY_BYTES;
    private boolean isCrashDue;
    private boolean hasSyncFailed;

    FaultyDisk(World world, Runnable whileWaiting) {
        this.world = world;
        this.whileWaiting = whileWaiting;
    }

    void failNext(SimulatedStore.Operation operation) {
        failing.add(operation);
    }

    void crashSoon() {
        isCrashDue = true;
    }

    void setFreeBytes(long bytes) {
        freeBytes = bytes;
        world.model().onLowDisk(bytes < Scenario.MIN_FREE_BYTES);
    }

    /** Forgets the failures that are still to come. A full disk stays full. */
    void disarm() {
        failing.clear();
        isCrashDue = false;
    }

    /** Whether a sync has failed since the last call. The system may then have dropped the unsynced writes. */
    boolean takeSyncFailure() {
        boolean hasFailed = hasSyncFailed;
        hasSyncFailed = false;
        return hasFailed;
    }

    @Override
    public void before(SimulatedStore.Operation operation) throws IOException {
        whileWaiting.run();
        crashIfDue();
        if (failing.remove(operation) || (freeBytes == 0 && operation != SimulatedStore.Operation.SYNC)) {
            world.trace().log("the disk fails to %s", operation);
            world.trace().reachIf(operation == SimulatedStore.Operation.WRITE, Coverage.REFUSED_COMMIT);
            hasSyncFailed |= operation == SimulatedStore.Operation.SYNC;
            world.model().onStoreFailure();
            throw new IOException("a simulated failure to " + operation);
        }
    }

    @Override
    public void after(SimulatedStore.Operation operation) {
        crashIfDue();
    }

    @Override
    public long freeBytes() {
        return freeBytes;
    }

    @Override
    public void onCompaction() {
        world.trace().reach(Coverage.COMPACTION);
    }

    private void crashIfDue() {
        if (isCrashDue && world.dice().oneIn(3)) {
            isCrashDue = false;
            throw new Crash();
        }
    }
}

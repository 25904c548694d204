package io.sluice.core.internal.eval;

import static java.util.Objects.requireNonNull;

import io.sluice.core.internal.util.MemoryPool;
import io.sluice.core.internal.util.Meter;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/**
 * A meter that throws {@link OverLimitException} at a limit of steps, or when a pool cannot give it memory. It has no
 * limits outside {@link #start} and {@link #finish}. One thread owns a budget, and uses it for one job after another.
 */
public final class Budget extends Meter {
    /** This much is had without asking the pool. */
    public static final int FREE_BYTES = 512 << 10;

    /** How often an interrupt is looked for. */
    private static final int STEPS_PER_CHECK = 1 << 14;

    /** The events, as their columns number them, on which a residual was skipped because it did not fit. */
    public final BitSet skippedEvents = new BitSet();

    private final List<Runnable> trims = new ArrayList<>();
    private @Nullable MemoryPool pool;
    private long heldBytes;
    private long wantedBytes;
    private long maxSteps = Long.MAX_VALUE;
    private long stepsAtNextCheck = Long.MAX_VALUE;

    public void start(long maxSteps, MemoryPool pool) {
        trimIfLarge();
        this.maxSteps = maxSteps;
        this.pool = pool;
        grantedBytes = FREE_BYTES;
        setSteps(0);
    }

    /** Lifts the limits, and gives large buffers back. */
    public void finish() {
        trimIfLarge();
        skippedEvents.clear();
        pool = null;
        grantedBytes = Long.MAX_VALUE;
        maxSteps = Long.MAX_VALUE;
        setSteps(0);
    }

    public long steps() {
        return stepsAtNextCheck - stepsUntilCheck;
    }

    /** For work that starts again, or that was done elsewhere. */
    public void setSteps(long steps) {
        stepsAtNextCheck = steps;
        stepsUntilCheck = 0;
    }

    public long stepsLeft() {
        return Math.max(0, maxSteps - steps());
    }

    /** Whether nothing is kept from earlier work, so that what is needed next does not depend on that work. */
    public boolean isTrimmed() {
        return keptBytes == 0;
    }

    /** Lets go of all buffers and caches, and gives the pool its memory back. */
    public void trim() {
        trims.forEach(Runnable::run);
        keptBytes = 0;
        temporaryBytes = 0;
        if (heldBytes > 0) {
            requireNonNull(pool).release(heldBytes);
            heldBytes = 0;
            grantedBytes = FREE_BYTES;
        }
    }

    /** After this, nothing of the pool is held. */
    public void trimIfLarge() {
        if (heldBytes > 0 || keptBytes > FREE_BYTES / 2) {
            trim();
        }
    }

    /** Whether the memory that was last refused would have been given, had the pool no other users. */
    public boolean wasPoolBusy() {
        return wantedBytes <= memoryLimit();
    }

    /** Throws as if more than the whole pool had been asked for. */
    public void exceedMemory() {
        grant(Long.MAX_VALUE);
    }

    /** Trims, and waits for more than was last refused. The caller must hold no lock, and then starts its work again. */
    public void awaitMemory() {
        trim();
        long bytes = Math.min(memoryLimit(), 2 * wantedBytes);
        try {
            requireNonNull(pool).acquire(bytes);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CancellationException("interrupted");
        }
        hold(bytes);
    }

    @Override
    public boolean isLimited() {
        return pool != null;
    }

    @Override
    public long memoryLimit() {
        return pool == null ? Long.MAX_VALUE : pool.limit();
    }

    @Override
    public void onTrim(Runnable action) {
        trims.add(action);
    }

    @Override
    protected void checkSteps() {
        long steps = steps();
        setSteps(steps);
        if (steps > maxSteps) {
            throw OverLimitException.ofSteps(maxSteps);
        }
        if (isLimited() && Thread.currentThread().isInterrupted()) {
            throw new CancellationException("interrupted");
        }
        stepsUntilCheck = Math.min(STEPS_PER_CHECK, maxSteps - steps);
        stepsAtNextCheck = steps + stepsUntilCheck;
    }

    @Override
    protected void grant(long totalBytes) {
        long limit = memoryLimit();
        wantedBytes = totalBytes - FREE_BYTES;
        // Rounded up, so that many small charges take the pool's lock once.
        long more = Math.min(limit, wantedBytes + FREE_BYTES / 8) - heldBytes;
        if (wantedBytes > limit || !requireNonNull(pool).tryAcquire(more)) {
            throw OverLimitException.ofMemory(limit);
        }
        hold(more);
    }

    private void hold(long bytes) {
        heldBytes += bytes;
        grantedBytes = FREE_BYTES + heldBytes;
    }
}

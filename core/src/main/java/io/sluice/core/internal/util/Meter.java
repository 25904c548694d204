package io.sluice.core.internal.util;

/**
 * Counts the steps and the memory of one thread's work, before they are spent. This class sets no limits; a subclass
 * does, by throwing. A step is about 10 to 20 ns.
 *
 * <p>Memory is either temporary, and given back by returning to a {@link #mark}, or kept in a buffer or a cache.
 */
public class Meter {
    protected long stepsUntilCheck = Long.MAX_VALUE;
    protected long grantedBytes = Long.MAX_VALUE;
    protected long keptBytes;
    protected long temporaryBytes;

    public final void step(long steps) {
        stepsUntilCheck -= steps;
        if (stepsUntilCheck < 0) {
            checkSteps();
        }
    }

    /** Charges for temporary memory. */
    public final void allocate(long bytes) {
        require(bytes);
        temporaryBytes += bytes;
    }

    /** Charges for memory that is held until it is dropped. */
    public final void keep(long bytes) {
        require(bytes);
        keptBytes += bytes;
    }

    public final void drop(long bytes) {
        keptBytes -= bytes;
    }

    /** Makes sure of room for memory that is garbage before the next charge. */
    public final void require(long bytes) {
        if (keptBytes + temporaryBytes + bytes > grantedBytes) {
            grant(keptBytes + temporaryBytes + bytes);
        }
    }

    public final long mark() {
        return temporaryBytes;
    }

    /** Gives back the temporary memory charged since the mark, and returns how much that was. */
    public final long releaseTo(long mark) {
        long released = temporaryBytes - mark;
        temporaryBytes = mark;
        return released;
    }

    /** Whether a charge may throw. */
    public boolean isLimited() {
        return false;
    }

    /** The most memory that the work may ever get, by which it chooses between speed and thrift. */
    public long memoryLimit() {
        return Long.MAX_VALUE;
    }

    /** Takes an action that lets go of kept memory, for when the meter's owner starts afresh and counts it as zero. */
    public void onTrim(Runnable action) {}

    /** Called when {@link #stepsUntilCheck} has run out. */
    protected void checkSteps() {
        stepsUntilCheck = Long.MAX_VALUE;
    }

    /** Raises {@link #grantedBytes} to at least the total, or throws. */
    protected void grant(long totalBytes) {}
}

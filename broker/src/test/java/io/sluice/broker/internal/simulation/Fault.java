package io.sluice.broker.internal.simulation;

/** What can go wrong around the broker. Each seed enables about half of these, so that none hides the others. */
enum Fault {
    /** The process dies, and the system keeps its unsynced writes. */
    KILL,
    /** The machine dies, and any number of the latest unsynced writes are lost. */
    POWER_CUT,
    /** One of those two, just before or after a write or a sync. */
    CRASH_IN_COMMIT,
    /** A clean stop and start. */
    RESTART,
    /** A clean stop, and a start on the copy of the store that was taken at an earlier one. */
    RESTORE,
    FAILED_WRITE,
    FAILED_SYNC,
    FAILED_OPEN,
    /** Less than min-free is left, and writes still succeed. */
    LOW_DISK,
    /** Nothing is left, and every write fails. */
    FULL_DISK,
    CLOCK_FORWARD,
    WALL_CLOCK_BACK,
    /** One of the broker's threads is not scheduled for a while. */
    THREAD_PAUSE,
    /** A client stops reading. */
    CLIENT_STALL,
    /** A connection is lost without a goodbye. */
    CLIENT_VANISH
}

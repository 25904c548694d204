package io.sluice.broker.internal.queue;

/** Housekeeping that the store's thread does a little at a time, each step in a commit of its own. */
public interface Chore {
    /** Is called only while the store is writable. Returns whether there may be more to do at once. */
    boolean step();
}

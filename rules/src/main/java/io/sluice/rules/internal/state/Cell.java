package io.sluice.rules.internal.state;

import io.sluice.core.internal.codec.RecordWriter;

/** A piece of a rule's state that is read and written whole. */
public abstract class Cell {
    /** What it counts for in {@link Totals#stateBytes}. Zero until it is first saved. */
    long countedBytes;

    boolean isStored;
    boolean isChanged;

    /** About the heap that its content takes. It depends on nothing but that content. */
    protected abstract long size();

    protected abstract void write(RecordWriter out);
}

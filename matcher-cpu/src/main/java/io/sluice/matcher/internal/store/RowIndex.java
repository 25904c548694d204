package io.sluice.matcher.internal.store;

import io.sluice.core.internal.read.FieldColumns;
import io.sluice.core.internal.util.Ints;

/** The C phase of an engine: finds the rows that an event satisfies. It is changed only while nobody searches. */
public interface RowIndex {
    /** Owned by one thread. */
    interface Search {
        /** Appends the ids of the filters that the event matches, in any order and perhaps more than once. */
        void match(FieldColumns fields, int event, Ints filters);
    }

    void add(int[] row);

    /** Notes that a row has been marked dead. The ids of its axes and terms may now mean something else. */
    void removed(int[] row);

    /** Takes note of an event like those to come. */
    default void study(EventView view) {}

    /** Makes the changes so far visible to searches. */
    void commit();

    Search newSearch(EventView view);

    default boolean isVectorized() {
        return false;
    }

    default void close() {}
}

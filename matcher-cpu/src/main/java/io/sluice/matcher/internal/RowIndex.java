package io.sluice.matcher.internal;

import io.sluice.core.internal.read.FieldColumns;
import io.sluice.core.internal.store.EventView;
import io.sluice.core.internal.util.Ints;
import java.util.Map;
import java.util.function.Supplier;

/** The part of an engine that finds the rows that an event satisfies, after predicate evaluation. It is changed only while nobody searches. */
public interface RowIndex {
    /** Owned by one thread. */
    interface Search {
        /**
         * Matches one or more events, from the first on and before the end. For each, appends the ids of its filters, ascending and
         * distinct, and adds to {@code ends} where they end.
         */
        void match(FieldColumns fields, int firstEvent, int endOfEvents, Ints filters, Ints ends);
    }

    void add(int[] row);

    /** Notes that a row has been marked dead. The ids of its axes and terms may now mean something else. */
    void removed(int[] row);

    /** Takes note of an event like those to come. */
    default void study(EventView view) {}

    /** Makes the changes so far visible to searches. */
    void commit();

    Search newSearch(Supplier<EventView> views);

    /** As {@link io.sluice.core.internal.match.Engine#state}. */
    default Map<String, Long> figures() {
        return Map.of();
    }

    default boolean isVectorized() {
        return false;
    }

    default void close() {}
}

package io.sluice.stream;

import org.jspecify.annotations.Nullable;

/**
 * Gathers a farm's results and passes them on one at a time. It has no thread: a worker does the passing, which saves
 * a hand-over for every item.
 */
interface Collector<T> {
    /** Takes a result of the task with this ticket, which may have more. */
    void emit(long ticket, T result);

    /** Marks a task as done, with its last result if it has one. */
    void complete(long ticket, @Nullable T last);
}

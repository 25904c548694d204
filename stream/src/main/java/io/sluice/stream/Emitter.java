package io.sluice.stream;

/** Where a stage puts its results. */
@FunctionalInterface
public interface Emitter<T> {
    /**
     * Passes an item on, waiting while the next stage has no room.
     *
     * @throws java.util.concurrent.CancellationException if the flow has failed or was cancelled
     */
    void emit(T item);
}

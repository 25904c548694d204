package io.sluice.stream;

import java.util.function.Function;

/** One step of a pipeline. An instance is called by one thread at a time, so it may keep state without locks. */
@FunctionalInterface
public interface Stage<I, O> {
    /** Handles one item, emitting any number of results. An exception fails the whole flow. */
    void process(I item, Emitter<O> out) throws Exception;

    /** Called at the end of the stream, to emit whatever the stage has held back. */
    default void finish(Emitter<O> out) throws Exception {}

    /** Called once when the stage's thread ends, whether the flow finished, failed or was cancelled. */
    default void close() {}

    /** A stage that emits one result for each item. */
    static <I, O> Stage<I, O> map(Function<? super I, ? extends O> function) {
        return (item, out) -> out.emit(function.apply(item));
    }
}

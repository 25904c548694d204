package io.sluice.core.internal.match;

import io.sluice.core.internal.plan.Plan;
import io.sluice.core.internal.read.FieldColumns;
import io.sluice.core.internal.read.Schema;
import io.sluice.stream.Farm;
import io.sluice.stream.Pipeline;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.Lock;

/**
 * Finds the filters that events satisfy, with exactly the evaluator's answers.
 *
 * <p>Changes come one at a time, while the {@link Context#matching} lock is held by nobody. An event that reaches the
 * engine after a {@link #commit} is matched against the changes before it. A filter may be added earlier, and removed
 * later, than its subscriber asked; the pipeline drops those matches.
 */
public interface Engine extends AutoCloseable {
    /**
     * What an engine is given.
     *
     * @param schema where the engine acquires the fields of its filters, which is what gets them read
     * @param matching keeps changes out while it is held; many threads can hold it at once
     * @param threads how many match, in each process that does
     */
    record Context(Schema schema, Lock matching, int threads) {}

    /** Ids are small, and are used again after a {@link #remove}. */
    void add(int id, Plan plan);

    void remove(int id);

    /** Shows the engine events like those to come, before a commit. It counts as a change. */
    default void study(FieldColumns sample) {}

    /** Ends a run of changes. */
    void commit();

    /**
     * Completes the pipeline that starts with the farm that reads fields. For each block, in order, it must give
     * matches that cover all its events, and at least one {@link Matches} even if it has none. A job with an
     * {@link Allowance} goes to a {@link BoundedMatcher} instead.
     */
    <I> Pipeline<I, Matches> matchAfter(Farm<I, Block> readers);

    /** How many threads should read fields. */
    int readers();

    /** Takes a way to have an empty job sent, so that an engine that breaks while it is idle can fail that job. */
    default void onFailure(Runnable sendJob) {}

    /** The memory that the index takes outside this heap, for each process or device that holds a part. */
    default List<Long> bytesElsewhere() {
        return List.of();
    }

    /** A few figures of its own for operators, under names like {@code device_bytes}. For any thread, and it never waits. */
    default Map<String, Long> state() {
        return Map.of();
    }

    /** Whether the engine matches with vector instructions. */
    boolean isVectorized();

    @Override
    void close();
}

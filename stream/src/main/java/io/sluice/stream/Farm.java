package io.sluice.stream;

import java.util.function.BinaryOperator;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Copies of one stage that work side by side. A farm is an immutable description; {@link Pipeline} runs it.
 *
 * <p>What a worker emits from {@link Stage#finish} follows all other results.
 */
public final class Farm<I, O> {
    enum Scheduling {
        ROUND_ROBIN,
        ON_DEMAND,
        BROADCAST
    }

    private static final int MAX_WORKERS = 1024;

    final int workers;
    final IntFunction<? extends Stage<I, O>> stages;
    final Scheduling scheduling;
    final boolean ordered;
    final @Nullable BinaryOperator<O> reducer;

    private Farm(
            int workers,
            IntFunction<? extends Stage<I, O>> stages,
            Scheduling scheduling,
            boolean ordered,
            @Nullable BinaryOperator<O> reducer) {
        if (workers < 1 || workers > MAX_WORKERS) {
            throw new IllegalArgumentException("a farm has 1 to " + MAX_WORKERS + " workers, not " + workers);
        }
        this.workers = workers;
        this.stages = stages;
        this.scheduling = scheduling;
        this.ordered = ordered;
        this.reducer = reducer;
    }

    /** Gives each item to the first free worker. {@code stages} makes the stage of each worker from its number. */
    public static <I, O> Farm<I, O> onDemand(int workers, IntFunction<? extends Stage<I, O>> stages) {
        return new Farm<>(workers, stages, Scheduling.ON_DEMAND, true, null);
    }

    /** Gives items to the workers in turn. */
    public static <I, O> Farm<I, O> roundRobin(int workers, IntFunction<? extends Stage<I, O>> stages) {
        return new Farm<>(workers, stages, Scheduling.ROUND_ROBIN, true, null);
    }

    /** Gives every item to every worker. In order, an item's results come by worker number. */
    public static <I, O> Farm<I, O> broadcast(int workers, IntFunction<? extends Stage<I, O>> stages) {
        return new Farm<>(workers, stages, Scheduling.BROADCAST, true, null);
    }

    /** Gives every item to every worker, and folds their answers, by worker number, into one result for the item. */
    public static <I, O> Farm<I, O> reducing(
            int workers, IntFunction<? extends Stage<I, O>> stages, BinaryOperator<O> reducer) {
        return new Farm<>(workers, stages, Scheduling.BROADCAST, true, reducer);
    }

    /** Passes results on as they come. By default they keep the order of the items. */
    public Farm<I, O> unordered() {
        if (reducer != null) {
            throw new IllegalStateException("a reducing farm is always ordered");
        }
        return new Farm<>(workers, stages, scheduling, false, null);
    }

    /** Runs a further stage inside each worker, on what that worker emits. */
    public <R> Farm<I, R> fuse(IntFunction<? extends Stage<O, R>> next) {
        if (reducer != null) {
            throw new IllegalStateException("a stage cannot be fused between workers and their reducer");
        }
        return new Farm<>(
                workers,
                worker -> new FusedStage<>(stages.apply(worker), next.apply(worker)),
                scheduling,
                ordered,
                null);
    }
}

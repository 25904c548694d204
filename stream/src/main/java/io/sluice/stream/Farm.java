package io.sluice.stream;

import io.sluice.stream.internal.FarmAccess;
import io.sluice.stream.internal.Transport;
import java.util.function.BinaryOperator;
import java.util.function.IntFunction;
import java.util.function.Predicate;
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

    static {
        FarmAccess.install(new FarmAccess() {
            @Override
            protected <I, O> Stage<I, O> stageOf(Farm<I, O> farm, int worker) {
                return farm.newStage(worker);
            }

            @Override
            protected <I, O> Farm<I, O> withTransport(Farm<I, O> farm, Transport<I, O> transport) {
                return new Farm<>(
                        farm.workers,
                        farm.stages,
                        farm.scheduling,
                        farm.isForAll,
                        farm.ordered,
                        farm.reducer,
                        transport);
            }
        });
    }

    final int workers;
    final Scheduling scheduling;
    final Predicate<? super I> isForAll;
    final boolean ordered;
    final @Nullable BinaryOperator<O> reducer;
    final @Nullable Transport<I, O> transport;
    private final IntFunction<? extends Stage<I, O>> stages;

    private Farm(
            int workers,
            IntFunction<? extends Stage<I, O>> stages,
            Scheduling scheduling,
            Predicate<? super I> isForAll,
            boolean ordered,
            @Nullable BinaryOperator<O> reducer,
            @Nullable Transport<I, O> transport) {
        checkSize(workers);
        this.workers = workers;
        this.stages = stages;
        this.scheduling = scheduling;
        this.isForAll = isForAll;
        this.ordered = ordered;
        this.reducer = reducer;
        this.transport = transport;
    }

    private Farm(
            int workers,
            IntFunction<? extends Stage<I, O>> stages,
            Scheduling scheduling,
            @Nullable BinaryOperator<O> reducer) {
        this(workers, stages, scheduling, item -> false, true, reducer, null);
    }

    /** Gives each item to the first free worker. {@code stages} makes the stage of each worker from its number. */
    public static <I, O> Farm<I, O> onDemand(int workers, IntFunction<? extends Stage<I, O>> stages) {
        return new Farm<>(workers, stages, Scheduling.ON_DEMAND, null);
    }

    /** Gives items to the workers in turn. */
    public static <I, O> Farm<I, O> roundRobin(int workers, IntFunction<? extends Stage<I, O>> stages) {
        return new Farm<>(workers, stages, Scheduling.ROUND_ROBIN, null);
    }

    /** Gives every item to every worker. In order, an item's results come by worker number. */
    public static <I, O> Farm<I, O> broadcast(int workers, IntFunction<? extends Stage<I, O>> stages) {
        return new Farm<>(workers, stages, Scheduling.BROADCAST, null);
    }

    /** Gives every item to every worker, and folds their answers, by worker number, into one result for the item. */
    public static <I, O> Farm<I, O> reducing(
            int workers, IntFunction<? extends Stage<I, O>> stages, BinaryOperator<O> reducer) {
        return new Farm<>(workers, stages, Scheduling.BROADCAST, reducer);
    }

    /**
     * In an on-demand farm, gives the items that pass a test to every worker, ahead of all later items. That is how
     * state that every worker keeps a copy of is changed. A worker that is added later has missed them.
     */
    public Farm<I, O> broadcasting(Predicate<? super I> isForAll) {
        if (scheduling != Scheduling.ON_DEMAND) {
            throw new IllegalStateException("only an on-demand farm broadcasts some of its items");
        }
        return new Farm<>(workers, stages, scheduling, isForAll, ordered, null, transport);
    }

    /** Passes results on as they come. By default they keep the order of the items. */
    public Farm<I, O> unordered() {
        if (reducer != null) {
            throw new IllegalStateException("a reducing farm is always ordered");
        }
        return new Farm<>(workers, stages, scheduling, isForAll, false, null, transport);
    }

    /** Runs a further stage inside each worker, on what that worker emits. */
    public <R> Farm<I, R> fuse(IntFunction<? extends Stage<O, R>> next) {
        if (reducer != null) {
            throw new IllegalStateException("a stage cannot be fused between workers and their reducer");
        }
        if (transport != null) {
            throw new IllegalStateException("stages are fused before their farm is placed in other processes");
        }
        return new Farm<>(
                workers,
                worker -> new FusedStage<>(stages.apply(worker), next.apply(worker)),
                scheduling,
                isForAll,
                ordered,
                null,
                null);
    }

    Stage<I, O> newStage(int worker) {
        return stages.apply(worker);
    }

    static void checkSize(int workers) {
        if (workers < 1 || workers > MAX_WORKERS) {
            throw new IllegalArgumentException("a farm has 1 to " + MAX_WORKERS + " workers, not " + workers);
        }
    }
}

package io.sluice.stream;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * A chain of stages and farms that turns items of type {@code I} into items of type {@code O}. A pipeline is an
 * immutable description, and each {@link #start} runs it anew.
 *
 * <pre>{@code
 * RunningPipeline<String> flow = Pipeline.of(Farm.onDemand(4, worker -> Stage.map(String::length)))
 *         .filter(length -> length > 0)
 *         .start("lengths", System.out::println);
 * }</pre>
 */
public final class Pipeline<I, O> {
    /** Builds the running form from its end backwards: given where results go, returns where items go. */
    private interface Wiring<I, O> {
        Inlet<I> connect(Run run, Outlet<O> results);
    }

    /** What one start has made. */
    private record Run(ThreadScope scope, List<RunningFarm<?, ?>> farms) {}

    private final Wiring<I, O> wiring;

    private Pipeline(Wiring<I, O> wiring) {
        this.wiring = wiring;
    }

    /** A pipeline of one farm. */
    public static <I, O> Pipeline<I, O> of(Farm<I, O> farm) {
        return new Pipeline<>((run, results) -> {
            RunningFarm<I, O> running = new RunningFarm<>(farm, run.scope(), results);
            run.farms().add(running);
            return running;
        });
    }

    /** A pipeline of one stage, on a thread of its own. */
    public static <I, O> Pipeline<I, O> of(Supplier<? extends Stage<I, O>> stage) {
        return of(Farm.<I, O>onDemand(1, worker -> stage.get()).unordered());
    }

    /** Appends another pipeline, behind a bounded queue. */
    public <R> Pipeline<I, R> then(Pipeline<O, R> next) {
        return new Pipeline<>((run, results) -> wiring.connect(run, next.wiring.connect(run, results)));
    }

    /** Appends a farm. */
    public <R> Pipeline<I, R> then(Farm<O, R> farm) {
        return then(of(farm));
    }

    /** Appends a stage, on a thread of its own. */
    public <R> Pipeline<I, R> then(Supplier<? extends Stage<O, R>> stage) {
        return then(Pipeline.<O, R>of(stage));
    }

    /** Appends a stateless step. It is fused: it runs on the thread that produced the item, one item at a time. */
    public <R> Pipeline<I, R> map(Function<? super O, ? extends R> function) {
        return fuse((item, out) -> out.emit(function.apply(item)));
    }

    /** Appends a fused step that keeps the items that pass a test. */
    public Pipeline<I, O> filter(java.util.function.Predicate<? super O> test) {
        return fuse((item, out) -> {
            if (test.test(item)) {
                out.emit(item);
            }
        });
    }

    /**
     * Starts the pipeline's threads. They are daemons, and park while there is no work.
     *
     * @param name the prefix of the threads' names
     * @param sink takes the results one at a time, on the threads of the last stage
     */
    public RunningPipeline<I> start(String name, Consumer<? super O> sink) {
        Run run = new Run(new ThreadScope(name), new ArrayList<>());
        Inlet<I> inlet = wiring.connect(run, new Outlet<>() {
            @Override
            public void emit(O item) {
                sink.accept(item);
            }

            @Override
            public void end() {}
        });
        run.scope().start();
        return new RunningPipeline<>(inlet, run.scope(), List.copyOf(run.farms()));
    }

    private <R> Pipeline<I, R> fuse(BiConsumer<O, Emitter<R>> step) {
        return new Pipeline<>((run, results) -> wiring.connect(run, new Outlet<>() {
            @Override
            public void emit(O item) {
                step.accept(item, results);
            }

            @Override
            public void end() {
                results.end();
            }
        }));
    }
}

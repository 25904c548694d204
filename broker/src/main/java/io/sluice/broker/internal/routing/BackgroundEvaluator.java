package io.sluice.broker.internal.routing;

import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.core.internal.eval.BoundedEvaluator;
import io.sluice.core.internal.eval.OverLimitException;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.util.MemoryPool;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Evaluates filters that are too costly for a shared thread. Each event has a thread to itself, so a costly one holds
 * up only whoever waits for it.
 */
public final class BackgroundEvaluator {
    /** Minutes of work. No real filter comes near it. */
    static final long MAX_STEPS_PER_EVENT = 10_000_000_000L;

    /**
     * The verdicts on one event.
     *
     * @param passed by the condition's place in the list
     * @param refusal names the limit that stopped the evaluation, or null
     */
    public record Result(
            BitSet passed, long steps, @Nullable SluiceException refusal) {}

    private final Executor executor;
    private final MemoryPool memory;

    public BackgroundEvaluator(Executor executor, MemoryPool memory) {
        this.executor = executor;
        this.memory = memory;
    }

    /** Evaluates on the caller's thread, without waiting. Returns null if that takes too many steps or too much memory. */
    public @Nullable Result tryNow(EventBatch events, int event, List<Expr> conditions, long maxSteps) {
        try {
            return evaluate(events, event, conditions, maxSteps, false);
        } catch (OverLimitException e) {
            return null;
        }
    }

    /** {@code whenDone} runs on the background thread. */
    public void submit(EventBatch events, int event, List<Expr> conditions, Consumer<Result> whenDone) {
        executor.execute(() -> {
            Result result;
            try {
                result = evaluate(events, event, conditions, MAX_STEPS_PER_EVENT, true);
            } catch (OverLimitException e) {
                result = new Result(new BitSet(), 0, e.isMemory() ? tooLarge(memory) : tooCostly());
            } catch (CancellationException stopping) {
                return;
            }
            whenDone.accept(result);
        });
    }

    static SluiceException tooLarge(MemoryPool memory) {
        return new SluiceException(
                Code.TOO_LARGE,
                false,
                "the values that filters read from the event take more than the limit of " + memory.limit()
                        + " bytes (matching memory); send smaller arrays, or give the broker a larger heap");
    }

    static SluiceException tooCostly() {
        return new SluiceException(
                Code.LIMIT_REACHED,
                false,
                "the filters on the event take more than the limit of " + MAX_STEPS_PER_EVENT
                        + " steps for one event (matching work)");
    }

    private Result evaluate(EventBatch events, int event, List<Expr> conditions, long maxSteps, boolean waits) {
        try (BoundedEvaluator evaluator = new BoundedEvaluator(events, event, maxSteps, memory, waits)) {
            BitSet passed = new BitSet();
            for (int i = 0; i < conditions.size(); i++) {
                passed.set(i, evaluator.matches(conditions.get(i)));
            }
            return new Result(passed, evaluator.steps(), null);
        }
    }
}

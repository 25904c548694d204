package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.routing.BackgroundEvaluator;
import io.sluice.broker.internal.routing.CommitPath;
import io.sluice.broker.internal.store.MessageReference;
import io.sluice.broker.internal.store.MessageStore;
import io.sluice.broker.internal.store.StoredMessage;
import io.sluice.client.SluiceException;
import io.sluice.core.internal.syntax.Expr;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Evaluates one filter on stored events, without the index. One that is too costly for the store's thread goes to the background. */
final class FilterSelector implements Selector {
    private static final long STEPS_PER_TURN = 100_000;

    private record Verdict(long offset, BackgroundEvaluator.Result result) {}

    private final MessageStore messages;
    private final BackgroundEvaluator evaluator;
    private final CommitPath commitPath;
    private final Predicate<StoredMessage> takes;
    private final Expr filter;
    private @Nullable Verdict verdict;
    private boolean isWaiting;

    FilterSelector(
            MessageStore messages,
            BackgroundEvaluator evaluator,
            CommitPath commitPath,
            Predicate<StoredMessage> takes,
            Expr filter) {
        this.messages = messages;
        this.evaluator = evaluator;
        this.commitPath = commitPath;
        this.takes = takes;
        this.filter = filter;
    }

    @Override
    public boolean isWaiting() {
        return isWaiting;
    }

    @Override
    public int select(List<MessageReference> references, Sink sink, Runnable wake) {
        int done = 0;
        for (long bytes = 0, steps = 0;
                done < references.size() && !sink.isFull() && bytes < READ_BYTES_PER_TURN && steps < STEPS_PER_TURN;
                done++) {
            MessageReference reference = references.get(done);
            StoredMessage message = messages.read(reference);
            bytes += reference.size();
            if (!takes.test(message)) {
                continue;
            }
            if (filter instanceof Expr.And all && all.children().isEmpty()) {
                sink.accept(reference, message, null);
                continue;
            }
            BackgroundEvaluator.Result result = verdict != null && verdict.offset() == reference.offset()
                    ? verdict.result()
                    : evaluator.tryNow(message.events(), message.event(), List.of(filter), STEPS_PER_TURN);
            if (result == null) {
                evaluateInBackground(message, reference.offset(), wake);
                break;
            }
            steps += result.steps();
            SluiceException refusal = result.refusal();
            if (refusal != null) {
                sink.onRefused(reference, refusal);
            } else if (result.passed().get(0)) {
                sink.accept(reference, message, null);
            }
        }
        return done;
    }

    private void evaluateInBackground(StoredMessage message, long offset, Runnable wake) {
        isWaiting = true;
        evaluator.submit(
                message.events(),
                message.event(),
                List.of(filter),
                result -> commitPath.post(failure -> {
                    isWaiting = false;
                    verdict = new Verdict(offset, result);
                    wake.run();
                }));
    }
}

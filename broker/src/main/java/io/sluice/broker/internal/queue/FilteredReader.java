package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.delivery.Outbox;
import io.sluice.broker.internal.event.OffsetAndFlags;
import io.sluice.broker.internal.routing.BackgroundEvaluator;
import io.sluice.broker.internal.routing.CommitPath;
import io.sluice.broker.internal.routing.Subscriber;
import io.sluice.broker.internal.store.MessageReference;
import io.sluice.broker.internal.store.MessageStore;
import io.sluice.broker.internal.store.StoredMessage;
import io.sluice.client.SluiceException;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.TopicPattern;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads stored events through a subscription's pattern and filter, without the index, a little at a time. A filter that
 * is too costly for the store's thread is evaluated in the background, and the reader waits for that.
 */
final class FilteredReader {
    private static final int READ_BYTES_PER_TURN = 256 << 10;
    private static final long STEPS_PER_TURN = 100_000;

    private record Verdict(long offset, boolean matches) {}

    private final MessageStore messages;
    private final DeliveryScheduler scheduler;
    private final BackgroundEvaluator evaluator;
    private final CommitPath commitPath;
    private final Subscriber subscriber;
    private final int id;
    private final TopicPattern pattern;
    private final Expr filter;
    private @Nullable Verdict verdict;
    private boolean isWaiting;
    private volatile boolean hasFailed;

    FilteredReader(
            MessageStore messages,
            DeliveryScheduler scheduler,
            BackgroundEvaluator evaluator,
            CommitPath commitPath,
            Subscriber subscriber,
            int id,
            TopicPattern pattern,
            Expr filter) {
        this.messages = messages;
        this.scheduler = scheduler;
        this.evaluator = evaluator;
        this.commitPath = commitPath;
        this.subscriber = subscriber;
        this.id = id;
        this.pattern = pattern;
        this.filter = filter;
    }

    /** Whether it can read now. If not, {@code wake} runs once it can, or has failed. */
    boolean isReady(Runnable wake) {
        return !isWaiting && subscriber.hasRoomForStored(wake);
    }

    /** For any thread. Whether an event was beyond the limits of matching, which has ended the subscription. */
    boolean hasFailed() {
        return hasFailed;
    }

    void stopWaiting(Runnable wake) {
        subscriber.stopWaiting(wake);
    }

    void sendNotice(Outbox.Item notice) {
        subscriber.send(notice);
    }

    /** Sends the events that match, with these flags, and returns how many references it got through. */
    int send(List<MessageReference> references, int flags, Runnable wake) {
        PendingSend send = scheduler.newSend(subscriber, id);
        int done = 0;
        for (long bytes = 0, steps = 0;
                done < references.size() && !send.isFull() && bytes < READ_BYTES_PER_TURN && steps < STEPS_PER_TURN;
                done++) {
            MessageReference reference = references.get(done);
            StoredMessage message = messages.read(reference);
            bytes += reference.size();
            boolean matches = pattern.matches(message.events().topic(message.event()))
                    && subscriber.user().mayRead(message.events(), message.event());
            if (matches && verdict != null && verdict.offset() == reference.offset()) {
                matches = verdict.matches();
            } else if (matches
                    && !(filter instanceof Expr.And all && all.children().isEmpty())) {
                BackgroundEvaluator.Result result =
                        evaluator.tryNow(message.events(), message.event(), List.of(filter), STEPS_PER_TURN);
                if (result == null) {
                    evaluateInBackground(message, reference.offset(), wake);
                    break;
                }
                steps += result.steps();
                matches = result.passed().get(0);
            }
            if (matches) {
                send.add(message, OffsetAndFlags.of(reference.offset(), flags));
            }
        }
        // A reader writes nothing, so its events need not wait for a commit. They must precede the next live ones.
        send.flush();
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
                    verdict = new Verdict(offset, result.passed().get(0));
                    SluiceException refusal = result.refusal();
                    if (refusal != null) {
                        hasFailed = true;
                        subscriber.send(new Outbox.Ended(id, refusal));
                    }
                    wake.run();
                }));
    }
}

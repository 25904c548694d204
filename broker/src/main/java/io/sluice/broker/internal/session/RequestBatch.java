package io.sluice.broker.internal.session;

import io.sluice.broker.internal.queue.QueueRequest;
import io.sluice.broker.internal.routing.BindingChanges;
import io.sluice.broker.internal.routing.CompileTask;
import io.sluice.broker.internal.routing.Subscriber;
import io.sluice.client.SluiceException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Consecutive subscription requests of one connection. They take effect at one point in the stream of events. */
final class RequestBatch {
    final List<CompileTask> filters = new ArrayList<>(0);

    /** Each adds its part to the batch, once the filters have been compiled. */
    final List<Consumer<RequestBatch>> requests = new ArrayList<>(1);

    final Answers answers = new Answers();
    final BindingChanges changes;

    /** Steps for the store's thread, once the answers are in the outbox. Each goes with a task. */
    final List<Runnable> afterAnswers = new ArrayList<>(0);

    /** What the requests took on the wire. */
    long bytes;

    /** {@code whenDone} runs on the pipeline's or the store's thread. */
    RequestBatch(Subscriber subscriber, Consumer<RequestBatch> whenDone) {
        this.changes = new BindingChanges(subscriber, () -> whenDone.accept(this));
    }

    /** With null, confirms the request. */
    void answer(int id, @Nullable SluiceException rejection) {
        answers.add(id, rejection == null ? () -> null : () -> rejection);
    }

    /** Has the store decide the request. */
    void answerAfter(int id, QueueRequest request) {
        changes.addTask(request);
        answers.add(id, request::rejection);
    }
}

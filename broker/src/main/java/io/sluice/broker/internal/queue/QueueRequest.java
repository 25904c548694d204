package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.routing.StoreTask;
import io.sluice.client.SluiceException;
import org.jspecify.annotations.Nullable;

/** A client's change to the queues, which the store may reject. */
public abstract class QueueRequest implements StoreTask {
    private @Nullable SluiceException rejection;

    QueueRequest() {}

    /** Once the task is complete: why it was rejected, or null. */
    public final @Nullable SluiceException rejection() {
        return rejection;
    }

    @Override
    public final boolean changesBindings() {
        return true;
    }

    @Override
    public final void prepare() {
        try {
            change();
        } catch (SluiceException e) {
            rejection = e;
        }
    }

    @Override
    public final void complete(@Nullable SluiceException failure) {
        // A rejection may rest on an earlier request in the same commit, which a failure has undone.
        rejection = failure != null ? failure : rejection;
        finish(rejection == null);
    }

    /** To reject the request, throws {@link SluiceException} before it has changed anything. */
    abstract void change();

    abstract void finish(boolean isCommitted);
}

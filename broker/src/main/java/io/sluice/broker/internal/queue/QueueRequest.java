package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.routing.StoreRequest;

/** A client's change to the queues and their bindings. */
public abstract class QueueRequest extends StoreRequest<Boolean> {
    QueueRequest() {}

    @Override
    public final boolean changesBindings() {
        return true;
    }
}

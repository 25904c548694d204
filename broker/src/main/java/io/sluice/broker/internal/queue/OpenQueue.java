package io.sluice.broker.internal.queue;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.store.QueueDefinition;
import org.jspecify.annotations.Nullable;

/** Makes a queue that has many bindings if need be, and starts to deliver to a consumer. Only a protocol can name such a queue. */
final class OpenQueue extends QueueRequest {
    private final QueueRegistry registry;
    private final Dispatchers dispatchers;
    private final QueueConsumer consumer;
    private @Nullable DurableQueue queue;

    OpenQueue(QueueRegistry registry, Dispatchers dispatchers, QueueConsumer consumer) {
        this.registry = registry;
        this.dispatchers = dispatchers;
        this.consumer = consumer;
    }

    @Override
    protected void change() {
        String name = consumer.queue().name();
        DurableQueue existing = registry.find(name);
        String owner = existing == null || existing.definition().owner().isEmpty()
                ? consumer.user().name()
                : existing.definition().owner();
        queue = registry.define(
                new QueueDefinition(QueueDefinition.Kind.DURABLE, name, "#", "", owner, consumer.options.attributes()),
                null);
    }

    @Override
    protected void finish(boolean isCommitted) {
        if (isCommitted) {
            JoinQueue.attach(dispatchers, requireNonNull(queue), consumer);
        }
    }
}

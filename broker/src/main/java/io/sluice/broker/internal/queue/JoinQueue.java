package io.sluice.broker.internal.queue;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.ReplyTo;
import org.jspecify.annotations.Nullable;

/** Starts to deliver to a consumer from a queue that exists, and changes nothing of that queue. */
final class JoinQueue extends QueueRequest {
    private final QueueRegistry registry;
    private final Dispatchers dispatchers;
    private final QueueConsumer consumer;
    private final boolean isWebhook;
    private @Nullable DurableQueue queue;

    JoinQueue(QueueRegistry registry, Dispatchers dispatchers, QueueConsumer consumer, boolean isWebhook) {
        this.registry = registry;
        this.dispatchers = dispatchers;
        this.consumer = consumer;
        this.isWebhook = isWebhook;
    }

    /** A client must not take events that a webhook is owed. */
    static void checkNotPosted(DurableQueue queue) {
        if (queue.definition().settings().webhook() != null) {
            throw posted(queue);
        }
    }

    static SluiceException posted(DurableQueue queue) {
        return new SluiceException(
                Code.CONFLICT, false, queue + " is delivered to a webhook; 'sluice queue peek' shows its events");
    }

    /** A consumer's session has checked that a temporary queue is its own. */
    static DurableQueue queueOf(QueueRegistry registry, QueueConsumer consumer) {
        String name = consumer.queue().name();
        DurableQueue temporary = ReplyTo.isTemporary(name) ? registry.find(name) : null;
        DurableQueue found = temporary != null ? temporary : registry.getFor(consumer.user(), name);
        RuleInput.checkIsNone(found);
        if (consumer.options.isAmqp()
                && found.kind() == QueueDefinition.Kind.DURABLE
                && found.definition().attributes().keepsSchedules()) {
            throw new SluiceException(Code.CONFLICT, false, "the queue's name is in use by " + found);
        }
        return found;
    }

    static void attach(Dispatchers dispatchers, DurableQueue queue, QueueConsumer consumer) {
        if (!consumer.isAttached()) {
            dispatchers.of(queue).attach(consumer);
        }
    }

    @Override
    protected void change() {
        queue = queueOf(registry, consumer);
        if (!isWebhook) {
            checkNotPosted(queue);
        } else if (queue.definition().settings().webhook() == null) {
            throw new SluiceException(Code.CONFLICT, false, queue + " no longer has a webhook");
        }
    }

    @Override
    protected void finish(boolean isCommitted) {
        if (isCommitted) {
            attach(dispatchers, requireNonNull(queue), consumer);
        }
    }
}

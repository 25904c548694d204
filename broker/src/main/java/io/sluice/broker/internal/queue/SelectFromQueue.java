package io.sluice.broker.internal.queue;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.store.Database;
import io.sluice.broker.internal.store.QueueAttributes;
import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import org.jspecify.annotations.Nullable;

/** As {@link JoinQueue}, for a consumer that takes only the events which pass its selector. */
final class SelectFromQueue extends QueueRequest {
    private final Database database;
    private final QueueRegistry registry;
    private final Dispatchers dispatchers;
    private final QueueConsumer consumer;
    private final String topicPattern;
    private final String filter;
    private final QueueBinding binding;
    private @Nullable DurableQueue queue;
    private @Nullable DurableQueue selector;

    /** The binding has been compiled from the pattern, which is to be the queue's own, and the filter. */
    SelectFromQueue(
            Database database,
            QueueRegistry registry,
            Dispatchers dispatchers,
            QueueConsumer consumer,
            String topicPattern,
            String filter,
            QueueBinding binding) {
        this.database = database;
        this.registry = registry;
        this.dispatchers = dispatchers;
        this.consumer = consumer;
        this.topicPattern = topicPattern;
        this.filter = filter;
        this.binding = binding;
    }

    @Override
    protected void change() {
        DurableQueue found = JoinQueue.queueOf(registry, consumer);
        JoinQueue.checkNotPosted(found);
        if (found.kind() != QueueDefinition.Kind.GROUP) {
            throw new SluiceException(Code.CONFLICT, false, "the name is in use by " + found);
        }
        if (!found.definition().topicPattern().equals(topicPattern)) {
            throw new SluiceException(Code.CONFLICT, true, "somebody has changed " + found + " meanwhile; try again");
        }
        queue = found;
        // A queue that has this very filter needs no selector.
        if (requireNonNull(found.binding).fingerprint != binding.fingerprint) {
            DurableQueue known = registry.find(QueueSelectors.nameOf(found, binding));
            selector = known != null ? known : define(found);
            // Now, so that a later request in this commit does not find it idle.
            QueueSelectors.countUser(selector, 1);
        }
    }

    @Override
    protected void finish(boolean isCommitted) {
        if (selector == null || !binding.equals(selector.binding)) {
            registry.discard(binding);
        }
        if (isCommitted) {
            consumer.selector = selector;
            JoinQueue.attach(dispatchers, requireNonNull(queue), consumer);
        } else if (selector != null) {
            QueueSelectors.countUser(selector, -1);
        }
    }

    private DurableQueue define(DurableQueue target) {
        QueueDefinition wanted = new QueueDefinition(
                        QueueDefinition.Kind.BINDING,
                        QueueSelectors.nameOf(target, binding),
                        topicPattern,
                        filter,
                        target.definition().owner(),
                        QueueAttributes.SELECTOR)
                .madeBy(consumer.user().name())
                .asBindingOf(target.definition().name());
        if (target.selectors != null && target.selectors.idle.size() >= QueueSelectors.MAX_IDLE) {
            forgetOldestIdle(target.selectors);
        }
        DurableQueue defined;
        try {
            defined = registry.define(wanted, binding);
        } catch (SluiceException e) {
            // Idle selectors must not use up the limit on subscriptions.
            if (e.code() != Code.LIMIT_REACHED || target.selectors == null || target.selectors.idle.isEmpty()) {
                throw e;
            }
            forgetOldestIdle(target.selectors);
            defined = registry.define(wanted, binding);
        }
        requireNonNull(target.selectors).newestVersion = binding.addedAt;
        target.setHadPlainConsumer(database.transaction(), target.plainConsumers > 0);
        return defined;
    }

    private void forgetOldestIdle(QueueSelectors selectors) {
        registry.delete(selectors.idle.iterator().next());
    }
}

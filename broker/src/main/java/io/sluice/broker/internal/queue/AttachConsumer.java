package io.sluice.broker.internal.queue;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.store.QueueAttributes;
import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Makes a durable subscription or a group if need be, sets its filter, and starts to deliver to a consumer. */
final class AttachConsumer extends QueueRequest {
    private final QueueRegistry registry;
    private final Dispatchers dispatchers;
    private final QueueConsumer consumer;
    private final QueueDefinition wanted;
    private final QueueBinding binding;
    private @Nullable DurableQueue queue;
    private boolean isBindingUsed;

    AttachConsumer(
            QueueRegistry registry,
            Dispatchers dispatchers,
            QueueConsumer consumer,
            QueueDefinition wanted,
            QueueBinding binding) {
        this.registry = registry;
        this.dispatchers = dispatchers;
        this.consumer = consumer;
        this.wanted = wanted;
        this.binding = binding;
    }

    @Override
    protected void change() {
        DurableQueue existing = registry.find(wanted.name());
        User user = consumer.user();
        if (existing == null) {
            if (wanted.owner().isEmpty()) {
                user.checkUse("a group that is open to all", "", wanted.topicPattern());
            }
            queue = registry.define(wanted, binding);
        } else {
            QueueDefinition own = existing.definition();
            user.checkUse("'" + own.name() + "'", own.owner(), own.topicPattern());
            if (own.kind() != wanted.kind()) {
                throw new SluiceException(Code.CONFLICT, false, "the name is in use by " + existing);
            }
            JoinQueue.checkNotPosted(existing);
            // An admin who looks into a subscription does not take it from its user.
            queue = own.kind() == QueueDefinition.Kind.GROUP
                    ? checkSameFilter(existing)
                    : registry.define(
                            (own.owner().isEmpty() ? wanted : wanted.withOwner(own.owner()))
                                    .withSettings(own.settings())
                                    .withAttributes(keptAttributes(own)),
                            binding);
        }
        isBindingUsed = binding.equals(queue.binding);
    }

    @Override
    protected void finish(boolean isCommitted) {
        if (!isCommitted || !isBindingUsed) {
            registry.discard(binding);
        }
        if (isCommitted) {
            JoinQueue.attach(dispatchers, requireNonNull(queue), consumer);
        }
    }

    /** Whether a queue keeps schedules is settled by the protocol that made it. */
    private QueueAttributes keptAttributes(QueueDefinition own) {
        return own.attributes().keepsSchedules() || wanted.attributes().keepsSchedules()
                ? own.attributes()
                : wanted.attributes();
    }

    private DurableQueue checkSameFilter(DurableQueue group) {
        QueueDefinition own = group.definition();
        if (!own.topicPattern().equals(wanted.topicPattern())
                || !Objects.equals(own.set(), wanted.set())
                || requireNonNull(group.binding).fingerprint != binding.fingerprint) {
            throw new SluiceException(
                    Code.CONFLICT,
                    false,
                    group + " has the pattern " + own.topicPattern() + " and "
                            + (own.set() != null
                                    ? "the filter set " + own.set().name()
                                    : own.filter().isBlank() ? "no filter" : "the filter " + own.filter())
                            + "; its members must give the same, or name only the queue; 'sluice queue update' changes it");
        }
        return group;
    }
}

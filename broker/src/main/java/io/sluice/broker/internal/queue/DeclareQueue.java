package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.store.QueueAttributes;
import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.core.internal.syntax.TopicPattern;

/** Makes a group that takes the whole topic of its name, before anything is sent to it, so that nothing sent is lost. */
final class DeclareQueue extends QueueRequest {
    private final QueueRegistry registry;
    private final String name;
    private final User maker;
    private final QueueAttributes attributes;
    private final QueueBinding binding;
    private boolean isMade;

    DeclareQueue(QueueRegistry registry, String name, User maker, QueueAttributes attributes, QueueBinding binding) {
        this.attributes = attributes;
        this.maker = maker;
        this.registry = registry;
        this.name = name;
        this.binding = binding;
    }

    @Override
    protected void change() {
        DurableQueue existing = registry.find(name);
        if (existing == null) {
            registry.define(
                    new QueueDefinition(QueueDefinition.Kind.GROUP, name, name, "", "", attributes)
                            .madeBy(maker.name()),
                    binding);
            isMade = true;
        } else if (existing.kind() != QueueDefinition.Kind.GROUP
                || existing.definition().set() != null
                || !TopicPattern.parse(existing.definition().topicPattern()).matches(name)) {
            throw new SluiceException(
                    Code.CONFLICT,
                    false,
                    "the queue's name is in use by " + existing + ", which would not keep what is sent to it");
        }
    }

    @Override
    protected void finish(boolean isCommitted) {
        if (!isCommitted || !isMade) {
            registry.discard(binding);
        }
    }
}

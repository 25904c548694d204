package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;

/** Gives a queue that has many bindings one more, or changes one. */
final class AddBinding extends QueueRequest {
    private final QueueRegistry registry;
    private final QueueDefinition wanted;
    private final QueueBinding binding;
    private boolean isBindingUsed;

    AddBinding(QueueRegistry registry, QueueDefinition wanted, QueueBinding binding) {
        this.registry = registry;
        this.wanted = wanted;
        this.binding = binding;
    }

    @Override
    protected void change() {
        DurableQueue target = registry.find(wanted.target());
        if (target == null) {
            throw new SluiceException(Code.NOT_FOUND, false, "there is no queue '" + wanted.target() + "'");
        }
        isBindingUsed = binding.equals(
                registry.define(wanted.withOwner(target.definition().owner()), binding).binding);
    }

    @Override
    protected void finish(boolean isCommitted) {
        if (!isCommitted || !isBindingUsed) {
            registry.discard(binding);
        }
    }
}

package io.sluice.broker.internal.queue;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Makes a queue, or changes its definition. Its result says whether the queue is new. */
final class DefineQueue extends QueueRequest {
    private final QueueRegistry registry;
    private final QueueDefinition wanted;
    private final @Nullable QueueDefinition expected;
    private final QueueBinding binding;
    private final @Nullable Consumer<DurableQueue> backfill;
    private @Nullable DurableQueue queue;
    private boolean isNew;
    private boolean isBindingUsed;

    /**
     * @param expected the definition that an update was made from; null to make the queue
     * @param backfill for a queue that starts in the history: notes where, in the commit that makes it
     */
    DefineQueue(
            QueueRegistry registry,
            QueueDefinition wanted,
            @Nullable QueueDefinition expected,
            QueueBinding binding,
            @Nullable Consumer<DurableQueue> backfill) {
        this.registry = registry;
        this.wanted = wanted;
        this.expected = expected;
        this.binding = binding;
        this.backfill = backfill;
    }

    @Override
    public boolean startsReader() {
        return backfill != null;
    }

    @Override
    protected void change() {
        DurableQueue existing = registry.find(wanted.name());
        if (expected == null && existing != null && !existing.definition().equals(wanted)) {
            throw new SluiceException(
                    Code.CONFLICT,
                    false,
                    "the name is in use by " + existing + ", which is defined otherwise; "
                            + (wanted.rule() == null ? "update it, or " : "") + "delete it first");
        }
        if (expected != null && (existing == null || !existing.definition().equals(expected))) {
            throw new SluiceException(Code.CONFLICT, true, "somebody else has changed the queue meanwhile; try again");
        }
        isNew = existing == null;
        queue = registry.define(wanted, binding);
        isBindingUsed = binding.equals(queue.binding);
        if (isNew && backfill != null) {
            backfill.accept(queue);
        }
    }

    @Override
    protected void finish(boolean isCommitted) {
        if (!isCommitted || !isBindingUsed) {
            registry.discard(binding);
        }
        if (!isCommitted) {
            return;
        }
        QueueDispatcher dispatcher = requireNonNull(queue).dispatcher;
        if (dispatcher != null
                && expected != null
                && expected.settings().webhook() == null
                && wanted.settings().webhook() != null) {
            dispatcher.detachAll(JoinQueue.posted(queue));
        } else if (dispatcher != null) {
            dispatcher.onRedefined();
        }
        result.complete(isNew);
    }
}

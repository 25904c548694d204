package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.store.MessageReference;
import io.sluice.broker.internal.store.MessageStore;
import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.broker.internal.store.StoredMessage;
import io.sluice.client.SluiceException;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** The queue of a rule, which has no dispatcher: the rule reads it in order on the store's thread, and accepts what it has read. */
public final class RuleInput {
    private final DurableQueue queue;
    private final QueueDefinition definition;
    private final MessageStore messages;
    private final QueuePolicy policy;

    private RuleInput(DurableQueue queue, MessageStore messages, QueuePolicy policy) {
        this.queue = queue;
        this.definition = queue.definition();
        this.messages = messages;
        this.policy = policy;
    }

    /** Tells of each rule's input that is loaded or made, and of the id of each queue that is deleted. Call it before the load. */
    public static void watch(
            QueueRegistry registry,
            MessageStore messages,
            QueuePolicy policy,
            Consumer<RuleInput> onMade,
            LongConsumer onDeleted) {
        registry.onDefined(queue -> {
            if (queue.definition().rule() != null && queue.onGrowing == null) {
                onMade.accept(new RuleInput(queue, messages, policy));
            } else if (queue.isDeleted() && queue.onGrowing != null) {
                onDeleted.accept(queue.id());
            }
        });
    }

    /** Throws {@link SluiceException} for a rule's input, from which nobody else may take events. */
    static void checkIsNone(DurableQueue queue) {
        if (queue.definition().rule() != null) {
            throw new SluiceException(SluiceException.Code.CONFLICT, false, "those events are the input of " + queue);
        }
    }

    public long id() {
        return queue.id();
    }

    /** As it was made. For any thread. */
    public QueueDefinition definition() {
        return definition;
    }

    public void onGrowing(Runnable listener) {
        queue.onGrowing = listener;
    }

    public boolean isDeleted() {
        return queue.isDeleted();
    }

    /** For any thread, which may get an answer that is a moment old. */
    public long count() {
        return queue.count();
    }

    public boolean isBackfilling() {
        return queue.backfill() != null;
    }

    /** Whether publishers will soon be refused. A backfill stops well before that. */
    public boolean isNearlyFull() {
        return queue.bytes() >= policy.maxBacklogOf(definition) / 4 * 3;
    }

    public List<MessageReference> read(long from, int most) {
        return messages.references(queue, from, most);
    }

    /** The events of the first of these references, at least one. */
    public List<StoredMessage> messages(List<MessageReference> references) {
        return messages.readAhead(references);
    }

    public @Nullable MatchList matches(MessageReference reference) {
        return messages.matchesOf(queue, reference);
    }

    /** Takes its oldest events out, in the current transaction. */
    public void accept(List<MessageReference> oldest) {
        for (MessageReference reference : oldest) {
            messages.release(queue, reference);
            queue.raiseFloor(reference.offset() + 1);
        }
    }

    /** Null for an event that is a dead letter already. {@code offset} is 0 for a row. */
    public @Nullable InboundMessage deadLetterOf(StoredMessage event, long offset, String reason) {
        return DeadLetter.of(definition, offset, 0, event, null, reason);
    }
}

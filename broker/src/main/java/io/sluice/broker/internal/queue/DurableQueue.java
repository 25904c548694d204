package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.event.KeyField;
import io.sluice.broker.internal.routing.SubscriptionInfo;
import io.sluice.broker.internal.store.MessageReference;
import io.sluice.broker.internal.store.MessageStore;
import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.broker.internal.store.QueueIndex;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A stored queue, with what the running broker has attached to it. Histories and last values are queues too. */
final class DurableQueue extends QueueIndex {
    /** The binding in effect. Null for a queue that takes no events from the pipeline. */
    @Nullable
    QueueBinding binding;

    /** Null while it has no consumers and nothing left to write. */
    @Nullable
    QueueDispatcher dispatcher;

    /** Set for last values. */
    @Nullable
    KeyField keyField;

    /** Since the broker started. */
    long matches;

    /** The publishes that were refused because it was full, since the broker started. */
    long refusals;

    /** Why a delivery last failed, since the broker started, or empty. */
    String lastFailure = "";

    /** Ahead of the watermark while the store cannot be written. */
    private long sentUpTo;

    DurableQueue(long id, QueueDefinition definition) {
        super(id, definition);
    }

    boolean isDeleted() {
        return kind() == QueueDefinition.Kind.DELETED;
    }

    boolean hasExpired(MessageReference reference, long nowMillis) {
        long maxAge = definition().settings().expireMillis();
        return maxAge != 0 && nowMillis - reference.timeMillis() >= maxAge;
    }

    /** Up to {@code most} of its events from an offset on, including those that consumers have. */
    List<MessageReference> references(MessageStore messages, long from, int most) {
        return dispatcher == null ? messages.references(this, from, most) : dispatcher.references(from, most);
    }

    QueueInfo.Activity activity() {
        return dispatcher == null ? new QueueInfo.Activity(0, 0, 0, lastFailure) : dispatcher.activity();
    }

    boolean hasConsumers() {
        return dispatcher != null && dispatcher.consumerCount() > 0;
    }

    /** The events below this offset may have been sent to a consumer. */
    long sentUpTo() {
        return Math.max(sentUpTo, watermark());
    }

    void markSent(long offset) {
        sentUpTo = Math.max(sentUpTo, offset + 1);
    }

    void bind(@Nullable QueueBinding next) {
        binding = next;
        if (next != null) {
            next.queue = this;
        }
    }

    /** For any thread. Null once it is deleted. */
    @Nullable
    SubscriptionInfo info() {
        QueueDefinition now = definition();
        QueueDispatcher active = dispatcher;
        SubscriptionInfo.Kind kind = switch (now.kind()) {
            case DURABLE -> SubscriptionInfo.Kind.DURABLE;
            case GROUP -> SubscriptionInfo.Kind.GROUP;
            case HISTORY -> SubscriptionInfo.Kind.HISTORY;
            case LAST_VALUES -> SubscriptionInfo.Kind.LAST_VALUES;
            case DELETED -> null;
        };
        return kind == null
                ? null
                : new SubscriptionInfo(
                        kind,
                        now.name(),
                        now.owner(),
                        "",
                        now.topicPattern(),
                        kind == SubscriptionInfo.Kind.LAST_VALUES ? "" : now.filter(),
                        now.set() == null ? "" : now.set().name(),
                        matches,
                        active == null ? 0 : active.consumerCount(),
                        count(),
                        bytes());
    }

    @Override
    public String toString() {
        return switch (kind()) {
            case GROUP -> "the group '" + definition().name() + "'";
            case LAST_VALUES -> "the last values of " + definition().topicPattern();
            default -> "the durable subscription '" + definition().name() + "'";
        };
    }
}

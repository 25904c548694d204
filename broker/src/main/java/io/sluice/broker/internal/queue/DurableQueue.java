package io.sluice.broker.internal.queue;

import static java.util.Objects.requireNonNullElse;

import io.sluice.broker.internal.event.KeyField;
import io.sluice.broker.internal.routing.SubscriptionInfo;
import io.sluice.broker.internal.security.UserLimit;
import io.sluice.broker.internal.security.UserLimits;
import io.sluice.broker.internal.store.MessageReference;
import io.sluice.broker.internal.store.MessageStore;
import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.broker.internal.store.QueueIndex;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A stored queue, with what the running broker has attached to it. Histories and last values are queues too, and so,
 * though it holds no events, is each binding of a queue that has many. */
final class DurableQueue extends QueueIndex {
    /** The binding in effect. Null for a queue that takes no events from the pipeline. */
    @Nullable
    QueueBinding binding;

    /** Null while it has no consumers and nothing left to write. */
    @Nullable
    QueueDispatcher dispatcher;

    /** For a rule's input: is told when there may be more to read. */
    @Nullable
    Runnable onGrowing;

    /** For a bridge that waits for events: is completed when there may be one. */
    @Nullable
    CompletableFuture<Void> growth;

    /** For a binding: the queue that it feeds. */
    @Nullable
    DurableQueue target;

    /** Its consumers' selectors, present and last known. Null if it has none. */
    @Nullable
    QueueSelectors selectors;

    /** Null unless it {@link #needsSubqueues}, and has had a consumer since. */
    @Nullable
    Subqueues subqueues;

    /** How many of its consumers have no selector. */
    int plainConsumers;

    /** For a selector: how many consumers have it. */
    int selectorUsers;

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

    /** The watermark before anything was sent in this run, or -1 until then. */
    private long sentBeforeStart = -1;

    private @Nullable Payer payer;
    private long chargedBytes;

    DurableQueue(long id, QueueDefinition definition) {
        super(id, definition);
    }

    boolean isDeleted() {
        return kind() == QueueDefinition.Kind.DELETED;
    }

    /** Null if it counts against no user's limits. */
    @Nullable
    Payer payer() {
        return payer;
    }

    void chargeTo(@Nullable Payer next) {
        if (payer != null) {
            payer.usage.add(UserLimit.STORED, -chargedBytes);
        }
        payer = next;
        chargedBytes = 0;
        onBytesChanged();
    }

    /** Whether it never refuses an event for want of room, by its own setting or by its user's. */
    boolean dropsOldest() {
        Payer user = payer;
        return definition().settings().dropsOldest() || (user != null && user.dropsOldest());
    }

    /** How many more bytes its user's limit allows. */
    long userRoom() {
        Payer user = payer;
        return user == null ? UserLimits.UNLIMITED : user.room();
    }

    boolean isSelector() {
        return definition().attributes().isSelector();
    }

    boolean needsSubqueues() {
        return selectors != null || hasScheduled();
    }

    /** Whether an event that fails all its selectors is unselected. */
    boolean keepsUnselected() {
        return selectors != null && !hadPlainConsumer();
    }

    /** The part of its backlog that may not be dropped to make room. */
    long wantedBytes() {
        return keepsUnselected() ? bytes() - unselectedBytes() : bytes();
    }

    boolean isOverUserShare() {
        return payer != null && payer.isOverShare(this);
    }

    @Override
    protected void onBytesChanged() {
        if (payer != null) {
            payer.usage.add(UserLimit.STORED, bytes() - unselectedBytes() - chargedBytes);
            chargedBytes = bytes() - unselectedBytes();
        }
    }

    boolean hasExpired(MessageReference reference, long nowMillis) {
        long maxAge = definition().settings().expireMillis();
        return (maxAge != 0 && nowMillis - reference.timeMillis() >= maxAge)
                || (reference.isFromAmqp()
                        && reference.expiresAtMillis() != 0
                        && nowMillis >= reference.expiresAtMillis());
    }

    /** Up to {@code most} of its events from an offset on, including those that consumers have. */
    List<MessageReference> references(MessageStore messages, long from, int most) {
        return dispatcher == null ? messages.references(this, from, most) : dispatcher.references(from, most);
    }

    QueueInfo.Activity activity() {
        return dispatcher == null ? new QueueInfo.Activity(0, 0, 0, lastFailure) : dispatcher.activity();
    }

    void wakeReader() {
        if (growth != null) {
            growth.complete(null);
            growth = null;
        }
        if (onGrowing != null) {
            onGrowing.run();
        }
    }

    boolean hasConsumers() {
        return dispatcher != null && dispatcher.consumerCount() > 0;
    }

    /** As {@link #hasConsumers}, without those whose connection has ended and whose detaching is still on its way. */
    boolean isOnline() {
        return dispatcher != null && dispatcher.hasOpenConsumer();
    }

    /** The events below this offset may have been sent to a consumer. */
    long sentUpTo() {
        return Math.max(sentUpTo, watermark());
    }

    /** Whether the event may have been with a consumer when the broker last stopped. */
    boolean wasSentBeforeStart(long offset) {
        return offset < (sentBeforeStart < 0 ? watermark() : sentBeforeStart);
    }

    void markSent(long offset) {
        sentBeforeStart = sentBeforeStart < 0 ? watermark() : sentBeforeStart;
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
        // A binding is shown under its queue's name, and with that queue's backlog.
        DurableQueue holder = requireNonNullElse(target, this);
        QueueDispatcher active = holder.dispatcher;
        SubscriptionInfo.Kind kind = switch (now.kind()) {
            case DURABLE -> SubscriptionInfo.Kind.DURABLE;
            case BINDING -> isSelector() ? SubscriptionInfo.Kind.GROUP : SubscriptionInfo.Kind.DURABLE;
            case GROUP -> SubscriptionInfo.Kind.GROUP;
            case HISTORY -> SubscriptionInfo.Kind.HISTORY;
            case LAST_VALUES -> SubscriptionInfo.Kind.LAST_VALUES;
            case DELETED -> null;
        };
        return kind == null
                ? null
                : new SubscriptionInfo(
                        kind,
                        now.target().isEmpty() ? now.name() : now.target(),
                        now.owner(),
                        "",
                        now.topicPattern(),
                        kind == SubscriptionInfo.Kind.LAST_VALUES ? "" : now.filter(),
                        now.set() == null ? "" : now.set().name(),
                        matches,
                        isSelector() ? selectorUsers : active == null ? 0 : active.consumerCount(),
                        holder.count(),
                        holder.bytes());
    }

    @Override
    public String toString() {
        if (definition().rule() != null) {
            return "the rule '" + definition().givenName() + "'";
        }
        return switch (kind()) {
            case GROUP -> "the group '" + definition().name() + "'";
            case LAST_VALUES ->
                definition().attributes().indexesTopics()
                        ? "the store of retained messages"
                        : "the last values of " + definition().topicPattern();
            default -> "the durable subscription '" + definition().name() + "'";
        };
    }
}

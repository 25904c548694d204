package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.limits.Footprint;
import io.sluice.broker.internal.routing.Binding;
import io.sluice.broker.internal.routing.CompileTask;
import io.sluice.broker.internal.routing.PreparedFilter;
import io.sluice.broker.internal.routing.SetFeed;
import io.sluice.broker.internal.routing.SubscriptionInfo;
import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.broker.internal.store.SetName;
import org.jspecify.annotations.Nullable;

/**
 * A binding that feeds a queue. It is in the pipeline from before the store has accepted it until after it has been
 * replaced, so the store decides for each event whether it counts.
 */
public final class QueueBinding extends Binding {
    /** The binding, its queue, its definition, and their entries in tables. */
    private static final int OVERHEAD_BYTES = 370;

    @Nullable
    DurableQueue queue;

    /** The router's version at which it took effect in the pipeline. */
    long addedAt;

    /** The {@link #addedAt} of the binding that has replaced it, or 0. */
    long replacedAt;

    /** As {@link PreparedFilter#fingerprint}. Only a group has it. */
    final long fingerprint;

    private final int characters;
    private final @Nullable SetFeed feed;

    public QueueBinding(
            PreparedFilter prepared, String name, String topicPattern, String filter, @Nullable SetName set) {
        super(
                prepared,
                OVERHEAD_BYTES + Footprint.bytesOf(name) + Footprint.bytesOf(topicPattern) + Footprint.bytesOf(filter));
        this.feed = SetFeed.of(set, topicPattern);
        this.fingerprint = prepared.fingerprint();
        this.characters = name.length() + topicPattern.length() + filter.length();
    }

    /** What must be compiled for such a binding. */
    public static CompileTask compileTaskOf(QueueDefinition queue) {
        String filter = queue.set() != null ? SetFeed.FILTER : queue.kind().isSubscription() ? queue.filter() : "";
        return new CompileTask(queue.topicPattern(), filter, false, queue.kind() == QueueDefinition.Kind.GROUP);
    }

    static QueueBinding of(QueueDefinition queue, PreparedFilter prepared) {
        return new QueueBinding(
                prepared,
                queue.name(),
                queue.topicPattern(),
                queue.kind().isSubscription() ? queue.filter() : "",
                queue.set());
    }

    @Override
    public @Nullable SetFeed feed() {
        return feed;
    }

    public Footprint footprint() {
        return footprint(characters);
    }

    @Override
    public @Nullable SubscriptionInfo info() {
        DurableQueue fed = queue;
        return fed != null && equals(fed.binding) ? fed.info() : null;
    }

    @Override
    public boolean sharesBacklog() {
        DurableQueue fed = queue;
        return fed != null && fed.target != null;
    }

    @Override
    protected void onAdded(long version) {
        addedAt = version;
    }

    /** The queue that takes an event which was matched at that version of the router, or null. */
    @Nullable
    DurableQueue queueAt(long version) {
        return queue != null && (equals(queue.binding) || (version < replacedAt && !queue.isDeleted())) ? queue : null;
    }
}

package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.limits.Footprint;
import io.sluice.broker.internal.routing.Binding;
import io.sluice.broker.internal.routing.PreparedFilter;
import io.sluice.broker.internal.routing.SubscriptionInfo;
import org.jspecify.annotations.Nullable;

/**
 * A binding that feeds a queue. It is in the pipeline from before the store has accepted it until after it has been
 * replaced, so the store decides for each event whether it counts.
 */
public final class QueueBinding extends Binding {
    /** The binding, its queue, its definition, and their entries in tables. */
    private static final int OVERHEAD_BYTES = 330;

    @Nullable
    DurableQueue queue;

    /** The router's version at which it took effect in the pipeline. */
    long addedAt;

    /** The {@link #addedAt} of the binding that has replaced it, or 0. */
    long replacedAt;

    /** As {@link PreparedFilter#fingerprint}. Only a group has it. */
    final long fingerprint;

    private final int characters;

    public QueueBinding(PreparedFilter prepared, String name, String topicPattern, String filter) {
        super(
                prepared,
                OVERHEAD_BYTES + Footprint.bytesOf(name) + Footprint.bytesOf(topicPattern) + Footprint.bytesOf(filter));
        this.fingerprint = prepared.fingerprint();
        this.characters = name.length() + topicPattern.length() + filter.length();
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
    protected void onAdded(long version) {
        addedAt = version;
    }

    /** The queue that takes an event which was matched at that version of the router, or null. */
    @Nullable
    DurableQueue queueAt(long version) {
        return queue != null && (equals(queue.binding) || (version < replacedAt && !queue.isDeleted())) ? queue : null;
    }
}

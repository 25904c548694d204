package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.broker.internal.store.QueueSettings;
import io.sluice.broker.internal.store.SetName;
import org.jspecify.annotations.Nullable;

/**
 * A queue as a user describes it.
 *
 * @param isExclusive whether it is a durable subscription, with one consumer at a time, and not a group
 * @param filter empty for every event, and if there is a set
 * @param set the name of the filter set that feeds it, or null
 */
public record QueueSpec(
        boolean isExclusive,
        String topicPattern,
        String filter,
        @Nullable String set,
        QueueSettings settings) {
    static QueueSpec of(QueueDefinition queue) {
        SetName set = queue.set();
        return new QueueSpec(
                queue.kind() == QueueDefinition.Kind.DURABLE,
                queue.topicPattern(),
                queue.filter(),
                set == null ? null : set.name(),
                queue.settings());
    }
}

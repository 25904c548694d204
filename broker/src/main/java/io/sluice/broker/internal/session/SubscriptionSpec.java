package io.sluice.broker.internal.session;

import io.sluice.broker.internal.queue.QueueOptions;
import io.sluice.client.internal.Storage;
import org.jspecify.annotations.Nullable;

/**
 * What a subscription asks for.
 *
 * @param id the connection's own name for it
 * @param storage null for an ordinary subscription
 * @param queueOptions count only for a durable subscription or a group
 * @param wantsRetainedMessages whether the retained messages follow its confirmation
 * @param writtenFilter the part of the filter that the client wrote, if a protocol has added to it
 */
public record SubscriptionSpec(
        int id,
        String topicPattern,
        String filter,
        @Nullable Storage storage,
        QueueOptions queueOptions,
        boolean wantsRetainedMessages,
        @Nullable String writtenFilter) {
    public SubscriptionSpec(
            int id,
            String topicPattern,
            String filter,
            @Nullable Storage storage,
            QueueOptions queueOptions,
            boolean wantsRetainedMessages) {
        this(id, topicPattern, filter, storage, queueOptions, wantsRetainedMessages, null);
    }

    public SubscriptionSpec(int id, String topicPattern, String filter, @Nullable Storage storage) {
        this(id, topicPattern, filter, storage, QueueOptions.DEFAULT, false);
    }
}

package io.sluice.broker.internal.session;

import io.sluice.broker.internal.queue.QueueOptions;
import io.sluice.broker.internal.store.QueueAttributes;
import org.jspecify.annotations.Nullable;

/**
 * Asks for the events of a queue that exists, whatever its kind, its pattern and its filter.
 *
 * @param id the connection's own name for the subscription
 * @param window the prefetch, or 0 for the queue's default
 * @param wantsPayloads whether the match lists of a queue that a filter set feeds show payloads
 * @param isWebhook whether this is the broker's own sender of the queue's webhook, which times its deliveries itself
 * @param selector null if it takes every event
 */
public record JoinSpec(
        int id,
        String queue,
        int window,
        boolean wantsPayloads,
        boolean isWebhook,
        View view,
        QueueOptions options,
        @Nullable Selector selector) {
    /** The pattern is the queue's own. */
    public record Selector(String topicPattern, String filter) {}

    public JoinSpec(int id, String queue, int window, boolean wantsPayloads, boolean isWebhook, View view) {
        this(
                id,
                queue,
                window,
                wantsPayloads,
                isWebhook,
                view,
                new QueueOptions(false, !isWebhook, QueueAttributes.NONE),
                null);
    }

    public JoinSpec(int id, String queue, int window, boolean wantsPayloads, boolean isWebhook) {
        this(id, queue, window, wantsPayloads, isWebhook, View.WHOLE);
    }
}

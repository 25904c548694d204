package io.sluice.broker.internal.session;

/**
 * Asks for the events of a queue that exists, whatever its kind, its pattern and its filter.
 *
 * @param id the connection's own name for the subscription
 * @param window the prefetch, or 0 for the queue's default
 * @param wantsPayloads whether the match lists of a queue that a filter set feeds show payloads
 * @param isWebhook whether this is the broker's own sender of the queue's webhook, which times its deliveries itself
 */
public record JoinSpec(int id, String queue, int window, boolean wantsPayloads, boolean isWebhook, View view) {
    public JoinSpec(int id, String queue, int window, boolean wantsPayloads, boolean isWebhook) {
        this(id, queue, window, wantsPayloads, isWebhook, View.WHOLE);
    }
}

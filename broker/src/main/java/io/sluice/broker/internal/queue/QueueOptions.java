package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.store.QueueAttributes;

/**
 * What a protocol asks of the queue that a consumer attaches to.
 *
 * @param isCommon if the queue is made now, it belongs to no user
 * @param hasAckTimeout whether a group takes events back from this consumer when it keeps them too long
 */
public record QueueOptions(boolean isCommon, boolean hasAckTimeout, QueueAttributes attributes) {
    public static final QueueOptions DEFAULT = new QueueOptions(false, true, QueueAttributes.NONE);
}

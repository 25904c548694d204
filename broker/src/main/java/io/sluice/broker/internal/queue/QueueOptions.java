package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.store.QueueAttributes;
import org.jspecify.annotations.Nullable;

/**
 * What a protocol asks of the queue that a consumer attaches to.
 *
 * @param isCommon if the queue is made now, it belongs to no user
 * @param hasAckTimeout whether the broker's default ack timeout holds for this consumer
 * @param target if not null, the subscription is only a binding of this queue, which must be open already
 * @param isAmqp whether the consumer is sent only what it has given credit for, and is told how often each event has failed
 */
public record QueueOptions(
        boolean isCommon,
        boolean hasAckTimeout,
        QueueAttributes attributes,
        @Nullable String target,
        boolean isAmqp) {
    public static final QueueOptions DEFAULT = new QueueOptions(false, true, QueueAttributes.NONE);

    public QueueOptions(boolean isCommon, boolean hasAckTimeout, QueueAttributes attributes) {
        this(isCommon, hasAckTimeout, attributes, null);
    }

    public QueueOptions(boolean isCommon, boolean hasAckTimeout, QueueAttributes attributes, @Nullable String target) {
        this(isCommon, hasAckTimeout, attributes, target, false);
    }
}

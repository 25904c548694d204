package io.sluice.broker.internal.store;

/**
 * How a queue or a binding differs from the usual. The protocol that makes it sets them.
 *
 * @param dropsAtMostOnceWhileOffline while it has no consumer, it does not take events that were published at QoS 0
 * @param discardsExpired it deletes an event when the event's own expiry time has come
 * @param keepsKeysWhole for last values: long keys are not hashed, so that keys can be read in order
 * @param hasManyBindings it has no pattern and filter of its own, and is fed by definitions of the kind BINDING
 * @param takesOnlyWhileOnline for a binding: it feeds its queue only while that has a consumer
 * @param indexesTopics for last values: its keys are topics, which are kept in a {@link TopicIndex} too
 * @param isSelector for a binding: it feeds nothing, and is the selector of some of its queue's consumers
 * @param keepsSchedules it delivers by priority, and holds delayed messages back
 */
public record QueueAttributes(
        boolean dropsAtMostOnceWhileOffline,
        boolean discardsExpired,
        boolean keepsKeysWhole,
        boolean hasManyBindings,
        boolean takesOnlyWhileOnline,
        boolean indexesTopics,
        boolean isSelector,
        boolean keepsSchedules) {
    public static final QueueAttributes NONE = new QueueAttributes(false, false, false);

    /** The one queue of a stored MQTT session. */
    public static final QueueAttributes SESSION =
            new QueueAttributes(true, true, false, true, false, false, false, false);

    public static final QueueAttributes ONLINE_BINDING =
            new QueueAttributes(false, false, false, false, true, false, false, false);
    public static final QueueAttributes RETAINED_MESSAGES =
            new QueueAttributes(false, true, true, false, false, true, false, false);
    public static final QueueAttributes SELECTOR =
            new QueueAttributes(false, false, false, false, false, false, true, false);

    /** A queue that an AMQP client has made. */
    public static final QueueAttributes SCHEDULED =
            new QueueAttributes(false, false, false, false, false, false, false, true);

    public QueueAttributes(boolean dropsAtMostOnceWhileOffline, boolean discardsExpired, boolean keepsKeysWhole) {
        this(dropsAtMostOnceWhileOffline, discardsExpired, keepsKeysWhole, false, false, false, false, false);
    }

    static QueueAttributes ofBits(int bits) {
        return bits == 0
                ? NONE
                : new QueueAttributes(
                        (bits & 1) != 0,
                        (bits & 2) != 0,
                        (bits & 4) != 0,
                        (bits & 8) != 0,
                        (bits & 16) != 0,
                        (bits & 32) != 0,
                        (bits & 64) != 0,
                        (bits & 128) != 0);
    }

    int toBits() {
        return (dropsAtMostOnceWhileOffline ? 1 : 0)
                | (discardsExpired ? 2 : 0)
                | (keepsKeysWhole ? 4 : 0)
                | (hasManyBindings ? 8 : 0)
                | (takesOnlyWhileOnline ? 16 : 0)
                | (indexesTopics ? 32 : 0)
                | (isSelector ? 64 : 0)
                | (keepsSchedules ? 128 : 0);
    }
}

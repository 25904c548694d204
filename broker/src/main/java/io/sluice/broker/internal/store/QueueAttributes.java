package io.sluice.broker.internal.store;

/**
 * How a queue differs from the usual. The protocol that makes the queue sets them.
 *
 * @param dropsAtMostOnceWhileOffline while it has no consumer, it does not take events that were published at QoS 0
 * @param discardsExpired it deletes an event when the event's own expiry time has come
 * @param keepsKeysWhole for last values: long keys are not hashed, so that keys can be searched by prefix
 */
public record QueueAttributes(boolean dropsAtMostOnceWhileOffline, boolean discardsExpired, boolean keepsKeysWhole) {
    public static final QueueAttributes NONE = new QueueAttributes(false, false, false);

    static QueueAttributes ofBits(int bits) {
        return bits == 0 ? NONE : new QueueAttributes((bits & 1) != 0, (bits & 2) != 0, (bits & 4) != 0);
    }

    int toBits() {
        return (dropsAtMostOnceWhileOffline ? 1 : 0) | (discardsExpired ? 2 : 0) | (keepsKeysWhole ? 4 : 0);
    }
}

package io.sluice.broker.internal.store;

import io.sluice.broker.internal.codec.RecordReader;
import io.sluice.broker.internal.codec.RecordWriter;

/**
 * A stored event's place in one queue.
 *
 * @param size what the event counts for in the queue's backlog
 * @param isShared whether the event went into other queues too, so that it has a reference count
 * @param failures how often a group's consumers have failed to acknowledge it
 * @param expiresAtMillis the event's own expiry time, or 0
 */
public record MessageReference(
        long offset, int size, long timeMillis, boolean isShared, int failures, long expiresAtMillis) {
    public MessageReference failedOnceMore() {
        return new MessageReference(offset, size, timeMillis, isShared, failures + 1, expiresAtMillis);
    }

    MessageReference expiringAt(long millis) {
        return new MessageReference(offset, size, timeMillis, isShared, failures, millis);
    }

    /** The expiry time may be absent, as in format 1. */
    static MessageReference read(long offset, RecordReader value) {
        return new MessageReference(
                offset,
                value.intNumber(),
                value.number(),
                value.flag(),
                value.intNumber(),
                value.hasMore() ? value.number() : 0);
    }

    RecordWriter writeTo(RecordWriter out) {
        return out.number(size)
                .number(timeMillis)
                .flag(isShared)
                .number(failures)
                .number(expiresAtMillis);
    }
}

package io.sluice.broker.internal.store;

import io.sluice.broker.internal.event.MatchList;
import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import org.jspecify.annotations.Nullable;

/**
 * A stored event's place in one queue.
 *
 * @param size what the event counts for in the queue's backlog, with its match list
 * @param isShared whether the event went into other queues too, so that it has a reference count
 * @param failures how often consumers have failed to acknowledge it
 * @param expiresAtMillis the event's own expiry time, or 0
 * @param retryAtMillis the end of its back-off, or 0
 * @param matchBytes the size of its match list, or 0 if it did not come through a filter set
 * @param shortMatchList that list, unless it is long and so stored apart
 */
public record MessageReference(
        long offset,
        int size,
        long timeMillis,
        boolean isShared,
        int failures,
        long expiresAtMillis,
        long retryAtMillis,
        int matchBytes,
        @Nullable MatchList shortMatchList) {
    /** Most lists are this short, and keeping them in the reference saves a write, a read and a delete. */
    private static final int SHORT_LIST_BYTES = 96;

    public MessageReference(
            long offset, int size, long timeMillis, boolean isShared, int failures, long expiresAtMillis) {
        this(offset, size, timeMillis, isShared, failures, expiresAtMillis, 0, 0, null);
    }

    /** Whether a reference would hold the list itself. */
    public static boolean isShort(MatchList matches) {
        return matches.bytes() <= SHORT_LIST_BYTES;
    }

    public MessageReference failedOnceMore(long nextTryMillis) {
        return new MessageReference(
                offset,
                size,
                timeMillis,
                isShared,
                failures + 1,
                expiresAtMillis,
                nextTryMillis,
                matchBytes,
                shortMatchList);
    }

    MessageReference expiringAt(long millis) {
        return new MessageReference(
                offset, size, timeMillis, isShared, failures, millis, retryAtMillis, matchBytes, shortMatchList);
    }

    MessageReference shared() {
        return new MessageReference(
                offset, size, timeMillis, true, failures, expiresAtMillis, retryAtMillis, matchBytes, shortMatchList);
    }

    /** The same event with that match list in place of its own, or with none. */
    MessageReference with(@Nullable MatchList matches) {
        int bytes = matches == null ? 0 : matches.bytes();
        return bytes == 0 && matchBytes == 0
                ? this
                : new MessageReference(
                        offset,
                        size - matchBytes + bytes,
                        timeMillis,
                        isShared,
                        failures,
                        expiresAtMillis,
                        retryAtMillis,
                        bytes,
                        bytes <= SHORT_LIST_BYTES ? matches : null);
    }

    boolean hasLongMatchList() {
        return matchBytes > 0 && shortMatchList == null;
    }

    /** Reads the fields that every reference has. The expiry time may be absent, as in format 1. */
    static MessageReference read(long offset, RecordReader value) {
        return new MessageReference(
                offset,
                value.intNumber(),
                value.number(),
                value.flag(),
                value.intNumber(),
                value.hasMore() ? value.number() : 0);
    }

    /** As {@link #read}, for a reference that ends its record and so may have more fields. */
    static MessageReference readWhole(long offset, RecordReader value) {
        MessageReference head = read(offset, value);
        return !value.hasMore()
                ? head
                : new MessageReference(
                        offset,
                        head.size,
                        head.timeMillis,
                        head.isShared,
                        head.failures,
                        head.expiresAtMillis,
                        value.number(),
                        value.intNumber(),
                        value.hasMore() ? MatchList.read(value) : null);
    }

    RecordWriter writeTo(RecordWriter out) {
        return out.number(size)
                .number(timeMillis)
                .flag(isShared)
                .number(failures)
                .number(expiresAtMillis);
    }

    RecordWriter writeWholeTo(RecordWriter out) {
        writeTo(out);
        if (retryAtMillis != 0 || matchBytes != 0) {
            out.number(retryAtMillis).number(matchBytes);
        }
        return shortMatchList == null ? out : shortMatchList.writeTo(out);
    }
}

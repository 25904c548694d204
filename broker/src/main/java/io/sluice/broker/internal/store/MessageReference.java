package io.sluice.broker.internal.store;

import io.sluice.broker.internal.event.AmqpParts;
import io.sluice.broker.internal.event.MatchList;
import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import org.jspecify.annotations.Nullable;

/**
 * A stored event's place in one queue.
 *
 * @param size what the event counts for in the queue's backlog, with its match list
 * @param flags see {@link #isShared}, {@link #isUnselected} and {@link #priority}
 * @param failures how often consumers have failed to acknowledge it
 * @param expiresAtMillis the event's own expiry time, or 0
 * @param retryAtMillis the end of its back-off or, before any failure, of its delivery delay; or 0
 * @param matchBytes the size of its match list, or 0 if it did not come through a filter set
 * @param shortMatchList that list, unless it is long and so stored apart
 */
public record MessageReference(
        long offset,
        int size,
        long timeMillis,
        int flags,
        int failures,
        long expiresAtMillis,
        long retryAtMillis,
        int matchBytes,
        @Nullable MatchList shortMatchList) {
    /** Most lists are this short, and keeping them in the reference saves a write, a read and a delete. */
    private static final int SHORT_LIST_BYTES = 96;

    private static final int SHARED = 1;
    private static final int UNSELECTED = 2;

    /** Above the other flags is one more than the priority of a message that came over AMQP. */
    private static final int PRIORITY_SHIFT = 2;

    public MessageReference(
            long offset, int size, long timeMillis, boolean isShared, int failures, long expiresAtMillis) {
        this(offset, size, timeMillis, isShared ? SHARED : 0, failures, expiresAtMillis, 0, 0, null);
    }

    /** Whether the event went into other queues too, so that it has a reference count. */
    public boolean isShared() {
        return (flags & SHARED) != 0;
    }

    /** Whether no selector of its queue's consumers has taken it, so that it is dropped to make room. */
    public boolean isUnselected() {
        return (flags & UNSELECTED) != 0;
    }

    public boolean isFromAmqp() {
        return flags >>> PRIORITY_SHIFT != 0;
    }

    public int priority() {
        return isFromAmqp() ? (flags >>> PRIORITY_SHIFT) - 1 : AmqpParts.DEFAULT_PRIORITY;
    }

    /** The end of its delivery delay, or 0. */
    public long deliverAtMillis() {
        return failures == 0 ? retryAtMillis : 0;
    }

    /** Whether a queue that keeps schedules would deliver it out of its turn. */
    public boolean isScheduled() {
        return priority() != AmqpParts.DEFAULT_PRIORITY || deliverAtMillis() != 0;
    }

    public MessageReference asUnselected(boolean isUnselected) {
        return changed(isUnselected ? flags | UNSELECTED : flags & ~UNSELECTED, retryAtMillis);
    }

    MessageReference scheduledAs(AmqpParts message) {
        return changed(
                flags | (message.priority() + 1) << PRIORITY_SHIFT,
                message.deliverAtMillis() > timeMillis ? message.deliverAtMillis() : 0);
    }

    MessageReference undelayed() {
        return retryAtMillis == 0 ? this : changed(flags, 0);
    }

    private MessageReference changed(int newFlags, long newRetryAtMillis) {
        return new MessageReference(
                offset,
                size,
                timeMillis,
                newFlags,
                failures,
                expiresAtMillis,
                newRetryAtMillis,
                matchBytes,
                shortMatchList);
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
                flags,
                failures + 1,
                expiresAtMillis,
                nextTryMillis,
                matchBytes,
                shortMatchList);
    }

    MessageReference expiringAt(long millis) {
        return new MessageReference(
                offset, size, timeMillis, flags, failures, millis, retryAtMillis, matchBytes, shortMatchList);
    }

    MessageReference shared() {
        return changed(flags | SHARED, retryAtMillis);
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
                        flags,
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
                value.intNumber(),
                value.intNumber(),
                value.hasMore() ? value.number() : 0,
                0,
                0,
                null);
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
                        head.flags,
                        head.failures,
                        head.expiresAtMillis,
                        value.number(),
                        value.intNumber(),
                        value.hasMore() ? MatchList.read(value) : null);
    }

    RecordWriter writeTo(RecordWriter out) {
        return out.number(size)
                .number(timeMillis)
                .number(flags)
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

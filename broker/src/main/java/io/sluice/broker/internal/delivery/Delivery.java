package io.sluice.broker.internal.delivery;

import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.event.MessageProperties;
import io.sluice.broker.internal.event.OffsetAndFlags;
import io.sluice.core.internal.read.EventBatch;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** One event for some of a connection's subscriptions: a view of one entry of a {@link DeliveryBatch}. */
public final class Delivery {
    private final DeliveryBatch batch;
    private final int entry;
    private final int firstId;
    private final int idCount;
    private boolean hidesMatches;

    Delivery(DeliveryBatch batch, int entry, int firstId, int idCount) {
        this.batch = batch;
        this.entry = entry;
        this.firstId = firstId;
        this.idCount = idCount;
    }

    /** The batch that holds the event's bytes. */
    public EventBatch events() {
        return batch.events();
    }

    /** The event's number in {@link #events}. */
    public int event() {
        return batch.event(entry);
    }

    public int idCount() {
        return idCount;
    }

    public int id(int index) {
        return batch.id(entry, firstId + index);
    }

    /** The filters that the event matched, if it comes through a filter set, or the bindings of its queue. It then has only one id. */
    public @Nullable MatchList matches() {
        return hidesMatches ? null : batch.matches(entry);
    }

    /** For a match list that was only for the protocol, and not for its client. */
    public Delivery withoutMatches() {
        Delivery plain = new Delivery(batch, entry, firstId, idCount);
        plain.hidesMatches = true;
        return plain;
    }

    /** Is 0 for an event that is not stored. */
    public long offset() {
        return OffsetAndFlags.offset(batch.offsetAndFlags(entry));
    }

    /** When the event was stored. Only replays and a webhook's consumer are told; for others it is -1. */
    public long storedAtMillis() {
        return batch.storedTime(offset());
    }

    /** How often consumers of its queue have failed with it. */
    public int failures() {
        return batch.failures(offset());
    }

    public int flags() {
        return OffsetAndFlags.flags(batch.offsetAndFlags(entry));
    }

    public boolean has(int flag) {
        return (flags() & flag) != 0;
    }

    /** Whether it comes from a queue or a replay, and not straight from its publisher. */
    public boolean isFromStore() {
        return batch.isFromStore();
    }

    /** About the size of one message that carries the event. */
    public long bytes() {
        return batch.bytesOf(entry) - (long) Integer.BYTES * (batch.idCount(entry) - idCount);
    }

    public boolean isRow() {
        return events().isRow(event());
    }

    /** Like the body and the headers, this is a view of the shared bytes. Do not keep it, since they may move. */
    public ByteBuffer topic() {
        return view(events().topicAt(event()), events().topicLength(event()));
    }

    public ByteBuffer body() {
        return view(events().bodyAt(event()), events().bodyLength(event()));
    }

    /** Without the one that holds the {@link #properties}. */
    public int headerCount() {
        return MessageProperties.endOfOwnHeaders(events(), event()) - events().firstHeader(event());
    }

    public ByteBuffer headerName(int index) {
        int header = events().firstHeader(event()) + index;
        return view(events().nameAt(header), events().nameLength(header));
    }

    public ByteBuffer headerValue(int index) {
        int header = events().firstHeader(event()) + index;
        return view(events().valueAt(header), events().valueLength(header));
    }

    public MessageProperties properties() {
        return MessageProperties.of(events(), event());
    }

    private ByteBuffer view(int at, int length) {
        return ByteBuffer.wrap(events().data(), at, length);
    }
}

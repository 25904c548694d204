package io.sluice.broker.internal.routing;

import io.sluice.broker.internal.store.ProducerStore;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.UUID;

/**
 * How far one publisher's sequence has got, over all its connections, so that duplicates are recognized. The store's
 * thread owns it while one of its batches is on the commit path, and the pipeline's collector at other times.
 */
public final class Producer {
    private static final int MAX_REFUSED_RANGES = 64;

    /** The ticket of its last batch on the commit path. */
    long lastTicket;

    private final UUID id;

    /** From the first to the last sequence number of each run of refusals. A duplicate of these must not be acknowledged. */
    private final NavigableMap<Long, Long> refused;

    /** Every event up to this has been taken or refused. */
    private long lastSequence;

    private volatile boolean isStored;

    public Producer(UUID id) {
        this.id = id;
        this.refused = new TreeMap<>();
    }

    public Producer(ProducerStore.State stored) {
        this.id = stored.id();
        this.refused = stored.refused();
        this.lastSequence = stored.lastSequence();
        this.isStored = true;
    }

    public UUID id() {
        return id;
    }

    public boolean hasSeen(long sequence) {
        return sequence <= lastSequence;
    }

    public void advanceTo(long sequence) {
        lastSequence = sequence;
    }

    /** Too many runs are joined, oldest first. That can refuse a duplicate of an event that was taken, which loses nothing. */
    public void noteRefusal(long sequence) {
        Map.Entry<Long, Long> before = refused.floorEntry(sequence);
        if (before != null && before.getValue() >= sequence - 1) {
            refused.put(before.getKey(), Math.max(before.getValue(), sequence));
        } else {
            refused.put(sequence, sequence);
        }
        if (refused.size() > MAX_REFUSED_RANGES) {
            long first = refused.pollFirstEntry().getKey();
            refused.put(first, refused.pollFirstEntry().getValue());
        }
    }

    public boolean wasRefused(long sequence) {
        Map.Entry<Long, Long> before = refused.floorEntry(sequence);
        return before != null && before.getValue() >= sequence;
    }

    /** For any thread. */
    public boolean isStored() {
        return isStored;
    }

    public void writeTo(ProducerStore store) {
        store.write(new ProducerStore.State(id, lastSequence, refused));
        isStored = true;
    }
}

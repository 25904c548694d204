package io.sluice.broker.internal.store;

import io.sluice.broker.internal.runtime.Clock;
import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import java.util.Map;
import java.util.TreeMap;

/**
 * Gives each stored event its offset and its time, neither of which ever goes backwards, and remembers the epochs.
 *
 * <p>An epoch is one run of the broker, and a later one has a higher number. An offset means the same event for as long
 * as the store only moves forward. After an older copy is restored, offsets are given out again, but in a new epoch. So
 * an offset together with the epoch in which it was seen shows whether a reader is ahead of the store.
 */
public final class Offsets {
    private static final int KEPT_EPOCHS = 1024;

    private final Clock clock;

    /** The first offset of each epoch in which something was stored. */
    private final TreeMap<Long, Long> epochStarts = new TreeMap<>();

    private volatile long epoch;
    private long firstOfEpoch = 1;
    private long next = 1;
    private long lastTimeMillis;

    public Offsets(Clock clock) {
        this.clock = clock;
        this.epoch = Math.max(1, clock.currentTimeMillis());
    }

    /** For any thread. */
    public long epoch() {
        return epoch;
    }

    /** The offset that the next stored event will get. */
    public long next() {
        return next;
    }

    /** The first offset that was, or will be, given out in the present epoch. */
    public long firstOfEpoch() {
        return firstOfEpoch;
    }

    /** The offset after the last that this store has from that epoch and earlier ones. */
    public long endOf(long seenEpoch) {
        Map.Entry<Long, Long> later = epochStarts.higherEntry(seenEpoch);
        boolean isForgotten = epochStarts.size() >= KEPT_EPOCHS && seenEpoch < epochStarts.firstKey();
        return later == null || isForgotten ? next : later.getValue();
    }

    long take(Transaction transaction) {
        if (epochStarts.isEmpty() || epochStarts.lastKey() != epoch) {
            epochStarts.put(epoch, firstOfEpoch);
            transaction.put(
                    Keys.of(Keys.EPOCH, epoch), Keys.newValue(Keys.EPOCH).number(firstOfEpoch));
            transaction.onFailure(() -> epochStarts.remove(epoch));
            while (epochStarts.size() > KEPT_EPOCHS) {
                transaction.delete(
                        Keys.of(Keys.EPOCH, epochStarts.pollFirstEntry().getKey()));
            }
        }
        return next++;
    }

    /** The wall clock, held back from ever going backwards, so that history can be searched by time. */
    public long timeMillis() {
        lastTimeMillis = Math.max(lastTimeMillis, clock.currentTimeMillis());
        return lastTimeMillis;
    }

    void load(RecordReader progress, KeyValueStore store) {
        next = progress.number();
        lastTimeMillis = progress.number();
        firstOfEpoch = next;
        // A follower may have been made long before it leads.
        epoch = Math.max(epoch, clock.currentTimeMillis());
        store.scan(Keys.of(Keys.EPOCH), Keys.endOf(Keys.EPOCH), (key, value) -> {
            epochStarts.put(Keys.number(key, 0), Keys.fields(value).number());
            epoch = Math.max(epoch, Keys.number(key, 0) + 1);
            return true;
        });
    }

    RecordWriter writeTo(RecordWriter progress) {
        return progress.number(next).number(lastTimeMillis);
    }
}

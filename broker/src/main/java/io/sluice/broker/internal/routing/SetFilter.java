package io.sluice.broker.internal.routing;

import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.limits.Footprint;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.store.StoredFilter;
import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * One filter of a set, in the pipeline. It is added before its change is committed, and matches nothing until {@link
 * Router#switchFilters} gives it its set. Its text stays on disk, since there may be millions.
 */
public class SetFilter extends Binding {
    /** The object, its places in the set's and the pipeline's tables, and its share of an array that others may have left. */
    private static final int OVERHEAD_BYTES = 96;

    /** Null while it is not in effect. Only the pipeline's collector changes it. */
    @Nullable
    IndexedSet set;

    /** Holds its {@link MatchList#entry}, perhaps among those of other filters. */
    private final byte[] entries;

    private final char entryAt;
    private final char entryLength;
    private long matches;

    /**
     * Makes filters that arrive together. Their short ids share arrays, which halves what an id takes. The arrays are small,
     * since one filter that stays keeps all of its array.
     */
    public static final class Packer {
        private static final int SHARED_BYTES = 128;

        private int filtersLeft;
        private byte[] entries = {};
        private int used;

        public Packer(int filters) {
            this.filtersLeft = filters;
        }

        /** The filter's id and payload must be within their limits. */
        public SetFilter pack(StoredFilter filter, PreparedFilter prepared) {
            byte[] entry = MatchList.entry(filter.id(), filter.payload());
            if (used + entry.length > entries.length) {
                entries = new byte[entry.length * Math.max(1, Math.min(filtersLeft, SHARED_BYTES / entry.length))];
                used = 0;
            }
            int at = used;
            System.arraycopy(entry, 0, entries, at, entry.length);
            used += entry.length;
            filtersLeft--;
            return filter.expiresAtMillis() == 0
                    ? new SetFilter(entries, at, entry.length, prepared)
                    : new Expiring(entries, at, entry.length, prepared, filter.expiresAtMillis());
        }
    }

    private SetFilter(byte[] entries, int entryAt, int entryLength, PreparedFilter prepared) {
        super(prepared, OVERHEAD_BYTES + entryLength);
        this.entries = entries;
        this.entryAt = (char) entryAt;
        this.entryLength = (char) entryLength;
    }

    /** The id, in UTF-8. */
    public final byte[] id() {
        return new RecordReader(entries, entryAt, entryLength).bytes();
    }

    public final boolean hasId(byte[] id) {
        int at = entryAt + RecordWriter.sizeOf(id.length);
        return new RecordReader(entries, entryAt, entryLength).number() == id.length
                && Arrays.equals(entries, at, at + id.length, id, 0, id.length);
    }

    /** Asks the clock only if the filter can expire. */
    public final boolean hasExpired(Clock clock) {
        return expiresAtMillis() != 0 && expiresAtMillis() <= clock.currentTimeMillis();
    }

    /** Is 0 for never. */
    public long expiresAtMillis() {
        return 0;
    }

    /** Since it was put, or since the broker started. */
    public final long matches() {
        return matches;
    }

    public final Footprint footprint() {
        return footprint(0);
    }

    /** Only for a filter that has not been added to the pipeline yet: it is in effect as soon as it is. */
    public final void startIn(IndexedSet stored) {
        set = stored;
    }

    int entryLength() {
        return entryLength;
    }

    /** Returns where the entry ends in {@code list}. */
    int copyEntryTo(byte[] list, int at) {
        System.arraycopy(entries, entryAt, list, at, entryLength);
        return at + entryLength;
    }

    /** Brings the entry into the processor's cache. The result means nothing. */
    int touch() {
        return entries[entryAt];
    }

    void countMatch() {
        IndexedSet own = set;
        matches++;
        if (own != null) {
            own.matches++;
        }
    }

    /** A set's filters are listed with their set. */
    @Override
    public final @Nullable SubscriptionInfo info() {
        return null;
    }

    /** A class of its own, so that filters which never expire do not pay for the field. */
    private static final class Expiring extends SetFilter {
        private final long expiresAtMillis;

        Expiring(byte[] entries, int entryAt, int entryLength, PreparedFilter prepared, long expiresAtMillis) {
            super(entries, entryAt, entryLength, prepared);
            this.expiresAtMillis = expiresAtMillis;
        }

        @Override
        public long expiresAtMillis() {
            return expiresAtMillis;
        }
    }
}

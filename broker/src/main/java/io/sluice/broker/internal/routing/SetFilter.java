package io.sluice.broker.internal.routing;

import io.sluice.broker.internal.codec.RecordReader;
import io.sluice.broker.internal.codec.RecordWriter;
import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.limits.Footprint;
import io.sluice.broker.internal.store.StoredFilter;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * One filter of a set, in the pipeline. It is added before its change is committed, and matches nothing until {@link
 * Router#switchFilters} gives it its set. Its text stays on disk, since there may be millions.
 */
public class SetFilter extends Binding {
    /** The object, its entry's array, and its places in the set's and the pipeline's tables. */
    private static final int OVERHEAD_BYTES = 96;

    /** As {@link MatchList#entry}. */
    final byte[] entry;

    /** Null while it is not in effect. Only the pipeline's collector changes it. */
    @Nullable
    IndexedSet set;

    private long matches;

    private SetFilter(byte[] entry, PreparedFilter prepared) {
        super(prepared, OVERHEAD_BYTES + entry.length);
        this.entry = entry;
    }

    public static SetFilter of(StoredFilter filter, PreparedFilter prepared) {
        byte[] entry = MatchList.entry(filter.id(), filter.payload());
        return filter.expiresAtMillis() == 0
                ? new SetFilter(entry, prepared)
                : new Expiring(entry, prepared, filter.expiresAtMillis());
    }

    /** The id, in UTF-8. */
    public final byte[] id() {
        return new RecordReader(entry).bytes();
    }

    public final boolean hasId(byte[] id) {
        int at = RecordWriter.sizeOf(id.length);
        return new RecordReader(entry).number() == id.length
                && Arrays.equals(entry, at, at + id.length, id, 0, id.length);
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

        Expiring(byte[] entry, PreparedFilter prepared, long expiresAtMillis) {
            super(entry, prepared);
            this.expiresAtMillis = expiresAtMillis;
        }

        @Override
        public long expiresAtMillis() {
            return expiresAtMillis;
        }
    }
}

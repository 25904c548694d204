package io.sluice.rules.internal.state;

import static java.util.Objects.requireNonNull;

import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import io.sluice.rules.StateStore;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A rule's cells, its agenda and its totals. With a store, the cells in memory are a write-back cache. Without one they are
 * all that there is. One thread at a time may use it.
 */
public final class State {
    /** A cell's object, its address and its entry in the cache. */
    private static final int CELL_BYTES = 144;

    public final Totals totals;
    public final Agenda agenda;

    private final @Nullable StateStore store;

    /** The one that came in first is first, and is the first to go. */
    private final Map<Address, Cell> cache = new LinkedHashMap<>();

    /** Since the last flush. Null stands for a deletion. */
    private Map<Address, @Nullable Cell> changes = new LinkedHashMap<>();

    private long cachedBytes;
    private long changedBytes;

    public State(@Nullable StateStore store) {
        this.store = store;
        this.totals = Totals.read(store);
        this.agenda = new Agenda(store, totals);
    }

    /** The cells of one kind of address all have one class, which {@code decoder} reads. */
    @SuppressWarnings("unchecked")
    public <C extends Cell> @Nullable C find(Address address, Function<RecordReader, C> decoder) {
        C cell = (C) cache.get(address);
        if (cell != null || store == null || changes.containsKey(address)) {
            return cell;
        }
        byte[] stored = store.get(address.toBytes());
        if (stored == null) {
            return null;
        }
        cell = decoder.apply(new RecordReader(stored));
        cell.isStored = true;
        cell.countedBytes = sizeOf(address, cell);
        cachedBytes += cell.countedBytes;
        cache.put(address, cell);
        return cell;
    }

    /** As {@link #find}, for a cell that must be there. */
    public <C extends Cell> C get(Address address, Function<RecordReader, C> decoder) {
        return requireNonNull(find(address, decoder), "a part of the rule's state is missing");
    }

    /** Takes a cell that has been changed, or a new one for an address that has none. */
    public void save(Address address, Cell cell) {
        if (cell.countedBytes == 0) {
            cache.put(address, cell);
            cell.isStored = changes.containsKey(address);
            totals.keys += address.kind() == Address.Kind.KEY ? 1 : 0;
        }
        long size = sizeOf(address, cell);
        if (store != null) {
            changedBytes += cell.isChanged ? Math.max(0, size - cell.countedBytes) : size;
            if (!cell.isChanged) {
                cell.isChanged = true;
                changes.put(address, cell);
            }
        }
        count(size - cell.countedBytes);
        cell.countedBytes = size;
    }

    /** The cell must not be used again. */
    public void remove(Address address, Cell cell) {
        cache.remove(address);
        count(-cell.countedBytes);
        totals.keys -= address.kind() == Address.Kind.KEY ? 1 : 0;
        if (cell.isStored) {
            changes.put(address, null);
            changedBytes += CELL_BYTES;
        } else if (store != null) {
            changes.remove(address);
        }
    }

    /** About the memory of what the next flush will write. */
    public long changedBytes() {
        return changedBytes + agenda.changedBytes();
    }

    public long cachedBytes() {
        return cachedBytes;
    }

    /** Writes all changes. The store must show them before this state is used again. */
    public void flush() {
        StateStore to = requireNonNull(store);
        changes.forEach((address, cell) -> {
            if (cell == null) {
                to.delete(address.toBytes());
            } else {
                RecordWriter out = new RecordWriter();
                cell.write(out);
                to.put(address.toBytes(), out.toArray());
                cell.isStored = true;
                cell.isChanged = false;
            }
        });
        changes = new LinkedHashMap<>();
        changedBytes = 0;
        agenda.flush();
        totals.write(to);
    }

    /** Forgets cells until the rest take no more than that. Only straight after a flush. */
    public void shrinkTo(long bytes) {
        for (Iterator<Cell> oldest = cache.values().iterator(); cachedBytes > bytes && oldest.hasNext(); ) {
            cachedBytes -= oldest.next().countedBytes;
            oldest.remove();
        }
    }

    private void count(long bytes) {
        totals.stateBytes += bytes;
        cachedBytes += bytes;
    }

    private static long sizeOf(Address address, Cell cell) {
        return CELL_BYTES + address.key().length() + cell.size();
    }
}

package io.sluice.broker.internal.sets;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.routing.SetFilter;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A set's filters by id. It is an open-addressing table of the filters alone: a map's keys and entries would add a third
 * to the memory of a filter.
 */
final class FilterTable {
    /** Users choose the ids, and must not be able to choose ones that collide. */
    private final long seed;

    private @Nullable SetFilter[] slots = new SetFilter[4];
    private int size;

    /** No filter expires before this. It may be too early, until {@link SetExpiry} has looked. */
    long earliestExpiryMillis = Long.MAX_VALUE;

    FilterTable(long seed) {
        this.seed = seed;
    }

    int size() {
        return size;
    }

    int capacity() {
        return slots.length;
    }

    @Nullable
    SetFilter inSlot(int slot) {
        return slots[slot];
    }

    @Nullable
    SetFilter get(String id) {
        return slots[find(id.getBytes(UTF_8))];
    }

    /** Returns the filter that had the id, or null. */
    @Nullable
    SetFilter put(SetFilter filter) {
        int slot = find(filter.id());
        SetFilter before = slots[slot];
        slots[slot] = filter;
        noteExpiry(filter);
        if (before == null && ++size > slots.length / 3 * 2) {
            resize(2 * slots.length);
        }
        return before;
    }

    @Nullable
    SetFilter remove(String id) {
        int gap = find(id.getBytes(UTF_8));
        SetFilter removed = slots[gap];
        if (removed == null) {
            return null;
        }
        // Later filters of the run move up, so that no search stops early at the gap.
        int mask = slots.length - 1;
        for (int next = (gap + 1) & mask; slots[next] != null; next = (next + 1) & mask) {
            if (((next - home(requireNonNull(slots[next]).id())) & mask) >= ((next - gap) & mask)) {
                slots[gap] = slots[next];
                noteExpiry(requireNonNull(slots[gap]));
                gap = next;
            }
        }
        slots[gap] = null;
        if (--size < slots.length / 16) {
            resize(slots.length / 4);
        }
        return removed;
    }

    /** Forgets the earliest expiry, which the caller then finds again with {@link #noteExpiry}. */
    void beginSweep() {
        earliestExpiryMillis = Long.MAX_VALUE;
    }

    /** Whoever moves a filter calls this too, since the filter may move behind a sweep. */
    void noteExpiry(SetFilter filter) {
        if (filter.expiresAtMillis() != 0) {
            earliestExpiryMillis = Math.min(earliestExpiryMillis, filter.expiresAtMillis());
        }
    }

    List<SetFilter> toList() {
        return Arrays.stream(slots).filter(Objects::nonNull).toList();
    }

    /** The slot that has the id, or else the empty one where it belongs. */
    private int find(byte[] id) {
        int slot = home(id);
        while (slots[slot] != null && !requireNonNull(slots[slot]).hasId(id)) {
            slot = (slot + 1) & (slots.length - 1);
        }
        return slot;
    }

    private int home(byte[] id) {
        // With the capacity in the hash, one table's order is no pattern to a table of another size.
        long hash = seed + slots.length;
        for (byte next : id) {
            hash = (hash ^ next) * 0x9E3779B97F4A7C15L;
            hash ^= hash >>> 29;
        }
        return (int) ((hash * 0x9E3779B97F4A7C15L) >>> 32) & (slots.length - 1);
    }

    private void resize(int capacity) {
        List<SetFilter> all = toList();
        slots = new SetFilter[capacity];
        for (SetFilter filter : all) {
            int slot = home(filter.id());
            while (slots[slot] != null) {
                slot = (slot + 1) & (capacity - 1);
            }
            slots[slot] = filter;
            noteExpiry(filter);
        }
    }
}

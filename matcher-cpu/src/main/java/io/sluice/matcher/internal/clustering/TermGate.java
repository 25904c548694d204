package io.sluice.matcher.internal.clustering;

import io.sluice.core.internal.util.Ints;
import org.jspecify.annotations.Nullable;

/**
 * A Bloom filter over the terms of a small tree's root table. While filters change, most events have no business in
 * most trees, and finding that out from the table costs a mispredicted branch in each.
 */
final class TermGate {
    private static final int BITS_PER_SLOT = 16;
    private static final int MAX_SLOTS = 1 << 12;

    private final long[] bits;

    private TermGate(int[] arena, int table) {
        int slots = arena[table + Node.COUNT];
        bits = new long[Math.max(1, slots * BITS_PER_SLOT / Long.SIZE)];
        for (int slot = 0; slot < slots; slot++) {
            int key = arena[table + Node.ENTRIES + 2 * slot];
            if (key != 0) {
                int bit = bitOf(key - 1);
                bits[bit / Long.SIZE] |= 1L << bit;
            }
        }
    }

    /** Null unless the root is a small table of terms. */
    static @Nullable TermGate of(int[] arena, int root) {
        return Node.type(arena[root]) == Node.BY_TERM && arena[root + Node.COUNT] <= MAX_SLOTS
                ? new TermGate(arena, root)
                : null;
    }

    /** 1 if one of the terms may be in the table, else 0: a number, so that the caller need not branch on it. */
    int admits(Ints terms) {
        long any = 0;
        for (int i = 0; i < terms.size; i++) {
            int bit = bitOf(terms.items[i]);
            any |= bits[bit >>> 6] >>> bit;
        }
        return (int) any & 1;
    }

    private int bitOf(int term) {
        return Node.home(term, bits.length * Long.SIZE);
    }
}

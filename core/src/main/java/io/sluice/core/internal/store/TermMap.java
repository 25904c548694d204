package io.sluice.core.internal.store;

import io.sluice.core.internal.util.Bytes;
import java.util.function.IntConsumer;

/**
 * A hash table from constants to the ids of their terms. A slot holds a number, or a text of up to 24 bytes, whole, so that
 * a lookup waits for memory once. Of a longer text it holds the start and a hash, and several terms may share those.
 */
final class TermMap {
    static final int NONE = -1;

    /** A table of fewer terms than this mostly stays in the processor's cache. */
    static final int TERMS_IN_CACHE = 2048;

    static final int MAX_WHOLE_LENGTH = 3 * Long.BYTES;

    /** A key's length, for a number. Its words are its nearest double and its excess. */
    static final int NUMBER = -1;

    /** A slot is the key's three words, and then its length above its id plus one. */
    private static final int SLOT_LONGS = 4;

    private static final int LAST = 3;

    private static final int MIN_SLOTS = 2;

    private long[] slots = new long[MIN_SLOTS * SLOT_LONGS];
    private int mask = MIN_SLOTS - 1;
    private int size;

    static long hash(long first, long second, long third, int length) {
        return Bytes.hashPair(first + length, second + third * Bytes.startHash());
    }

    /** Where the search for a key starts. */
    static int home(long hash) {
        return (int) (hash >>> Integer.SIZE);
    }

    int size() {
        return size;
    }

    /** The slot of the first term with that key, from a slot on, or {@link #NONE}.  */
    int find(long first, long second, long third, int length, int from) {
        long[] table = slots;
        for (int slot = from & mask; ; slot = (slot + 1) & mask) {
            long last = table[slot * SLOT_LONGS + LAST];
            if (((table[slot * SLOT_LONGS] ^ first)
                                    | (table[slot * SLOT_LONGS + 1] ^ second)
                                    | (table[slot * SLOT_LONGS + 2] ^ third)
                                    | (last >> 32 ^ length))
                            == 0
                    && last != 0) {
                return slot;
            } else if (last == 0) {
                return NONE;
            }
        }
    }

    long touch(long hash) {
        int at = (home(hash) & mask) * SLOT_LONGS;
        return slots[at] + slots[at + LAST];
    }

    int idAt(int slot) {
        return (int) slots[slot * SLOT_LONGS + LAST] - 1;
    }

    void add(long first, long second, long third, int length, int id) {
        if (2 * ++size > mask + 1) {
            resize(2 * (mask + 1));
        }
        put(first, second, third, (long) length << 32 | (id + 1));
    }

    /** The later slots of its run are put in again, so that no search ends too soon. */
    void removeAt(int slot) {
        slots[slot * SLOT_LONGS + LAST] = 0;
        for (int next = (slot + 1) & mask; slots[next * SLOT_LONGS + LAST] != 0; next = (next + 1) & mask) {
            long last = slots[next * SLOT_LONGS + LAST];
            slots[next * SLOT_LONGS + LAST] = 0;
            put(slots[next * SLOT_LONGS], slots[next * SLOT_LONGS + 1], slots[next * SLOT_LONGS + 2], last);
        }
        if (--size < mask / 16) {
            resize((mask + 1) / 4);
        }
    }

    void forEachId(IntConsumer action) {
        for (int slot = 0; slot <= mask; slot++) {
            if (slots[slot * SLOT_LONGS + LAST] != 0) {
                action.accept(idAt(slot));
            }
        }
    }

    private void put(long first, long second, long third, long last) {
        int slot = home(hash(first, second, third, (int) (last >> 32))) & mask;
        while (slots[slot * SLOT_LONGS + LAST] != 0) {
            slot = (slot + 1) & mask;
        }
        slots[slot * SLOT_LONGS] = first;
        slots[slot * SLOT_LONGS + 1] = second;
        slots[slot * SLOT_LONGS + 2] = third;
        slots[slot * SLOT_LONGS + LAST] = last;
    }

    private void resize(int capacity) {
        long[] old = slots;
        slots = new long[capacity * SLOT_LONGS];
        mask = capacity - 1;
        for (int at = 0; at < old.length; at += SLOT_LONGS) {
            if (old[at + LAST] != 0) {
                put(old[at], old[at + 1], old[at + 2], old[at + LAST]);
            }
        }
    }
}

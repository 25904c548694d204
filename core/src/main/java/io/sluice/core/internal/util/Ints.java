package io.sluice.core.internal.util;

import java.util.Arrays;

/** A growable list of ints with its array in the open, for inner loops. */
public final class Ints {
    private static final int INSERTION_SORT_LIMIT = 16;

    private static final int KEPT_CAPACITY = 1 << 14;

    public int[] items;
    public int size;

    public Ints() {
        this(8);
    }

    public Ints(int capacity) {
        items = new int[capacity];
    }

    public void add(int item) {
        if (size == items.length) {
            reserve(1);
        }
        items[size++] = item;
    }

    public void add(int first, int second) {
        reserve(2);
        items[size] = first;
        items[size + 1] = second;
        size += 2;
    }

    /** Empties the list, and lets go of an array that one large use has grown. */
    public void clear() {
        size = 0;
        if (items.length > KEPT_CAPACITY) {
            items = new int[KEPT_CAPACITY];
        }
    }

    public void add(int[] source, int from, int count) {
        reserve(count);
        System.arraycopy(source, from, items, size, count);
        size += count;
    }

    /** Adds the low half, then the high half. */
    public void addLong(long value) {
        add((int) value);
        add((int) (value >>> 32));
    }

    /** Reads what {@link #addLong} wrote. */
    public static long longAt(int[] items, int at) {
        return (items[at] & 0xFFFFFFFFL) | (long) items[at + 1] << 32;
    }

    /** Makes room for {@code count} more items. */
    public void reserve(int count) {
        if (size + count > items.length) {
            items = Arrays.copyOf(items, Math.max(size + count, size + size / 2 + 4));
        }
    }

    /** Sorts the items from {@code from} on, and drops the repeats among them. */
    public void sortDistinct(int from) {
        if (size - from < 2) {
            return;
        }
        if (size - from > INSERTION_SORT_LIMIT) {
            Arrays.sort(items, from, size);
        } else {
            for (int i = from + 1; i < size; i++) {
                int item = items[i];
                int j = i;
                for (; j > from && items[j - 1] > item; j--) {
                    items[j] = items[j - 1];
                }
                items[j] = item;
            }
        }
        int kept = from + 1;
        for (int i = kept; i < size; i++) {
            if (items[i] != items[kept - 1]) {
                items[kept++] = items[i];
            }
        }
        size = kept;
    }

    public int[] toArray() {
        return Arrays.copyOf(items, size);
    }
}

package io.sluice.broker.internal.queue;

import java.util.Arrays;

/** A priority queue of longs, least first. It takes a third of the memory of boxed ones. */
final class LongHeap {
    private static final int MIN_CAPACITY = 8;

    private long[] items = new long[MIN_CAPACITY];
    private int size;

    int size() {
        return size;
    }

    void add(long item) {
        items = size < items.length ? items : Arrays.copyOf(items, size + size / 2);
        int at = size++;
        for (; at > 0 && items[(at - 1) / 2] > item; at = (at - 1) / 2) {
            items[at] = items[(at - 1) / 2];
        }
        items[at] = item;
    }

    /** Only if it is not empty. */
    long remove() {
        long least = items[0];
        long last = items[--size];
        int at = 0;
        for (int child = 1; child < size; at = child, child = 2 * at + 1) {
            child += child + 1 < size && items[child + 1] < items[child] ? 1 : 0;
            if (items[child] >= last) {
                break;
            }
            items[at] = items[child];
        }
        items[at] = last;
        if (size < items.length / 4 && items.length > MIN_CAPACITY) {
            items = Arrays.copyOf(items, Math.max(MIN_CAPACITY, 2 * size));
        }
        return least;
    }
}

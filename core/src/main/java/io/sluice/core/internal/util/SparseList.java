package io.sluice.core.internal.util;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Objects under ids that are chosen elsewhere. Its array grows and shrinks with the highest id in use. */
public final class SparseList<T> {
    private static final int MIN_CAPACITY = 16;

    private @Nullable Object[] items = new Object[MIN_CAPACITY];
    private int limit;

    @SuppressWarnings("unchecked")
    public @Nullable T get(int id) {
        // Read once, so that another thread can look while the array is being replaced.
        @Nullable Object[] array = items;
        return id < array.length ? (T) array[id] : null;
    }

    /** Null frees the id. */
    public void set(int id, @Nullable T item) {
        if (item == null && id >= limit) {
            // Growing for it, and shrinking again, would cost as much as the id is high.
            return;
        }
        if (id >= items.length) {
            items = Arrays.copyOf(items, id + id / 2);
        }
        items[id] = item;
        limit = Math.max(limit, id + 1);
        while (limit > 0 && items[limit - 1] == null) {
            limit--;
        }
        if (items.length > MIN_CAPACITY && limit < items.length / 4) {
            items = Arrays.copyOf(items, Math.max(MIN_CAPACITY, limit * 2));
        }
    }

    /** One more than the highest id in use. */
    public int limit() {
        return limit;
    }
}

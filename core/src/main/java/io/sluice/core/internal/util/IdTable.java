package io.sluice.core.internal.util;

import static java.util.Objects.requireNonNull;

import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** Objects under dense ids. The lowest free id is used first, so the table shrinks again when its users leave. */
public final class IdTable<T> {
    private final BitSet used = new BitSet();
    private final SparseList<T> items = new SparseList<>();
    private int firstFree;

    /** The id that the next {@link #add} will give. */
    public int nextId() {
        firstFree = used.nextClearBit(firstFree);
        return firstFree;
    }

    public int add(T item) {
        int id = nextId();
        put(id, item);
        return id;
    }

    /** Takes an id that was chosen elsewhere. */
    public void put(int id, T item) {
        used.set(id);
        items.set(id, item);
    }

    public T get(int id) {
        return requireNonNull(items.get(id));
    }

    /** Null for an id that is not in use. */
    public @Nullable T find(int id) {
        return items.get(id);
    }

    public void remove(int id) {
        used.clear(id);
        items.set(id, null);
        firstFree = Math.min(firstFree, id);
    }

    /** One more than the highest id in use. */
    public int limit() {
        return items.limit();
    }
}

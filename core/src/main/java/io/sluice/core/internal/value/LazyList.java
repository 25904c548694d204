package io.sluice.core.internal.value;

import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;

/** The items of a large array, made one at a time on each pass so that they are never in memory together. */
public abstract class LazyList extends AbstractList<Value> {
    /** Tests the items in order until one passes. An item's memory counts only during its test. */
    public abstract boolean anyMatch(Predicate<Value> test);

    /** {@link Value#MISSING} beyond the end. */
    public Value find(int index) {
        Value[] found = {Value.MISSING};
        int[] left = {index};
        anyMatch(item -> {
            found[0] = left[0] == 0 ? item : Value.MISSING;
            return left[0]-- == 0;
        });
        return found[0];
    }

    @Override
    public int size() {
        int[] count = {0};
        anyMatch(item -> ++count[0] < 0);
        return count[0];
    }

    @Override
    public Value get(int index) {
        return find(Objects.checkIndex(index, size()));
    }

    /** Makes all the items at once. */
    @Override
    public Iterator<Value> iterator() {
        List<Value> all = new ArrayList<>();
        anyMatch(item -> !all.add(item));
        return all.iterator();
    }
}

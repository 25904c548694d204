package io.sluice.rules;

import org.jspecify.annotations.Nullable;

/**
 * Ordered keys and values that hold one rule's state. Keys sort as unsigned bytes. A rule changes its store only in {@link
 * RuleRunner#flush}, so the caller can commit those writes together with the rows and its own place in the input.
 */
public interface StateStore {
    /** Receives the entries of a scan, and returns whether to go on. */
    interface Visitor {
        boolean visit(byte[] key, byte[] value);
    }

    byte @Nullable [] get(byte[] key);

    /** Visits the keys from {@code from} up to, and without, {@code end}. */
    void scan(byte[] from, byte[] end, Visitor visitor);

    void put(byte[] key, byte[] value);

    void delete(byte[] key);
}

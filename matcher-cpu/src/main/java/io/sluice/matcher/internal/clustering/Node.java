package io.sluice.matcher.internal.clustering;

/**
 * The format of a tree's nodes, which lie in one {@code int[]} and refer to each other by position.
 *
 * <pre>
 * ALL      header, count, child...                    visit every child
 * BY_TERM  header, capacity, (key + 1, child)...      a hash table; visit the children of the event's terms
 * BY_AXIS  the same, for the axes on which the event has an element
 * BOXES    a block whose entries are children, each under the box that holds all its rows
 * ROWS     a block whose entries are rows
 *
 * block    header, first row, exact rows as bits,
 *          (axis, origin as 2 ints) for each range, an axis for each term column,
 *          the columns as {@link Kernel} takes them, and a last one of children or filter ids
 * </pre>
 *
 * Columns never reject a row that matches. A row that passes them is checked in full, unless it is exact (the path
 * and the ranges cover all its predicates) and no rounding was involved.
 */
final class Node {
    static final int ALL = 0;
    static final int BY_TERM = 1;
    static final int BY_AXIS = 2;
    static final int BOXES = 3;
    static final int ROWS = 4;

    static final int COUNT = 1;
    static final int ENTRIES = 2;

    static final int FIRST_ROW = 1;
    static final int EXACT = 2;
    static final int COLUMN_AXES = 3;
    static final int RANGE_INTS = 3;

    static final int MAX_ENTRIES = Integer.SIZE;
    static final int MAX_RANGES = 4;
    static final int MAX_TERM_COLUMNS = 3;

    /** A row's signature is what else it needs of an event, hashed to bits: two columns of axes, and one of terms. */
    static final int SIGNATURE_COLUMNS = 3;

    static final int MAX_KEYS = 2 * MAX_RANGES + MAX_TERM_COLUMNS + SIGNATURE_COLUMNS;

    /** Every event has this bit in a term column, so that a row with no predicate there can pass. */
    static final int NO_TERM_NEEDED = 1 << 31;

    private Node() {}

    static int blockHeader(int type, int entries, int ranges, int termColumns, boolean signature) {
        return type | entries << 8 | ranges << 16 | termColumns << 20 | (signature ? SIGNATURE_COLUMNS : 0) << 24;
    }

    static int type(int header) {
        return header & 0xFF;
    }

    static int entries(int header) {
        return header >> 8 & 0xFF;
    }

    static int ranges(int header) {
        return header >> 16 & 0xF;
    }

    static int termColumns(int header) {
        return header >> 20 & 0xF;
    }

    static int signatureColumns(int header) {
        return header >> 24;
    }

    /** Where a key's search starts in a table whose capacity is a power of two. */
    static int home(int key, int capacity) {
        return (int) ((key * 0x9E3779B97F4A7C15L) >>> 32) & (capacity - 1);
    }

    static int termBit(int term) {
        return 1 << (int) ((((term * 0x9E3779B9L) & 0xFFFFFFFFL) * 31) >>> 32);
    }

    static long axisBit(int axis) {
        return 1L << axis;
    }

    /**
     * A number as 32 bits that keep its order, though close numbers may share them. It is measured from an origin
     * inside the block, so that the bits go to what sets the block's bounds apart and not to their common size.
     */
    static int key(double value, double origin) {
        int bits = Float.floatToRawIntBits((float) (value - origin) + 0.0f);
        return bits ^ ((bits >> 31) & Integer.MAX_VALUE);
    }
}

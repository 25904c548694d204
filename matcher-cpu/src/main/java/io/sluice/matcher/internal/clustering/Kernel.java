package io.sluice.matcher.internal.clustering;

import java.lang.System.Logger.Level;

/** Tests the columns of one block against an event. This is all the vector code there is, and it has a scalar twin. */
public interface Kernel {
    /** A cell has 15 bits, and an int holds those of two rows. The spare bit above each takes the carry of a sum. */
    int CELL_BITS = 15;

    int MAX_CELL = (1 << CELL_BITS) - 1;

    /** Times a cell, this gives an int with that cell in both halves. */
    int BOTH = 0x00010001;

    /** A load may reach this many ints past a block's end, so an arena ends with as many. */
    int OVERREAD = 16;

    /**
     * Says which of up to 32 rows pass every column, as bits that {@link #rowOf} reads. The columns start at {@code at},
     * and each has a key, which is a cell in both halves of an int. There are:
     *
     * <ul>
     *   <li>{@code sums} columns whose cells, plus their key, must exceed {@link #MAX_CELL};
     *   <li>then {@code anyOf} columns that must share a bit with their key;
     *   <li>then {@code noneOf} columns that must share none.
     * </ul>
     *
     * The upper half of the result has the rows that pass the {@code sums} columns with at least one to spare. The keys of
     * those columns are above zero.
     */
    long scan(int[] arena, int at, int rows, int sums, int anyOf, int noneOf, int[] keys);

    static int columnInts(int rows) {
        return (rows + 1) >> 1;
    }

    /** The row for a bit of a result, whose lower half has the even rows. */
    static int rowOf(int bit) {
        return (bit % Short.SIZE) * 2 + bit / Short.SIZE;
    }

    static int bitOf(int row) {
        return (row & 1) * Short.SIZE + (row >> 1);
    }

    static int allRows(int rows) {
        return ((1 << columnInts(rows)) - 1) | (((1 << (rows >> 1)) - 1) << Short.SIZE);
    }

    static long result(int passing, int sparing, int rows) {
        return (long) (sparing & allRows(rows)) << Integer.SIZE | Integer.toUnsignedLong(passing & allRows(rows));
    }

    boolean isVectorized();

    static Kernel scalar() {
        return new ScalarKernel();
    }

    /** The vector kernel if this JVM has the incubator module and can compile it well; else the scalar one. */
    static Kernel best() {
        try {
            // By name, since loading the class fails without the module.
            return Class.forName(Kernel.class.getPackageName() + ".VectorKernel")
                    .asSubclass(Kernel.class)
                    .getDeclaredConstructor()
                    .newInstance();
        } catch (ReflectiveOperationException | LinkageError e) {
            System.getLogger(Kernel.class.getName())
                    .log(
                            Level.DEBUG,
                            "Matching with scalar code; vector code needs --add-modules jdk.incubator.vector and the C2 compiler",
                            e);
            return scalar();
        }
    }
}

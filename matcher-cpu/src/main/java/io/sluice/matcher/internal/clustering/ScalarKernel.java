package io.sluice.matcher.internal.clustering;

/** The kernel for any JVM: two rows at a time, with no branch on the data. */
final class ScalarKernel implements Kernel {
    @Override
    public long scan(int[] arena, int at, int rows, int sums, int anyOf, int noneOf, int[] keys) {
        int width = Kernel.columnInts(rows);
        int passing = 0;
        int sparing = 0;
        for (int pair = 0; pair < width; pair++) {
            int carries = -1;
            int spares = -1;
            int forbidden = 0;
            int column = 0;
            for (; column < sums; column++) {
                int sum = arena[at + column * width + pair] + keys[column];
                carries &= sum;
                spares &= sum - BOTH;
            }
            for (; column < sums + anyOf; column++) {
                carries &= (arena[at + column * width + pair] & keys[column]) + BOTH * MAX_CELL;
            }
            for (; column < sums + anyOf + noneOf; column++) {
                forbidden |= arena[at + column * width + pair] & keys[column];
            }
            passing |= (((carries & ~(forbidden + BOTH * MAX_CELL)) >>> CELL_BITS) & BOTH) << pair;
            sparing |= ((spares >>> CELL_BITS) & BOTH) << pair;
        }
        return Kernel.result(passing, sparing, rows);
    }

    @Override
    public boolean isVectorized() {
        return false;
    }
}

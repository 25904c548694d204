package io.sluice.matcher.internal.clustering;

/** The kernel for any JVM. It has no branch on the data, which a processor could not predict. */
final class ScalarKernel implements Kernel {
    @Override
    public int scan(int[] arena, int at, int rows, int ranges, int anyOf, int noneOf, int[] keys) {
        int passing = -1 >>> (Integer.SIZE - rows);
        int column = 0;
        for (; column < 2 * ranges && passing != 0; column += 2) {
            passing &= ~outside(arena, at + column * rows, rows, keys[column], keys[column + 1]);
        }
        for (; column < 2 * ranges + anyOf + noneOf && passing != 0; column++) {
            int sharing = sharing(arena, at + column * rows, rows, keys[column]);
            passing &= column < 2 * ranges + anyOf ? sharing : ~sharing;
        }
        return passing;
    }

    @Override
    public boolean isVectorized() {
        return false;
    }

    private static int outside(int[] arena, int lows, int rows, long max, long min) {
        int bits = 0;
        for (int row = 0; row < rows; row++) {
            bits |= (int) (((max - arena[lows + row]) | (arena[lows + rows + row] - min)) >>> 63) << row;
        }
        return bits;
    }

    private static int sharing(int[] arena, int column, int rows, int key) {
        int bits = 0;
        for (int row = 0; row < rows; row++) {
            int shared = arena[column + row] & key;
            bits |= ((shared | -shared) >>> 31) << row;
        }
        return bits;
    }
}

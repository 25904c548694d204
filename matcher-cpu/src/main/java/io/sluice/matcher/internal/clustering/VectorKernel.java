package io.sluice.matcher.internal.clustering;

import java.util.stream.IntStream;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

/**
 * The kernel on the Vector API. Each lane starts with its row's bit and loses it at a failed test, and one OR over the
 * lanes gives the result. On JDK 17 that is many times faster than turning a mask into bits.
 */
final class VectorKernel implements Kernel {
    private static final VectorSpecies<Integer> SPECIES =
            IntVector.SPECIES_PREFERRED.length() > OVERREAD ? IntVector.SPECIES_512 : IntVector.SPECIES_PREFERRED;
    private static final int[] ROW_BITS =
            IntStream.range(0, Integer.SIZE).map(row -> 1 << row).toArray();

    VectorKernel() {
        // Without C2, or without registers to match, each operation is a slow loop that allocates.
        String mode = System.getProperty("java.vm.info", "");
        if (SPECIES.length() < 4 || mode.contains("emulated-client") || mode.contains("interpreted")) {
            throw new UnsupportedOperationException("this JVM would not compile vector code: " + mode + ", " + SPECIES);
        }
    }

    @Override
    public int scan(int[] arena, int at, int rows, int ranges, int anyOf, int noneOf, int[] keys) {
        int passing = 0;
        for (int row = 0; row < rows; row += SPECIES.length()) {
            IntVector bits = IntVector.fromArray(SPECIES, ROW_BITS, row);
            int column = 0;
            for (; column < 2 * ranges; column += 2) {
                IntVector lows = IntVector.fromArray(SPECIES, arena, at + column * rows + row);
                IntVector highs = IntVector.fromArray(SPECIES, arena, at + (column + 1) * rows + row);
                bits = bits.blend(0, lows.compare(VectorOperators.GT, keys[column]))
                        .blend(0, highs.compare(VectorOperators.LT, keys[column + 1]));
            }
            for (; column < 2 * ranges + anyOf; column++) {
                IntVector shared = IntVector.fromArray(SPECIES, arena, at + column * rows + row)
                        .and(keys[column]);
                bits = bits.blend(0, shared.compare(VectorOperators.EQ, 0));
            }
            for (; column < 2 * ranges + anyOf + noneOf; column++) {
                IntVector shared = IntVector.fromArray(SPECIES, arena, at + column * rows + row)
                        .and(keys[column]);
                bits = bits.blend(0, shared.compare(VectorOperators.NE, 0));
            }
            passing |= bits.reduceLanes(VectorOperators.OR);
        }
        return passing & (-1 >>> (Integer.SIZE - rows));
    }

    @Override
    public boolean isVectorized() {
        return true;
    }
}

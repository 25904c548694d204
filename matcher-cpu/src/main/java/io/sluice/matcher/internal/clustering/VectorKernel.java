package io.sluice.matcher.internal.clustering;

import java.util.stream.IntStream;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

/**
 * The kernel on the Vector API, for a whole column in one step of 512 bits. It uses no masks: on JDK 17, turning one
 * into bits is slower than scalar code.
 */
final class VectorKernel implements Kernel {
    private static final VectorSpecies<Integer> SPECIES =
            IntVector.SPECIES_PREFERRED.length() > OVERREAD ? IntVector.SPECIES_512 : IntVector.SPECIES_PREFERRED;
    private static final int[] PAIR_BITS =
            IntStream.range(0, Short.SIZE).map(pair -> 1 << pair).toArray();

    VectorKernel() {
        // Without C2, or without registers to match, each operation is a slow loop that allocates.
        String mode = System.getProperty("java.vm.info", "");
        if (SPECIES.length() < 4 || mode.contains("emulated-client") || mode.contains("interpreted")) {
            throw new UnsupportedOperationException("this JVM would not compile vector code: " + mode + ", " + SPECIES);
        }
    }

    @Override
    public long scan(int[] arena, int at, int rows, int sums, int anyOf, int noneOf, int[] keys) {
        int width = Kernel.columnInts(rows);
        int passing = 0;
        int sparing = 0;
        for (int pair = 0; pair < width; pair += SPECIES.length()) {
            // No method is called on carries. C2 loses its class in the loops, and would at times box it for the call.
            IntVector carries = IntVector.broadcast(SPECIES, -1);
            IntVector spares = IntVector.broadcast(SPECIES, -1);
            int cells = at + pair;
            int column = 0;
            for (; column < sums; column++, cells += width) {
                IntVector sum = IntVector.fromArray(SPECIES, arena, cells).add(keys[column]);
                carries = sum.and(carries);
                spares = sum.add(-BOTH).and(spares);
            }
            for (; column < sums + anyOf; column++, cells += width) {
                carries = IntVector.fromArray(SPECIES, arena, cells)
                        .and(keys[column])
                        .add(BOTH * MAX_CELL)
                        .and(carries);
            }
            for (; column < sums + anyOf + noneOf; column++, cells += width) {
                carries = IntVector.fromArray(SPECIES, arena, cells)
                        .and(keys[column])
                        .add(BOTH * MAX_CELL)
                        .not()
                        .and(carries);
            }
            IntVector bits = IntVector.fromArray(SPECIES, PAIR_BITS, pair);
            IntVector passed = IntVector.broadcast(SPECIES, BOTH << CELL_BITS)
                    .and(carries)
                    .lanewise(VectorOperators.LSHR, CELL_BITS);
            IntVector spared = IntVector.broadcast(SPECIES, BOTH << CELL_BITS)
                    .and(spares)
                    .lanewise(VectorOperators.LSHR, CELL_BITS);
            passing |= passed.mul(bits).reduceLanes(VectorOperators.OR);
            sparing |= spared.mul(bits).reduceLanes(VectorOperators.OR);
        }
        return Kernel.result(passing, sparing, rows);
    }

    @Override
    public boolean isVectorized() {
        return true;
    }
}

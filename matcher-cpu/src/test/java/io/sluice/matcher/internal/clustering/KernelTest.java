package io.sluice.matcher.internal.clustering;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.core.testing.Dice;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("vector")
class KernelTest {
    @Test
    void theTwinsAgreeOnEverySizeAndOnExtremeKeys() {
        Dice dice = new Dice(1);
        List<Integer> cells = List.of(Kernel.MAX_CELL, Kernel.MAX_CELL - 1, 1 << 14, 0, 0, 1, 2, 4);
        Kernel vector = Kernel.best();
        int passed = 0;
        for (int i = 0; i < 20_000; i++) {
            int rows = 1 + i % Node.MAX_ENTRIES;
            int ranges = dice.below(3);
            int anyOf = dice.below(3);
            int noneOf = dice.below(3);
            int at = dice.below(5);
            int[] arena = IntStream.generate(() -> dice.pick(cells) << 16 | dice.pick(cells))
                    .limit(at + Kernel.columnInts(rows) * (long) (ranges + anyOf + noneOf) + Kernel.OVERREAD)
                    .toArray();
            int[] keys = IntStream.generate(() -> Kernel.BOTH * dice.pick(cells))
                    .limit(Node.MAX_KEYS)
                    .toArray();
            long expected = Kernel.scalar().scan(arena, at, rows, ranges, anyOf, noneOf, keys);
            assertThat(vector.scan(arena, at, rows, ranges, anyOf, noneOf, keys))
                    .isEqualTo(expected);
            passed += Long.bitCount(expected);
        }
        assertThat(vector.isVectorized()).isTrue();
        assertThat(passed).isPositive();
    }
}

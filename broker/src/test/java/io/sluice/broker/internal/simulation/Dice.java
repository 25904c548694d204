package io.sluice.broker.internal.simulation;

import java.util.List;
import java.util.SplittableRandom;

/** The only source of chance in a run. */
final class Dice {
    private final SplittableRandom random;

    Dice(long seed) {
        this.random = new SplittableRandom(seed);
    }

    int below(int bound) {
        return random.nextInt(bound);
    }

    /** Both ends are included. */
    int between(int least, int most) {
        return random.nextInt(least, most + 1);
    }

    boolean oneIn(int times) {
        return below(times) == 0;
    }

    <T> T pick(List<T> choices) {
        return choices.get(below(choices.size()));
    }

    int oneOf(int... choices) {
        return choices[below(choices.length)];
    }
}

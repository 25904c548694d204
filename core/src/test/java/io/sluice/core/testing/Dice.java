package io.sluice.core.testing;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Seeded choices. */
public final class Dice {
    private final SplittableRandom random;

    public Dice(long seed) {
        this.random = new SplittableRandom(seed);
    }

    public int below(int bound) {
        return random.nextInt(bound);
    }

    public boolean percent(int chance) {
        return below(100) < chance;
    }

    public String pick(String... options) {
        return options[below(options.length)];
    }

    public <T> T pick(List<T> options) {
        return options.get(below(options.size()));
    }

    /** From {@code min} to {@code max} parts, joined. */
    public String some(int min, int max, String separator, Supplier<String> part) {
        return Stream.generate(part).limit(random.nextInt(min, max + 1)).collect(joining(separator));
    }
}

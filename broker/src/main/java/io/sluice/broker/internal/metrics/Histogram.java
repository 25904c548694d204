package io.sluice.broker.internal.metrics;

import java.util.concurrent.atomic.DoubleAdder;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.DoubleStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Durations in fixed buckets. A batch is recorded at once, with the weight of its events. For any thread. */
public final class Histogram {
    /** The last bucket has no bound. */
    private static final long[] BOUNDS_MICROS = {
        25,
        50,
        100,
        250,
        500,
        1000,
        2500,
        5000,
        10_000,
        25_000,
        50_000,
        100_000,
        250_000,
        500_000,
        1_000_000,
        2_500_000,
        10_000_000
    };

    private final LongAdder[] counts =
            Stream.generate(LongAdder::new).limit(BOUNDS_MICROS.length + 1).toArray(LongAdder[]::new);
    private final DoubleAdder sumSeconds = new DoubleAdder();

    /** The upper bounds in seconds, of which the last is infinite. */
    public static double[] bounds() {
        return DoubleStream.concat(
                        LongStream.of(BOUNDS_MICROS).mapToDouble(micros -> micros / 1e6),
                        DoubleStream.of(Double.POSITIVE_INFINITY))
                .toArray();
    }

    public void record(long nanos, int weight) {
        int bucket = 0;
        while (bucket < BOUNDS_MICROS.length && nanos > BOUNDS_MICROS[bucket] * 1000) {
            bucket++;
        }
        counts[bucket].add(weight);
        sumSeconds.add(nanos / 1e9 * weight);
    }

    /** By bucket, and not cumulative. */
    public long[] counts() {
        return Stream.of(counts).mapToLong(LongAdder::sum).toArray();
    }

    public double sumSeconds() {
        return sumSeconds.sum();
    }
}

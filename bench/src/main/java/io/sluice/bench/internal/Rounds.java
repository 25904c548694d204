package io.sluice.bench.internal;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.DoubleSupplier;
import java.util.function.IntUnaryOperator;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/** Measures things in turns, so that a noisy machine slows them all alike. */
final class Rounds {
    private static final int WARM_UP = 3;

    /** By contender, then by round. */
    private final double[][] figures;

    Rounds(int count, DoubleSupplier... contenders) {
        figures = new double[contenders.length][count];
        for (int round = -WARM_UP; round < count; round++) {
            for (int i = 0; i < contenders.length; i++) {
                figures[i][Math.max(0, round)] = contenders[i].getAsDouble();
            }
        }
    }

    private Rounds(double[][] figures) {
        this.figures = figures;
    }

    /** Takes one figure from each of some results that are there already, by contender and then by round. */
    static <T> Rounds of(List<List<T>> results, ToDoubleFunction<T> figure) {
        return new Rounds(results.stream()
                .map(rounds -> rounds.stream().mapToDouble(figure).toArray())
                .toArray(double[][]::new));
    }

    /** Repeats a step, which returns how many events it handled, and returns events a second. */
    static double rate(Duration duration, IntUnaryOperator step) {
        long start = System.nanoTime();
        long events = 0;
        for (int i = 0; System.nanoTime() - start < duration.toNanos(); i++) {
            events += step.applyAsInt(i);
        }
        return events / secondsSince(start);
    }

    static double secondsSince(long startNanos) {
        return (System.nanoTime() - startNanos) / 1e9;
    }

    /** The processor time that a process has used. */
    static double processorSeconds(ProcessHandle process) {
        return process.info().totalCpuDuration().orElse(Duration.ZERO).toNanos() / 1e9;
    }

    /** Parks until a time of {@link System#nanoTime}. */
    static void waitUntil(long nanos) {
        for (long left; (left = nanos - System.nanoTime()) > 0; ) {
            LockSupport.parkNanos(left);
        }
    }

    double median(int contender) {
        return middle(figures[contender].clone());
    }

    /** The median of the ratios within each round. */
    double ratio(int contender, int baseline) {
        return middle(IntStream.range(0, figures[contender].length)
                .mapToDouble(round -> figures[contender][round] / figures[baseline][round])
                .toArray());
    }

    private static double middle(double[] values) {
        Arrays.sort(values);
        return (values[(values.length - 1) / 2] + values[values.length / 2]) / 2;
    }
}

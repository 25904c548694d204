package io.sluice.peers;

import io.sluice.matcher.internal.clustering.Kernel;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** The time for one block of 32 rows with three ranges, in the cache, for each twin. About one row in eight passes. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Fork(1)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 5, time = 1)
public class KernelBenchmark {
    private static final int BLOCKS = 32;
    private static final int ROWS = 32;
    private static final int RANGES = 3;
    private static final int BLOCK_INTS = RANGES * ROWS;

    @Param({"vector", "scalar"})
    public String twin = "";

    private final int[] arena = new SplittableRandom(1)
            .ints(BLOCKS * BLOCK_INTS + Kernel.OVERREAD)
            .map(bits -> bits & (Kernel.BOTH * Kernel.MAX_CELL))
            .toArray();
    private final int[] keys = IntStream.generate(() -> Kernel.BOTH * (Kernel.MAX_CELL * 7 / 10))
            .limit(2 * RANGES)
            .toArray();
    private Kernel kernel = Kernel.scalar();

    /** Not constants, which a real block's shape never is to the compiler. */
    private int rows = ROWS;

    private int sides = 2 * RANGES;

    @Setup
    public void choose() {
        kernel = twin.equals("vector") ? Kernel.best() : Kernel.scalar();
        if (kernel.isVectorized() != twin.equals("vector")) {
            throw new IllegalStateException("this JVM has no vector kernel");
        }
    }

    @Benchmark
    @OperationsPerInvocation(BLOCKS)
    public int scan() {
        int passing = 0;
        for (int block = 0; block < BLOCKS; block++) {
            passing += (int) kernel.scan(arena, block * BLOCK_INTS, rows, sides, 0, 0, keys);
        }
        return passing;
    }
}

package io.sluice.broker.internal.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Runs the quick set of seeds, or {@code -Dsluice.seeds=N} of them, or replays {@code -Dsluice.seed=N} with its trace. */
class SimulationTest {
    private static final Long REPLAYED_SEED = Long.getLong("sluice.seed");
    private static final long SEEDS = Long.getLong("sluice.seeds", 40);

    /** Each reaches something rare, or once showed a fault. A change to the dice, or to the broker's steps, gives a seed another run. */
    private static final List<Long> CHOSEN = List.of(48L, 58L, 83L, 187L, 188L, 234L, 1332L);

    @Test
    @Timeout(value = 1, unit = TimeUnit.DAYS)
    void everyGuaranteeHoldsWhileEveryFaultAndFeatureIsReached() {
        if (REPLAYED_SEED != null) {
            Simulation.run(REPLAYED_SEED, new Trace(System.out::println));
            return;
        }
        Trace trace = new Trace(null);
        Stream.concat(CHOSEN.stream(), LongStream.rangeClosed(1, SEEDS).boxed())
                .distinct()
                .forEach(seed -> Simulation.run(seed, trace));

        assertThat(trace.reached()).contains(Fault.values()).contains(Coverage.values());
    }

    @Test
    @Timeout(value = 1, unit = TimeUnit.DAYS)
    void rulesNeitherLoseNorRepeatARow() {
        LongStream seeds = REPLAYED_SEED != null ? LongStream.of(REPLAYED_SEED) : LongStream.rangeClosed(1, 2 * SEEDS);
        assertThat(seeds.map(RuleSimulation::run).sum()).as("rows").isPositive();
    }

    @Test
    void aSeedAlwaysGivesTheSameRun() {
        for (long seed = 1; seed <= 3; seed++) {
            assertThat(traceOf(seed)).isEqualTo(traceOf(seed)).isNotEqualTo(traceOf(seed + 1));
        }
    }

    private static List<String> traceOf(long seed) {
        List<String> lines = new ArrayList<>();
        Simulation.run(seed, new Trace(lines::add));
        return lines;
    }
}

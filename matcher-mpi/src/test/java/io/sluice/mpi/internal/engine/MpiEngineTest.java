package io.sluice.mpi.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.core.Event;
import io.sluice.core.internal.match.EngineProvider;
import io.sluice.core.testing.Comparison;
import io.sluice.core.testing.EngineContract;
import io.sluice.mpi.OpenMpiIsSetUp;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

@Tag("slow")
@ExtendWith(OpenMpiIsSetUp.class)
class MpiEngineTest {
    static EngineProvider mpi(int ranks, String layout, String rankEngine) {
        return EngineProvider.find("mpi")
                .with(Map.of(
                        "ranks", List.of(String.valueOf(ranks)),
                        "layout", List.of(layout),
                        "rank-engine", List.of(rankEngine),
                        "rank-timeout", List.of("4"),
                        "rank-java-option", List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")));
    }

    @Test
    void ranksWithTooManyMatchesForOneAnswerAreAskedForTheRest() {
        try (Comparison comparison = new Comparison(mpi(2, "divided", "clustering"), 2)) {
            // Filters are dealt out in turn, so the ranks stop at different events.
            for (int i = 0; i < 6000; i++) {
                comparison.add("#", i % 2 == 0 ? "x > 0" : "x > 1");
            }
            comparison.publish(IntStream.range(0, 300)
                    .mapToObj(i -> Event.json("{\"x\":" + (i % 3 == 0 ? 2 : 1) + "}"))
                    .toList());
            assertThat(comparison.finish()).isEqualTo(1_200_000);
        }
    }

    /** The whole contract. Each of its cases starts ranks of its own. */
    @Nested
    class ThreeRanks extends EngineContract {
        @Override
        protected EngineProvider engine() {
            return mpi(3, "divided", "clustering");
        }

        @Override
        protected int usualSeeds() {
            return 2;
        }
    }

    /**
     * The cases in which a layout can differ: where filters go, and how blocks are cut and answered. The others test forms
     * of filters, which reach a rank in the same way in every layout.
     */
    @TestInstance(TestInstance.Lifecycle.PER_CLASS)
    abstract static class OtherLayout {
        final EngineContract contract;
        private final long firstSeed;

        /** The first seeds of the three layouts give 10, 3,000 and 200 filters. */
        OtherLayout(EngineProvider engine, long firstSeed) {
            this.firstSeed = firstSeed;
            this.contract = new EngineContract() {
                @Override
                protected EngineProvider engine() {
                    return engine;
                }
            };
        }

        LongStream seeds() {
            return LongStream.range(firstSeed, firstSeed + Long.getLong("sluice.seeds", 1));
        }

        @ParameterizedTest(name = "seed {0}")
        @MethodSource("seeds")
        void agreesWithTheEvaluatorWhileFiltersComeAndGo(long seed) {
            contract.agreesWithTheEvaluatorWhileFiltersComeAndGo(seed);
        }

        @ParameterizedTest(name = "seed {0}")
        @MethodSource("seeds")
        void agreesWithinTinyAllowances(long seed) {
            contract.agreesWithinTinyAllowances(seed);
        }

        @Test
        void agreesOnBatchesOfEverySize() {
            contract.agreesOnBatchesOfEverySize();
        }
    }

    @Nested
    class OneRank extends OtherLayout {
        OneRank() {
            super(mpi(1, "divided", "clustering"), 1_460_000);
        }
    }

    @Nested
    class TwoRanks extends OtherLayout {
        TwoRanks() {
            super(mpi(2, "divided", "counting"), 2_510_000);
        }

        /** Here, because its ranks run the other engine. */
        @Test
        void agreesOnEveryWorkedFilterAgainstEveryWorkedBody() {
            contract.agreesOnEveryWorkedFilterAgainstEveryWorkedBody();
        }
    }

    /** One rank answers for a block, so limits and long answers take another path than where answers are merged. */
    @Nested
    class Replicated extends OtherLayout {
        Replicated() {
            super(mpi(2, "replicated", "clustering"), 1_230_001);
        }

        @Test
        void endsAJobWhenItsTimeOrMatchesAreSpentOrItIsCancelled() {
            contract.endsAJobWhenItsTimeOrMatchesAreSpentOrItIsCancelled();
        }

        @Test
        void leavesUnconfirmedOnlyAnEventThatIsCostlyByItself() {
            contract.leavesUnconfirmedOnlyAnEventThatIsCostlyByItself();
        }

        @Test
        void anEventIsOversizedOnlyIfTheWholePoolCannotHoldIt() {
            contract.anEventIsOversizedOnlyIfTheWholePoolCannotHoldIt();
        }

        @Test
        void reportsMoreMatchesThanFitOneSlice() {
            contract.reportsMoreMatchesThanFitOneSlice();
        }
    }
}

package io.sluice.mpi.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.core.testing.Comparison;
import io.sluice.core.testing.Dice;
import io.sluice.core.testing.RandomEvents;
import io.sluice.core.testing.RandomFilters;
import io.sluice.core.testing.Vocabulary;
import io.sluice.mpi.OpenMpiIsSetUp;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;

/** Every event's matches are checked against the evaluator, in order, so they are those of an undisturbed run. */
@Tag("slow")
@ExtendWith(OpenMpiIsSetUp.class)
class FaultTest {
    private interface Fault {
        void strike(ProcessHandle mpirun, List<ProcessHandle> ranks) throws Exception;
    }

    private final Dice dice = new Dice(4);
    private final Vocabulary words = Vocabulary.of(dice);
    private final RandomFilters filters = new RandomFilters(words);
    private final RandomEvents events = new RandomEvents(words);
    private final List<ProcessHandle> seen = new ArrayList<>();

    @AfterEach
    void noProcessIsLeft() {
        assertThat(ProcessHandle.current().descendants()).isEmpty();
        assertThat(seen).noneMatch(process -> process.info().command().isPresent());
    }

    /** More jobs than the pipeline holds, so some have been matched by the time it returns. */
    private void traffic(Comparison comparison) {
        for (int round = 0; round < 40; round++) {
            for (int i = dice.below(8); i > 0; i--) {
                comparison.add(filters.topicPattern(), filters.next());
            }
            for (int i = dice.below(7); i > 0; i--) {
                comparison.removeAny(dice);
            }
            comparison.publish(
                    Stream.generate(events::next).limit(1 + dice.below(5)).toList());
        }
    }

    private void survives(int times, String layout, Fault fault) throws Exception {
        try (Comparison comparison = new Comparison(MpiEngineTest.mpi(3, layout, "clustering"), 1)) {
            for (int i = 0; i < times; i++) {
                ProcessHandle mpirun;
                do {
                    traffic(comparison);
                    mpirun = ProcessHandle.current().children().findFirst().orElse(null);
                } while (mpirun == null
                        || seen.contains(mpirun)
                        || mpirun.children().count() < 3);
                traffic(comparison);
                List<ProcessHandle> ranks = mpirun.children().sorted().toList();
                seen.add(mpirun);
                seen.addAll(ranks);
                fault.strike(mpirun, ranks);
            }
            traffic(comparison);
            assertThat(comparison.finish()).isPositive();
        }
    }

    private static void freeze(ProcessHandle process) throws Exception {
        assertThat(new ProcessBuilder("sh", "-c", "kill -STOP " + process.pid())
                        .start()
                        .waitFor())
                .isZero();
    }

    @Test
    @Timeout(300)
    void killsOfARandomRankChangeNothing() throws Exception {
        survives(
                Integer.getInteger("sluice.kills", 3),
                "divided",
                (mpirun, ranks) -> dice.pick(ranks).destroyForcibly());
    }

    @Test
    void aKilledRankOfAReplicatedLayoutChangesNothing() throws Exception {
        survives(1, "replicated", (mpirun, ranks) -> dice.pick(ranks).destroyForcibly());
    }

    @Test
    void aFrozenRankChangesNothing() throws Exception {
        Iterator<Integer> victims = List.of(0, 2).iterator();
        survives(2, "divided", (mpirun, ranks) -> freeze(ranks.get(victims.next())));
    }

    @Test
    void aKilledMpirunChangesNothingAndLeavesNotEvenAFrozenRank() throws Exception {
        survives(1, "divided", (mpirun, ranks) -> {
            freeze(ranks.get(1));
            mpirun.destroyForcibly();
        });
    }
}

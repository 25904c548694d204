package io.sluice.rules;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.core.Event;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.testing.Dice;
import io.sluice.rules.internal.run.Input;
import io.sluice.rules.internal.run.InputReader;
import io.sluice.rules.internal.run.Output;
import io.sluice.rules.internal.run.RuleLimits;
import io.sluice.rules.internal.run.Run;
import io.sluice.rules.internal.run.Sources;
import io.sluice.rules.internal.state.State;
import io.sluice.rules.internal.syntax.Statement;
import io.sluice.rules.internal.syntax.StatementParser;
import io.sluice.rules.testing.Cells;
import io.sluice.rules.testing.RandomRule;
import io.sluice.rules.testing.Sample;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Random statements on random events, against the plain reference. A longer run is {@code -Dsluice.seeds=100000}. */
class ReferenceTest {
    private static final long SEEDS = Math.max(1500, Long.getLong("sluice.seeds", 0));
    private static final InstantSource STILL = InstantSource.fixed(Instant.EPOCH);

    @Test
    void aRunInMemoryGivesTheReferencesRows() {
        long allRows = 0;
        for (long seed = 0; seed < SEEDS; seed++) {
            Dice dice = new Dice(seed);
            RandomRule rule = new RandomRule(dice, true, false);
            List<Sample> samples = Sample.series(dice, dice.below(80));
            List<String> rows = new ArrayList<>();
            RuleRunner runner = Rule.parse(rule.statement("")).start(STILL, row -> rows.add(Cells.ofJson(row.json())));
            long late = 0;
            for (Sample sample : samples) {
                try {
                    runner.accept(Event.json(sample.json()));
                } catch (RejectedEventException e) {
                    assertThat(e.reason()).isEqualTo(RejectedEventException.Reason.LATE);
                    late++;
                }
            }
            String about = "seed " + seed + ": " + rule.statement("");
            assertThat(result(rows, late)).as(about).isEqualTo(rule.soFar(samples, 0));
            runner.finish();
            assertThat(result(rows, late)).as(about).isEqualTo(rule.atEnd(samples));
            allRows += rows.size();
        }
        assertThat(allRows).isGreaterThan(10 * SEEDS);
    }

    @Test
    void soDoesARunThatIsStoppedAndReloadedAtAnyPoint() {
        for (long seed = 0; seed < SEEDS; seed++) {
            Dice dice = new Dice(-seed);
            RandomRule rule = new RandomRule(dice, true, true);
            List<Sample> samples = Sample.series(dice, dice.below(80));
            InterruptedRun run = new InterruptedRun(rule.statement(""), dice);
            samples.forEach(run::accept);
            String about = "seed " + -seed + ": " + rule.statement("");
            assertThat(result(run.rows, run.state.totals.late)).as(about).isEqualTo(rule.soFar(samples, 0));

            run.passAllTime();
            if (!rule.statement("").contains("ON CHANGE")) {
                assertThat(run.store.entries)
                        .as("only the totals are left; " + about)
                        .hasSize(1);
                assertThat(List.of(run.state.totals.keys, run.state.totals.stateBytes))
                        .as(about)
                        .containsOnly(0L);
            }
        }
    }

    private static RandomRule.Expected result(List<String> rows, long late) {
        return new RandomRule.Expected(rows.stream().sorted().toList(), late);
    }

    /** Its output is often full, and its state is often flushed, forgotten or read again. */
    private static final class InterruptedRun implements Output {
        final MapStore store = new MapStore();
        final List<String> rows = new ArrayList<>();
        State state = new State(store);

        private final RuleLimits limits = RuleLimits.ofState(Long.MAX_VALUE);
        private final Statement statement;
        private final InputReader reader;
        private final Dice dice;
        private Run run;

        InterruptedRun(String text, Dice dice) {
            this.statement = StatementParser.parse(text);
            this.reader = new InputReader(statement, limits, false);
            this.dice = dice;
            this.run = new Run(statement, state, limits, this);
        }

        void accept(Sample sample) {
            EventBatch batch = new EventBatch();
            batch.add(Event.json(sample.json()));
            reader.load(batch, 0, 1);
            Input input = reader.moveTo(0) ? reader.input(0, null) : null;
            try {
                if (input != null) {
                    run.accept(input.storedAt(sample.id() + 1, 0));
                }
            } catch (RejectedEventException e) {
                run.countRejection(e);
            }
            drain();
        }

        void passAllTime() {
            run.advanceTo(Long.MAX_VALUE / 2);
            drain();
            state.flush();
        }

        @Override
        public void onRow(Output.Row row) {
            rows.add(Cells.ofJson(new String(row.body(), UTF_8)));
        }

        @Override
        public void onFailure(RejectedEventException cause, Sources sources) {
            throw new AssertionError(cause);
        }

        @Override
        public boolean isFull() {
            return dice.percent(30);
        }

        private void drain() {
            do {
                if (dice.percent(40)) {
                    state.flush();
                    state.shrinkTo(dice.below(2000));
                    state = dice.percent(50) ? new State(store) : state;
                    run = new Run(statement, state, limits, this);
                }
            } while (!run.drain());
        }
    }
}

package io.sluice.bench.internal;

import io.sluice.bench.internal.FairnessRound.Result;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** How long a quiet publisher waits for its acknowledgements, alone and beside each costly client. */
final class FairnessSuite {
    /** Each round starts a broker and finds its own percentiles, so by default there is one, and it is longer. */
    private static final int USUAL_ROUNDS = 1;

    private static final int LENGTH_FACTOR = 15;
    private static final String NO_FIGURE = "-";

    private final Setup setup;
    private final Report report;
    private final List<SluiceBroker> builds;
    private final Table table = new Table(
            "fairness",
            "The waits of a publisher that sends one small event at a time, every 2 ms",
            "beside",
            "its events",
            "broker",
            "p50 ms",
            "p99 ms",
            "max ms",
            "p99: Sluice / this",
            "outcome",
            "costly steps, last round");

    private FairnessSuite(Setup setup, Report report) {
        this.setup = setup;
        this.report = report;
        this.builds = setup.builds("fairness");
    }

    static void run(Setup setup, Report report) throws Exception {
        FairnessSuite suite = new FairnessSuite(setup, report);
        suite.measure(null, false);
        suite.measure(null, true);
        for (CostlyClient costly : CostlyClient.ALL) {
            suite.measure(costly, false);
            suite.measure(costly, true);
        }
        report.finish(suite.table);
    }

    private void measure(@Nullable CostlyClient costly, boolean isStored) throws Exception {
        List<List<Result>> results =
                builds.stream().<List<Result>>map(build -> new ArrayList<>()).toList();
        for (int round = 0; round < setup.chosenRounds().orElse(USUAL_ROUNDS); round++) {
            for (int i = 0; i < builds.size(); i++) {
                results.get(i)
                        .add(FairnessRound.run(
                                builds.get(i), costly, isStored, setup.round().multipliedBy(LENGTH_FACTOR)));
            }
        }
        for (int i = 0; i < builds.size(); i++) {
            List<Result> own = results.get(i);
            List<String> failures = failures(own);
            boolean hasFigures = failures.isEmpty();
            boolean hasRatio = hasFigures && failures(results.get(0)).isEmpty();
            report.add(
                    table,
                    costly == null ? "nobody" : costly.name(),
                    isStored ? "stored" : "not stored",
                    builds.get(i).name(),
                    hasFigures ? millis(results, 50).median(i) : NO_FIGURE,
                    hasFigures ? millis(results, 99).median(i) : NO_FIGURE,
                    hasFigures ? millis(results, 100).median(i) : NO_FIGURE,
                    hasRatio ? millis(results, 99).ratio(0, i) : NO_FIGURE,
                    outcome(failures, own.size()),
                    own.get(own.size() - 1).costly());
        }
    }

    private static Rounds millis(List<List<Result>> results, double percentile) {
        return Rounds.of(results, result -> result.nanos().getValueAtPercentile(percentile) / 1e6);
    }

    private static List<String> failures(List<Result> rounds) {
        return rounds.stream().map(Result::failure).filter(Objects::nonNull).toList();
    }

    private static String outcome(List<String> failures, int rounds) {
        if (failures.isEmpty()) {
            return "served";
        }
        return failures.get(0) + (rounds == 1 ? "" : " (" + failures.size() + " of " + rounds + " rounds failed)");
    }
}

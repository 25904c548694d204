package io.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.cli.Sluice.Result;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The suites that start brokers of their own. No figure is judged. */
@Tag("slow")
@Timeout(400)
class BenchIT {
    @TempDir
    Path folder;

    /**
     * Starts a line of bash. The JVMs that bench starts do not get JAVA_OPTS, and live too briefly to repay the optimizing
     * compiler. This spares them that, and gives them the launcher's class archive if it has one.
     */
    static final String WITH_QUICK_CHILDREN = """
            archive=$(JAVA_OPTS=-XX:+PrintCommandLineFlags sluice --version | sed -n 's/.*\\(-XX:SharedArchiveFile=.*[.]jsa\\).*/"\\1"/p')
            JAVA_TOOL_OPTIONS="-XX:TieredStopAtLevel=1 $archive" exec\s""";

    private String bench(String arguments) throws Exception {
        Result result = Sluice.run(folder, WITH_QUICK_CHILDREN + "sluice bench --seconds 0.01 " + arguments);
        assertThat(result.status()).as(result.err()).isZero();
        assertThat(folder).isDirectoryNotContaining("glob:**/sluice-bench-*");
        return result.out();
    }

    @Test
    void aBaselineHasARowBesideEachOfThisBuild() throws Exception {
        String tables = bench("--suite broker,durable --rounds 2 --subscriptions 300 --events 600 --baseline '"
                + Path.of("../bin/sluice").toAbsolutePath() + "'");
        assertThat(tables.lines().filter(row -> row.contains("| baseline"))).hasSize(8);
    }

    @Test
    void theSetsSuitePassesItsOwnChecks() throws Exception {
        assertThat(bench("sets --rounds 1 --subscriptions 3000 --events 2000"))
                .contains("load / match", "| serve, after a restart", "| fed by the set", "| 64 ");
    }

    @Test
    void theSuitesOnRulesPassTheirOwnChecks() throws Exception {
        assertThat(bench("query rules --rounds 1 --subscriptions 2000 --events 1000"))
                .contains("| RFC 3339 ", "| durable subscriptions", "| 10,000 ");
    }

    @Test
    void thePostingSuiteGetsEveryHealthyPostWhileTheOthersWait() throws Exception {
        assertThat(bench("posting --subscriptions 20"))
                .containsPattern("healthy +\\| 18 ")
                .containsPattern("half hanging +\\| 18 .*\\| ([2-9]|[12][0-9]) +\\|\n");
    }

    @Test
    void theSuitesOnFiltersPassTheirOwnChecks() throws Exception {
        assertThat(bench("files residuals formulas --rounds 1 --subscriptions 100 --events 300"))
                .contains("share of floor", "| formulas ", "ns/filter in the evaluator");
    }

    @Test
    void fairnessHasARowForEachCostlyClientAndKindOfEvent() throws Exception {
        assertThat(bench("fairness").lines().filter(row -> row.matches(".*stored +\\| Sluice .*")))
                .hasSize(16)
                .filteredOn(row -> row.startsWith("| nobody"))
                .hasSize(2)
                .allMatch(row -> row.contains("| served"));
    }
}

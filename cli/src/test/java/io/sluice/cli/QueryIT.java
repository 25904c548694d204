package io.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.cli.Sluice.Result;
import io.sluice.client.SluiceClient;
import io.sluice.client.SubscribeOptions;
import io.sluice.core.testing.Dice;
import io.sluice.rules.testing.Cells;
import io.sluice.rules.testing.RandomRule;
import io.sluice.rules.testing.Sample;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The command {@code query}. {@link PatternsGuideIT} runs the commands for live rules. */
@Tag("slow")
@Timeout(300)
class QueryIT {
    private static final int SEEDS = Integer.getInteger("sluice.seeds", 5);

    @TempDir
    Path folder;

    @Test
    void aFileAHistoryAndALiveRuleGiveTheReferencesRows() throws Exception {
        List<Sample> samples = Sample.series(new Dice(1), 3000);
        Files.write(
                folder.resolve("events.jsonl"),
                samples.stream().map(Sample::json).toList());
        List<RandomRule> rules = IntStream.range(0, SEEDS)
                .mapToObj(seed -> new RandomRule(new Dice(seed), true, true))
                .toList();
        try (Sluice serve = Sluice.start(
                        folder, "sluice serve --port 0 --retain in=1d --retain 'rules/#=1d' --rule-idle 1d");
                SluiceClient client = SluiceClient.connect(serve.address())) {
            for (int i = 0; i < SEEDS; i++) {
                client.admin().createRule("r" + i, rules.get(i).statement("FROM 'in'"));
            }
            run("sluice pub --topic in events.jsonl" + serve.server());
            for (int i = 0; i < SEEDS; i++) {
                String statement = rules.get(i).statement("FROM 'in'");
                Files.writeString(folder.resolve("rule.sql"), statement);
                Result file = run("sluice query --threads 3 \"$(cat rule.sql)\" events.jsonl");
                RandomRule.Expected expected = rules.get(i).atEnd(samples);
                assertThat(cellsOf(file.out().lines())).as(statement).isEqualTo(expected.rows());
                assertThat(file.status()).as(file.err()).isEqualTo(expected.late() == 0 ? 0 : 1);
                assertThat(run("sluice query \"$(cat rule.sql)\"" + serve.server())
                                .out())
                        .as(statement)
                        .isEqualTo(file.out());

                while (client.admin().rule("r" + i).lag() > 0) {
                    Thread.sleep(20);
                }
                List<String> live = new CopyOnWriteArrayList<>();
                client.subscribe(
                                "rules/r" + i,
                                "",
                                SubscribeOptions.fromEarliest().untilNow(),
                                row -> live.add(row.text()))
                        .completion()
                        .join();
                assertThat(cellsOf(live.stream()))
                        .as(statement)
                        .isEqualTo(rules.get(i).soFar(samples, 0).rows());
                assertThat(live)
                        .as(statement)
                        .isEqualTo(file.out().lines().limit(live.size()).toList());
            }
        }
    }

    @Test
    void aBadRecordIsNamedAndLosesNothingElse() throws Exception {
        Files.writeString(
                folder.resolve("a.csv"), "at,n\n2026-01-01 10:05,1\n2026-01-01 10:00,2\nsoon,4\n2026-01-01 10:06,8\n");
        Result result = run("sluice query 'SELECT SUM(n) AS total TIME BY at WINDOW TUMBLING 1 HOUR' a.csv");
        assertThat(result.out()).isEqualTo("{\"total\":9}\n");
        assertThat(result.err())
                .contains(
                        "a.csv:3: the event is late", "LATENESS 5 MINUTES", "a.csv:4: the event has no readable time");
        assertThat(result.status()).isEqualTo(1);
    }

    @Test
    void aWindowOverAFileNeedsTimeBy() throws Exception {
        Result result = run("sluice query 'SELECT COUNT(*) WINDOW TUMBLING 1 HOUR'");
        assertThat(result.err()).contains("add TIME BY");
        assertThat(result.status()).isEqualTo(2);
    }

    @Test
    void stateBeyondTheHeapIsRefused() throws Exception {
        Result result = run(
                "JAVA_OPTS=-Xmx96m sluice query 'SELECT $body, COUNT(*) GROUP BY $body' --format text <(seq 2000000)");
        assertThat(result.err()).contains("has reached the limit of", "-Xmx").doesNotContain("OutOfMemory");
        assertThat(result.status()).isEqualTo(1);
    }

    @Test
    void aFileOfFiltersStandsForASet() throws Exception {
        Files.writeString(folder.resolve("people.tsv"), "ann\tn > 1\nbob\tn > 5\n");
        Files.writeString(folder.resolve("a.jsonl"), "{\"n\":2}\n{\"n\":9}\n{\"n\":0}\n");
        assertThat(
                        run("sluice query 'SELECT $match AS who, COUNT(*) AS n USING SET people GROUP BY who' --filters people.tsv a.jsonl")
                                .out())
                .isEqualTo("{\"who\":\"ann\",\"n\":2}\n{\"who\":\"bob\",\"n\":1}\n");
    }

    private Result run(String line) throws Exception {
        return Sluice.run(folder, line);
    }

    private static List<String> cellsOf(Stream<String> rows) {
        return rows.map(Cells::ofJson).sorted().toList();
    }
}

package io.sluice.broker.internal.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.broker.internal.rule.RuleInfo;
import io.sluice.broker.internal.rule.RuleSettings;
import io.sluice.broker.internal.rule.Rules;
import io.sluice.broker.internal.simulation.EmbeddedSession.Received;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Storage;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class LiveRuleTest extends CoreFixture {
    private static final int MAX_KEYS = 50;

    @Override
    RuleSettings ruleSettings() {
        return new RuleSettings(3, MAX_KEYS, 1 << 20, Duration.ofMinutes(1));
    }

    @Test
    void aWindowClosesByTheClockAndItsRowNamesItsSources() throws IOException {
        rule("sum", "SELECT SUM(n) AS n FROM 'kept/in' WHERE n > 1 WINDOW TUMBLING 1 MINUTE INTO 'kept/out'");
        publisher.publish("kept/in", 1, 2, 3);
        cutPower();
        EmbeddedSession rows = subscriber("kept/out");
        pass(59_000);
        assertThat(rows.take()).isEmpty();
        pass(1000);

        Received row = rows.takeOne();
        assertThat(row.body()).isEqualTo("{\"n\":5}");
        assertThat(row.headers())
                .containsAllEntriesOf(Map.of(
                        "sluice-rule",
                        "sum",
                        "sluice-source-count",
                        "2",
                        "sluice-source-first",
                        "2",
                        "sluice-source-last",
                        "3"));
        assertThat(await(rules().trace(ANN, row.offset())).nodes())
                .extracting(node ->
                        node.depth() + " " + node.offset() + " " + node.event().topic(0))
                .containsExactly("0 " + row.offset() + " kept/out", "1 2 kept/in", "1 3 kept/in");
    }

    @Test
    void aTraceShowsOnlyWhatIsKeptAndMayBeRead() {
        rule("r", "SELECT * FROM 'kept/secret' INTO 'kept/open'");
        EmbeddedSession rows = subscriber("kept/open");
        publisher.publish("kept/secret", 1);
        long offset = rows.takeOne().offset();
        assertThat(await(rules().trace(BOB, offset)).nodes())
                .extracting(node -> node.event() != null)
                .containsExactly(true, false);
        assertRefused(() -> await(rules().trace(BOB, 1)), Code.NOT_FOUND, "no event at offset 1");
    }

    @Test
    void aLateEventBecomesADeadLetterAndAnIdleWatermarkMovesOn() {
        rule("r", "SELECT COUNT(*) AS n FROM 'a' TIME BY FROM_EPOCH_SECONDS(n) WINDOW TUMBLING 10 SECONDS");
        EmbeddedSession letters = subscriber("dead-letter/r");
        EmbeddedSession rows = subscriber("rules/r");
        publisher.publish("a", 104, 105, 101);
        assertThat(letters.takeOne().headers().get("sluice-reason")).contains("LATENESS 4 SECONDS");
        pass(64_000);
        assertThat(rows.take()).isEmpty();
        pass(1000);
        assertThat(rows.takeNumbers()).containsExactly(2);
        assertThat(info("r").totals())
                .extracting("inputs", "rows", "late", "keys")
                .containsExactly(3L, 1L, 1L, 0L);
    }

    @Test
    void aRuleStartsFromHistoryAndGoesOnLive() {
        publisher.publish("kept/a", 1, 1, 2);
        EmbeddedSession rows = subscriber("rules/r");
        await(rules().create(ANN, "r", "SELECT n FROM 'kept/a' ON CHANGE OF n", new Storage.FromOffset(false, 0, 0)));
        publisher.publish("kept/a", 2, 3);
        assertThat(rows.takeNumbers()).containsExactly(1, 2, 3);
    }

    @Test
    void aThrottleHoldsForEachFilterOfASet() {
        put("1", "n > 0");
        put("2", "n > 5");
        rule("r", "SELECT $match FROM 'a' USING SET s GROUP BY $match AT MOST 1 PER 1 HOUR");
        EmbeddedSession rows = subscriber("rules/r");
        publisher.publish("a", 1, 9, 9);
        assertThat(rows.takeNumbers()).containsExactly(1, 2);
        pass(3_600_000);
        publisher.publish("a", 9);
        assertThat(rows.takeNumbers()).containsExactly(1, 2);
    }

    @Test
    void aRuleHasItsOwnersRights() {
        assertRefused(
                () -> await(rules().create(BOB, "r", "SELECT * FROM 'open/a' INTO 'x'", null)), Code.FORBIDDEN, "x");
        rule("r", "SELECT * FROM 'a' INTO 'b'");
        assertThat(rules().list(BOB, "")).isEmpty();
        assertRefused(() -> await(rules().delete(BOB, "r")), Code.FORBIDDEN, "the rule 'r'");
        assertThat(rules().list(ROOT, "")).hasSize(1);
    }

    @Test
    void aNameHoldsOneStatement() {
        rule("r", "SELECT * FROM 'a'");
        assertThat(await(rules().create(ANN, "r", "SELECT * FROM 'a'", null)).isNew())
                .isFalse();
        assertRefused(() -> rule("r", "SELECT n FROM 'a'"), Code.CONFLICT, "r");
        assertRefused(() -> rule("total", "SELECT COUNT(*)"), Code.BAD_FILTER, "need a window");
    }

    @Test
    void aBadRowBecomesADeadLetterAndTheRuleGoesOn() {
        rule("r", "SELECT n FROM 'a' INTO CASE WHEN n = 1 THEN 'bad/#' WHEN n > 2 THEN 'out' END");
        EmbeddedSession letters = subscriber("dead-letter/r");
        EmbeddedSession rows = subscriber("out");
        publisher.publish("a", 1, 2, 3);
        assertThat(letters.takeNumbers()).containsExactly(1, 2);
        assertThat(rows.takeNumbers()).containsExactly(3);
        assertThat(info("r").totals().failed).isEqualTo(2);
    }

    @Test
    void anEndlessChainEndsInADeadLetter() {
        rule("loop", "SELECT n + 1 AS n FROM 'a' INTO 'a'");
        EmbeddedSession letters = subscriber("dead-letter/loop");
        publisher.publish("a", 0);
        assertThat(letters.takeNumbers()).containsExactly(16);
    }

    @Test
    void rulesOnAllTopicsTakeNoRulesRows() {
        rule("r", "SELECT n");
        rule("other", "SELECT n");
        EmbeddedSession rows = subscriber("rules/r");
        publisher.publish("a", 7);
        assertThat(rows.takeNumbers()).containsExactly(7);
    }

    @Test
    void aFullOutputQueueHoldsOnlyItsOwnRule() {
        create(group("full", holding(500, false)));
        rule("held", "SELECT n FROM 'a' INTO 'full'");
        rule("free", "SELECT n FROM 'a' INTO 'other'");
        EmbeddedSession others = subscriber("other");
        int[] numbers = IntStream.range(0, 30).toArray();
        publisher.publish("a", numbers);
        assertThat(others.take()).hasSize(30);
        assertThat(info("held").isBlocked()).isTrue();

        EmbeddedSession worker = worker(100);
        List<Integer> got = new ArrayList<>();
        for (int i = 0; i < 60; i++) {
            got.addAll(worker.drainNumbers());
            pass(500);
        }
        assertThat(got).isEqualTo(IntStream.of(numbers).boxed().toList());
    }

    @Test
    void aRuleThatStaysBlockedNeverStopsPublishers() {
        create(group("full", holding(500, false)));
        rule("held", "SELECT n FROM 'a' INTO 'full'");
        for (int i = 0; i < 300; i++) {
            publisher.publish(EmbeddedSession.event("a", i).header("padding", "x".repeat(10_000)));
        }
        assertThat(info("held").totals().failed).isPositive();
        assertThat(info("held").lastFailure()).contains("'q'");
    }

    @Test
    void rulesAndKeysHaveLimits() {
        rule("keys", "SELECT n FROM 'a' GROUP BY n ON CHANGE OF n");
        EmbeddedSession letters = subscriber("dead-letter/keys");
        publisher.publish("a", IntStream.rangeClosed(0, MAX_KEYS).toArray());
        publisher.publish("a", 0);
        assertThat(letters.takeOne().headers().get("sluice-reason")).contains("limit of 50 keys");

        rule("second", "SELECT * FROM 'b'");
        rule("third", "SELECT * FROM 'b'");
        assertRefused(() -> rule("fourth", "SELECT * FROM 'b'"), Code.LIMIT_REACHED, "max-rules");
    }

    private Rules rules() {
        return broker.core().rules;
    }

    private void rule(String name, String statement) {
        await(rules().create(ANN, name, statement, null));
    }

    private RuleInfo info(String name) {
        return rules().get(ANN, name);
    }
}

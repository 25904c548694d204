package io.sluice.rules;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.core.Event;
import io.sluice.rules.testing.Cells;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The library as its users call it. In JSON here, a backtick stands for a double quote. */
class RuleTest {
    private final List<String> rows = new ArrayList<>();
    private Instant now = Instant.parse("2026-07-01T10:00:00Z");
    private final InstantSource clock = () -> now;

    @ParameterizedTest
    @CsvSource(delimiterString = " => ", quoteCharacter = '~', textBlock = """
            a.b, n + 1, none, $topic[1] AS id => {`b`:[1,{`c`:null}],`n + 1`:9007199254740994,`none`:null,`id`:`42`}
            TIMESTAMP(at) AS "when", n / 0 AS x, 1.50 AS y => {`when`:`2001-01-01T06:00:00Z`,`x`:null,`y`:1.5}
            time, window, at AS first => {`time`:null,`window`:`\\`é\\n`,`first`:`2001-01-01T07:00+01:00`}
            """)
    void aRowIsJsonInTheOrderOfItsColumns(String columns, String row) {
        start("select " + columns + ";")
                .accept(event(
                                "{`a`:{`b`:[1,{`c`:null}]},`n`:9007199254740993,`at`:`2001-01-01T07:00+01:00`,`window`:`\\`é\\n`}")
                        .withTopic("d/42"));
        assertThat(rows).containsExactly(row);
    }

    @Test
    void aStarPassesTheBodyOnAndIntoGivesTheTopic() {
        RuleRunner runner = start("SELECT * FROM 'd/+' INTO 'out/' || $topic[1]");
        runner.accept(event("{ `n` : 1.0 }").withTopic("d/7"));
        runner.accept(event("{}").withTopic("other"));
        assertThat(rows).containsExactly("out/7 { `n` : 1.0 }");
    }

    @Test
    void theCellsOfARowAreKeysAsTheyCompareAndShowAsTheyWereWritten() {
        RuleRunner runner = start("SELECT code, SUM(n) AS total, MAX(n) AS most GROUP BY code");
        for (String row : List.of("{`code`:`007`,`n`:`9`}", "{`code`:`007`,`n`:`10`}", "{`code`:`12`,`n`:`x`}")) {
            runner.accept(Event.of(row.replace('`', '"').getBytes(UTF_8), Event.Format.ROW));
        }
        runner.finish();
        assertThat(rows).containsExactly("{`code`:`007`,`total`:19,`most`:10}", "{`code`:12,`total`:null,`most`:`x`}");
    }

    @Test
    void aColumnCanBeNamedInGroupByHavingAndInto() {
        RuleRunner runner = start(
                "SELECT FLOOR(x / 10) AS cell, COUNT(*) AS n GROUP BY cell HAVING n > 1 INTO CONCAT('cell/', cell)");
        Stream.of(11, 19, 25).forEach(x -> runner.accept(event("{`x`:" + x + "}")));
        runner.finish();
        assertThat(rows).containsExactly("cell/1 {`cell`:1,`n`:2}");
    }

    @Test
    void sumsAreExactForIntegersAndDoNotWrapAround() {
        RuleRunner runner = start("SELECT k, SUM(n) AS total GROUP BY k");
        for (String body : List.of(
                "1,`n`:9007199254740993", "1,`n`:2", "2,`n`:9223372036854775807", "2,`n`:9223372036854775807")) {
            runner.accept(event("{`k`:" + body + "}"));
        }
        runner.finish();
        assertThat(rows.get(0)).isEqualTo("{`k`:1,`total`:9007199254740995}");
        assertThat(((Number) Cells.valuesOf(rows.get(1).replace('`', '"')).get(1)).doubleValue())
                .isEqualTo(0x1p64);
    }

    @Test
    void eachMatchOfASetIsAnEventOfItsOwn() {
        RuleRunner runner = start("SELECT $match AS user, n USING SET alerts GROUP BY $match AT MOST 1 PER 1 HOUR");
        runner.accept(event("{`n`:1}"), List.of("bob", "ann"));
        runner.accept(event("{`n`:2}"), List.of("ann", "cy"));
        now = now.plusSeconds(3600);
        runner.accept(event("{`n`:3}"), List.of("ann"));
        assertThat(rows)
                .containsExactly(
                        "{`user`:`ann`,`n`:1}", "{`user`:`bob`,`n`:1}", "{`user`:`cy`,`n`:2}", "{`user`:`ann`,`n`:3}");
    }

    @Test
    void withoutTimeByTheClockClosesWindows() {
        RuleRunner runner = start("SELECT $window.end, COUNT(*) AS n WINDOW TUMBLING 1 MINUTE");
        runner.accept(event("{}"));
        pass(runner, 59);
        assertThat(rows).isEmpty();
        pass(runner, 1);
        assertThat(rows).containsExactly("{`end`:`2026-07-01T10:01:00Z`,`n`:1}");
    }

    @Test
    void withTimeByTheWatermarkMovesOnAfterAMinuteWithoutEvents() {
        RuleRunner runner = start("SELECT id TIME BY at SILENT FOR 10 SECONDS");
        runner.accept(event("{`id`:1,`at`:`2001-01-01T00:00:00Z`}"));
        pass(runner, 69);
        assertThat(rows).isEmpty();
        pass(runner, 1);
        assertThat(rows).containsExactly("{`id`:1}");
    }

    @Test
    void anEventThatIsLateOrHasNoTimeIsRejectedWithTheFix() {
        RuleRunner runner = start("SELECT COUNT(*) AS n TIME BY at WINDOW TUMBLING 1 DAY");
        runner.accept(event("{`at`:`2001-01-01T00:10:00Z`}"));
        assertThatThrownBy(() -> runner.accept(event("{`at`:`2001-01-01T00:05:30Z`}")))
                .hasMessageContaining("LATENESS 5 MINUTES");
        assertThatThrownBy(() -> runner.accept(event("{`at`:978307800}"))).hasMessageContaining("FROM_EPOCH_SECONDS");
        assertThatThrownBy(() -> runner.accept(event("{}"))).hasMessageContaining("at has no value");
        runner.finish();
        assertThat(rows).containsExactly("{`n`:1}");
    }

    @Test
    void aRunGoesOnFromItsStoreWithoutReadingAllOfIt() {
        Rule rule = Rule.parse("SELECT k, COUNT(*) AS n GROUP BY k WINDOW TUMBLING 1 HOUR HAVING n > 1");
        MapStore store = new MapStore();
        RuleRunner first = rule.start(clock, store, this::add);
        IntStream.range(0, 1000).forEach(k -> first.accept(event("{`k`:" + k + "}")));
        first.flush();

        store.reads = 0;
        RuleRunner second = rule.start(clock, store, this::add);
        second.accept(event("{`k`:500}"));
        assertThat(store.reads).isLessThan(5);
        pass(second, 3600);
        assertThat(rows).containsExactly("{`k`:500,`n`:2}");
    }

    @Test
    void theFilterForAnIndexLetsFollowersThrough() {
        Rule rule = Rule.parse("SELECT a FROM 'x/#' WHERE a = 1 FOLLOWED BY a = 2 AND b <> $first.b WITHIN 1 DAY");
        assertThat(rule.filter()).isEqualTo("(a = 1) OR (a = 2)");
        assertThat(rule.topicPattern()).isEqualTo("x/#");
    }

    @ParameterizedTest
    @ValueSource(strings = {"rules.md", "patterns.md"})
    void theManualsStatementsParse(String page) throws IOException {
        List<String> statements = Pattern.compile("(?ms)^```sql[^\n]*\n(.*?)^```$")
                .matcher(Files.readString(Path.of("../docs", page)))
                .results()
                .map(block -> block.group(1))
                .toList();
        assertThat(statements)
                .isNotEmpty()
                .allSatisfy(statement ->
                        assertThat(Rule.parse(statement).topicPattern()).isNotEqualTo("#"));
    }

    private RuleRunner start(String statement) {
        return Rule.parse(statement).start(clock, this::add);
    }

    private void pass(RuleRunner runner, int seconds) {
        now = now.plusSeconds(seconds);
        runner.tick();
    }

    private void add(Row row) {
        rows.add((row.topic() == null ? "" : row.topic() + " ") + row.json().replace('"', '`'));
    }

    private static Event event(String json) {
        return Event.json(json.replace('`', '"'));
    }
}

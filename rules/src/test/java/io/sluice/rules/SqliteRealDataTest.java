package io.sluice.rules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.sluice.core.Event;
import io.sluice.rules.testing.Cells;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Every clause on 20,000 real flights, against the same question in SQLite. The file is in the folder SLUICE_TEST_DATA. */
class SqliteRealDataTest {
    private static final String AGGREGATES = """
            COUNT(*), COUNT(DISTINCT destination), SUM(delay), AVG(delay), MIN(destination), MAX(distance), STDDEV(delay), \
            FIRST(delay), LAST(delay)""";
    private static final String IN_SQL = """
            count(*), count(DISTINCT g.destination), sum(g.delay), avg(g.delay), min(g.destination), max(g.distance), \
            sqrt((count(*) * sum(g.delay * g.delay) - sum(g.delay) * sum(g.delay)) / (1.0 * count(*) * (count(*) - 1))), \
            json_group_array(g.delay ORDER BY g.id) ->> 0, json_group_array(g.delay ORDER BY g.id DESC) ->> 0""";
    private static final String RETURN_FLIGHT = """
            FROM flights g WHERE g.origin = f.origin AND g.id > f.id AND g.t BETWEEN f.t AND f.t + 21600 \
            AND g.delay > 30 AND g.destination <> f.destination""";

    private static List<String> flights;
    private static Connection sqlite;

    @BeforeAll
    static void load() throws Exception {
        assumeTrue(System.getenv("SLUICE_TEST_DATA") != null, "SLUICE_TEST_DATA is not set");
        flights = Files.readAllLines(Path.of(System.getenv("SLUICE_TEST_DATA"), "flights.jsonl"));
        sqlite = DriverManager.getConnection("jdbc:sqlite::memory:");
        try (PreparedStatement create = sqlite.prepareStatement("""
                        CREATE TABLE flights AS SELECT key AS id, unixepoch(replace(value ->> 'date', '/', '-')) AS t,
                        value ->> 'date' AS date, value ->> 'delay' AS delay, value ->> 'distance' AS distance,
                        value ->> 'origin' AS origin, value ->> 'destination' AS destination FROM json_each(?)""");
                Statement index = sqlite.createStatement()) {
            create.setString(1, "[" + String.join(",", flights) + "]");
            create.execute();
            index.execute("CREATE INDEX by_time ON flights (origin, t)");
            index.execute("CREATE INDEX by_id ON flights (id)");
            index.execute("CREATE INDEX by_place ON flights (origin, id)");
        }
    }

    @AfterAll
    static void close() throws SQLException {
        if (sqlite != null) {
            sqlite.close();
        }
    }

    static Stream<Arguments> questions() {
        return Stream.of(
                Arguments.of(
                        "SELECT origin || '-' || destination, delay * 2 WHERE delay > 100 AND distance < 900",
                        "SELECT origin || '-' || destination, delay * 2 FROM flights WHERE delay > 100 AND distance < 900"),
                Arguments.of("SELECT " + AGGREGATES, "SELECT " + IN_SQL + " FROM flights g"),
                Arguments.of(
                        "SELECT origin, " + AGGREGATES + " GROUP BY origin HAVING AVG(delay) > 5",
                        "SELECT origin, " + IN_SQL + " FROM flights g GROUP BY origin HAVING avg(delay) > 5"),
                Arguments.of(
                        "SELECT origin, $window.start, " + AGGREGATES
                                + " TIME BY date GROUP BY origin WINDOW TUMBLING 6 HOURS",
                        "SELECT origin, " + instant("t / 21600 * 21600") + ", " + IN_SQL
                                + " FROM flights g GROUP BY origin, t / 21600"),
                Arguments.of(
                        "SELECT origin, $window.end, " + AGGREGATES
                                + " TIME BY date GROUP BY origin WINDOW HOPPING 3 DAYS EVERY 1 DAY HAVING COUNT(*) > 2",
                        "SELECT origin, " + instant("(t / 86400 + value) * 86400") + ", " + IN_SQL
                                + " FROM flights g, json_each('[1,2,3]') GROUP BY origin, t / 86400 + value HAVING count(*) > 2"),
                Arguments.of(
                        "SELECT origin, date, " + AGGREGATES + " TIME BY date GROUP BY origin WINDOW SLIDING 1 DAY",
                        "SELECT f.origin, f.date, " + IN_SQL
                                + " FROM flights f JOIN flights g INDEXED BY by_time ON g.origin = f.origin"
                                + " AND g.t > f.t - 86400 AND g.t <= f.t AND g.id <= f.id GROUP BY f.id"),
                Arguments.of(
                        "SELECT origin, $window.start, $window.end, " + AGGREGATES
                                + " TIME BY date GROUP BY origin WINDOW SESSION 5 HOURS",
                        """
                        WITH gaps AS (SELECT *, coalesce(t - lag(t) OVER (PARTITION BY origin ORDER BY id) >= 18000, 0) AS gap FROM flights),
                        runs AS (SELECT *, sum(gap) OVER (PARTITION BY origin ORDER BY id) AS run FROM gaps)
                        SELECT origin,""" + instant("min(t)") + ", " + instant("max(t) + 18000") + ", " + IN_SQL
                                + " FROM runs g GROUP BY origin, run"),
                Arguments.of("SELECT origin, date GROUP BY origin ON CHANGE OF delay > 15", """
                        SELECT origin, date FROM (SELECT *, lag(delay > 15) OVER (PARTITION BY origin ORDER BY id) AS was FROM flights)
                        WHERE was IS NOT (delay > 15)"""),
                Arguments.of("SELECT origin, date, delay TIME BY date GROUP BY origin AT MOST 2 PER 1 DAY", """
                        WITH RECURSIVE given(id, previous) AS (SELECT min(id), 0 FROM flights GROUP BY origin UNION ALL
                        SELECT (SELECT min(id) FROM flights g WHERE g.origin = f.origin AND g.id > f.id AND g.t >= previous + 86400), f.t
                        FROM given JOIN flights f USING (id))
                        SELECT origin, date, delay FROM given JOIN flights USING (id)"""),
                Arguments.of("SELECT origin, date, delay TIME BY date GROUP BY origin SILENT FOR 2 DAYS", """
                        SELECT origin, date, delay FROM (SELECT *, lead(t) OVER (PARTITION BY origin ORDER BY id) AS next FROM flights)
                        WHERE coalesce(next, (SELECT max(t) FROM flights)) >= t + 172800"""),
                Arguments.of(
                        "SELECT origin, $first.date AS earlier, date, delay WHERE delay > 60 TIME BY date GROUP BY origin"
                                + " FOLLOWED BY delay > 30 AND destination <> $first.destination WITHIN 6 HOURS",
                        "SELECT f.origin, f.date, h.date, h.delay FROM flights f JOIN flights h ON h.id = (SELECT min(id) "
                                + RETURN_FLIGHT + ") WHERE f.delay > 60"),
                Arguments.of(
                        "SELECT origin, date, delay WHERE delay > 60 TIME BY date GROUP BY origin"
                                + " NOT FOLLOWED BY delay > 30 AND destination <> $first.destination WITHIN 6 HOURS",
                        "SELECT origin, date, delay FROM flights f WHERE delay > 60 AND NOT EXISTS (SELECT 1 "
                                + RETURN_FLIGHT + ") AND t + 21600 <= (SELECT max(t) FROM flights WHERE delay > 30)"));
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("questions")
    void theRowsAreThoseOfSqlite(String statement, String sql) throws SQLException {
        List<String> rows = new ArrayList<>();
        RuleRunner runner = Rule.parse(statement)
                .start(InstantSource.fixed(Instant.EPOCH), row -> rows.add(Cells.ofJson(row.json())));
        flights.forEach(flight -> runner.accept(Event.json(flight)));
        runner.finish();
        assertThat(rows.stream().sorted().toList()).as(statement).isNotEmpty().isEqualTo(ask(sql));
    }

    private static List<String> ask(String sql) throws SQLException {
        List<String> rows = new ArrayList<>();
        try (Statement query = sqlite.createStatement();
                ResultSet result = query.executeQuery(sql)) {
            while (result.next()) {
                List<Object> cells = new ArrayList<>();
                for (int column = 1; column <= result.getMetaData().getColumnCount(); column++) {
                    cells.add(result.getObject(column));
                }
                rows.add(Cells.of(cells));
            }
        }
        return rows.stream().sorted().toList();
    }

    private static String instant(String seconds) {
        return " strftime('%Y-%m-%dT%H:%M:%SZ', " + seconds + ", 'unixepoch')";
    }
}

package io.sluice.core;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.core.testing.Dice;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.selector.filter.BooleanExpression;
import org.apache.activemq.artemis.selector.filter.Filterable;
import org.apache.activemq.artemis.selector.impl.SelectorParser;
import org.junit.jupiter.api.Test;

/**
 * The evaluator against two implementations that we did not write, on the part of the language that it shares with
 * each: flat records whose fields are missing or of one kind. Asking for each filter and its negation compares UNKNOWN too.
 */
class OtherImplementationsTest {
    private static final List<String> COLUMNS = List.of("i", "j", "d", "s", "t");
    private static final int FILTERS = 1500;

    private final Dice dice = new Dice(11);
    private final List<Map<String, Object>> records =
            Stream.generate(this::record).limit(60).toList();
    private final List<Event> events =
            records.stream().map(OtherImplementationsTest::toEvent).toList();

    @Test
    void agreesWithSqlite() throws Exception {
        try (Connection database = DriverManager.getConnection("jdbc:sqlite::memory:");
                Statement sql = database.createStatement()) {
            sql.execute("PRAGMA case_sensitive_like = ON");
            sql.execute("CREATE TABLE events (i INTEGER, j INTEGER, d REAL, s TEXT, t TEXT)");
            try (PreparedStatement insert = database.prepareStatement("INSERT INTO events VALUES (?, ?, ?, ?, ?)")) {
                for (Map<String, Object> record : records) {
                    for (int column = 0; column < COLUMNS.size(); column++) {
                        insert.setObject(column + 1, record.get(COLUMNS.get(column)));
                    }
                    insert.execute();
                }
            }
            for (String filter : filters(true)) {
                List<Integer> theirs = new ArrayList<>();
                try (ResultSet rows =
                        sql.executeQuery("SELECT rowid - 1 FROM events WHERE " + filter + " ORDER BY rowid")) {
                    while (rows.next()) {
                        theirs.add(rows.getInt(1));
                    }
                }
                assertThat(ours(filter)).as(filter).isEqualTo(theirs);
            }
        }
    }

    @Test
    void agreesWithArtemis() throws Exception {
        for (String filter : filters(false)) {
            BooleanExpression selector = SelectorParser.parse(filter);
            List<Integer> theirs = new ArrayList<>();
            for (int i = 0; i < records.size(); i++) {
                if (selector.matches(new Properties(records.get(i)))) {
                    theirs.add(i);
                }
            }
            assertThat(ours(filter)).as(filter).isEqualTo(theirs);
        }
    }

    private record Properties(Map<String, Object> values) implements Filterable {
        @Override
        public <T> T getBodyAs(Class<T> type) {
            return null;
        }

        @Override
        public Object getProperty(SimpleString name) {
            return values.get(name.toString());
        }

        @Override
        public Object getLocalConnectionId() {
            return null;
        }
    }

    private List<Integer> ours(String text) {
        Filter filter = Filter.parse(text);
        return IntStream.range(0, events.size())
                .filter(i -> filter.matches(events.get(i)))
                .boxed()
                .toList();
    }

    private List<String> filters(boolean sql) {
        return Stream.generate(() -> condition(dice.below(3), sql))
                .limit(FILTERS)
                .flatMap(filter -> Stream.of(filter, "NOT (" + filter + ")"))
                .toList();
    }

    private String condition(int depth, boolean sql) {
        if (depth > 0) {
            return dice.pick("(", "NOT (")
                    + dice.some(1, 3, dice.pick(" AND ", " OR "), () -> condition(depth - 1, sql)) + ")";
        }
        String not = dice.pick(" ", " NOT ");
        String order = dice.pick(" < ", " <= ", " > ", " >= ", " = ", " <> ");
        return switch (dice.below(7)) {
            case 0, 1 -> number(sql) + order + (sql || !isEquality(order) ? number(sql) : dice.pick("1", "1.5"));
            case 2 -> number(sql) + not + "BETWEEN " + dice.below(3) + " AND " + number(sql);
            case 3 ->
                text(sql)
                        + (sql ? order : dice.pick(" = ", " <> "))
                        + (!sql || dice.percent(70) ? "'" + word() + "'" : text(sql));
            case 4 -> text(sql) + not + "IN (" + dice.some(1, 3, ", ", () -> "'" + word() + "'") + ")";
            case 5 ->
                text(sql) + not + "LIKE '" + dice.some(0, 3, "", () -> dice.pick("a", "b", "%", "_", "!%", "é"))
                        + "' ESCAPE '!'";
            default -> dice.pick(COLUMNS) + " IS" + not + "NULL";
        };
    }

    /** Artemis finds an equality with a missing right side FALSE, where JMS says UNKNOWN. */
    private static boolean isEquality(String operator) {
        return operator.equals(" = ") || operator.equals(" <> ");
    }

    /** Division has a fractional divisor, because both of the others divide integers as integers. */
    private String number(boolean sql) {
        String field = dice.pick("i", "j", "d");
        return switch (dice.below(sql ? 7 : 5)) {
            case 0 -> dice.pick("1", "2", "1.5", "-1");
            case 1 -> field + dice.pick(" + ", " - ", " * ") + dice.pick("j", "2", "d * 2");
            case 2 -> field + " / 2.0";
            case 5 -> dice.pick("ABS(" + field + ")", "LENGTH(s)", "COALESCE(i, d, 0)");
            case 6 -> dice.pick("i % j", "d / j", "-d");
            default -> field;
        };
    }

    private String text(boolean sql) {
        return sql && dice.percent(30)
                ? dice.pick("s || t", "TRIM(s)", "LOWER(t)", "COALESCE(s, t)")
                : dice.pick("s", "t");
    }

    private String word() {
        return dice.some(0, 2, "", () -> dice.pick("a", "a", "b", "B", "%", " ", "é"));
    }

    private Map<String, Object> record() {
        Map<String, Object> record = new TreeMap<>(Map.of(
                "i",
                dice.below(7) - 3L,
                "j",
                (long) dice.below(4),
                "d",
                (1 + dice.below(6)) / 2.0,
                "s",
                word(),
                "t",
                word()));
        record.keySet().removeIf(name -> dice.percent(20));
        return record;
    }

    private static Event toEvent(Map<String, Object> record) {
        return Event.json(record.entrySet().stream()
                .map(field -> '"' + field.getKey() + "\":"
                        + (field.getValue() instanceof String text ? '"' + text + '"' : field.getValue()))
                .collect(joining(",", "{", "}")));
    }
}

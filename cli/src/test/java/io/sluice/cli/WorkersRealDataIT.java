package io.sluice.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.sluice.client.Message;
import io.sluice.client.SluiceAdmin;
import io.sluice.client.SluiceClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A filter set feeds three workers with real flights while processes are killed. SQLite says what must come out. */
@Tag("slow")
class WorkersRealDataIT {
    private static final int FILTERS = 3000;
    private static final String CLASS_PATH = Path.of("target/lib").toAbsolutePath() + "/*:"
            + Path.of("target/test-classes").toAbsolutePath();

    private final SplittableRandom random = new SplittableRandom(Long.getLong("sluice.seed", 1));
    private final List<Sluice> processes = new ArrayList<>();

    @TempDir
    Path folder;

    @AfterEach
    void killAll() {
        processes.forEach(Sluice::close);
    }

    @Test
    @Timeout(600)
    void noMatchIsLostOrRepeatedWhenAWorkerAndTheBrokerAreKilled() throws Exception {
        assumeTrue(System.getenv("SLUICE_TEST_DATA") != null, "SLUICE_TEST_DATA is not set");
        Files.copy(Path.of(System.getenv("SLUICE_TEST_DATA"), "flights.jsonl"), folder.resolve("flights.jsonl"));
        List<String> flights = Files.readAllLines(folder.resolve("flights.jsonl"));
        List<String> filters =
                IntStream.range(0, FILTERS).mapToObj(i -> randomFilter(flights)).toList();
        Set<String> expected = matchesBySqlite(filters);
        assertThat(expected).hasSizeGreaterThan(flights.size());

        Sluice serve = start("sluice serve --port 0");
        String address = serve.address();
        Files.write(
                folder.resolve("filters.tsv"),
                IntStream.range(0, FILTERS)
                        .mapToObj(i -> "f" + i + "\t" + filters.get(i))
                        .toList());
        out("sluice filters load alerts filters.tsv" + serve.server());
        out("sluice queue create work --topic flights --set alerts" + serve.server());
        out("sluice queue create results --topic results --exclusive" + serve.server());
        Sluice doomed = startWorker(address, 300);
        startWorker(address, 0);
        startWorker(address, 0);

        try (SluiceClient publisher = SluiceClient.connect(address)) {
            SluiceAdmin admin = publisher.admin();
            int third = flights.size() / 3;
            publish(publisher, flights, 0, third);
            doomed.awaitOut("hanging");
            kill(doomed);
            startWorker(address, 0);

            publish(publisher, flights, third, 2 * third);
            publisher.flush();
            while (admin.queue("results").events() < expected.size() / 2) {
                Thread.sleep(10);
            }
            publish(publisher, flights, 2 * third, flights.size());
            assertThat(admin.queue("work").events())
                    .as("work that is left at the kill")
                    .isPositive();
            kill(serve);
            serve = start("sluice serve --port " + serve.port());
            serve.address();

            publisher.flush();
            while (admin.queue("work").events() > 0) {
                Thread.sleep(50);
            }
            long stored = admin.queue("results").events();
            List<String> results = out("sluice sub --queue results --window 4096 --raw --count " + stored
                            + serve.server())
                    .lines()
                    .toList();
            Set<String> distinct = new HashSet<>();
            assertThat(results.stream().filter(result -> !distinct.add(result)).limit(10))
                    .as("repeated")
                    .isEmpty();
            assertThat(expected.stream()
                            .filter(match -> !distinct.contains(match))
                            .limit(10))
                    .as("lost")
                    .isEmpty();
            assertThat(results.stream()
                            .filter(result -> !expected.contains(result))
                            .limit(10))
                    .as("unknown to SQLite")
                    .isEmpty();
            System.out.printf("%,d flights, %,d matches%n", flights.size(), results.size());
        }
    }

    /** In the language that Sluice and SQLite share. Its airports are those of random flights. */
    private String randomFilter(List<String> flights) {
        String origin = airport(flights, "origin");
        String other = airport(flights, "origin");
        String destination = airport(flights, "destination");
        int delay = random.nextInt(10, 200);
        int distance = random.nextInt(100, 2500);
        return switch (random.nextInt(8)) {
            case 0 -> "origin = " + origin + " AND delay > " + delay;
            case 1 -> "origin = " + origin + " AND destination = " + destination;
            case 2 ->
                "origin IN (" + origin + ", " + other + ") AND distance BETWEEN " + distance + " AND "
                        + (distance + 40);
            case 3 -> "(origin = " + origin + " OR destination = " + destination + ") AND delay >= " + (delay + 30);
            case 4 ->
                "destination = " + destination + " AND NOT (delay > -" + random.nextInt(10, 30) + " OR origin = "
                        + origin + ")";
            case 5 -> "origin = " + origin + " AND delay * " + random.nextInt(2, 12) + " > distance";
            case 6 ->
                String.format(
                        Locale.ROOT,
                        "\"date\" LIKE '2001/%02d/%02d%%' AND delay < %d AND origin <> %s",
                        random.nextInt(1, 4),
                        random.nextInt(1, 29),
                        -random.nextInt(10, 25),
                        origin);
            default ->
                "destination LIKE " + destination.substring(0, 2) + "%' AND delay = " + random.nextInt(-20, 60)
                        + " AND origin NOT IN (" + origin + ", " + other + ")";
        };
    }

    private String airport(List<String> flights, String field) {
        return flights.get(random.nextInt(flights.size())).replaceFirst(".*\"" + field + "\":\"(\\w+)\".*", "'$1'");
    }

    /** Each as {@code ROW|ID}. SQLite reads the file by itself. */
    private Set<String> matchesBySqlite(List<String> filters) throws Exception {
        String table = """
                CREATE TABLE flights AS SELECT key AS n, value ->> 'date' AS date, value ->> 'delay' AS delay,
                    value ->> 'distance' AS distance, value ->> 'origin' AS origin, value ->> 'destination' AS destination
                FROM json_each('[' || replace(trim(readfile('flights.jsonl'), char(10)), char(10), ',') || ']');
                CREATE INDEX by_origin ON flights (origin);
                CREATE INDEX by_destination ON flights (destination);
                CREATE INDEX by_delay ON flights (delay);
                """;
        Files.writeString(
                folder.resolve("matches.sql"),
                IntStream.range(0, filters.size())
                        .mapToObj(i -> "SELECT n, 'f" + i + "' FROM flights WHERE " + filters.get(i) + ";\n")
                        .collect(joining("", table, "")));
        return new HashSet<>(
                out("sqlite3 -bail -init /dev/null < matches.sql").lines().toList());
    }

    private static void publish(SluiceClient publisher, List<String> flights, int from, int end) {
        for (int row = from; row < end; row++) {
            publisher.send(Message.of("flights", flights.get(row)).withHeader("row", Integer.toString(row)));
        }
    }

    private Sluice startWorker(String address, int hangsAt) throws Exception {
        Sluice worker = start("exec \"$JAVA_HOME/bin/java\" $JAVA_OPTS -cp '" + CLASS_PATH + "' "
                + FlightWorker.class.getName() + " " + address + " " + hangsAt);
        worker.awaitOut("working");
        return worker;
    }

    private Sluice start(String line) throws Exception {
        processes.add(Sluice.start(folder, line));
        return processes.get(processes.size() - 1);
    }

    private static void kill(Sluice process) throws Exception {
        process.close();
        assertThat(process.awaitExit().status()).as("the status after SIGKILL").isEqualTo(128 + 9);
    }

    private String out(String line) throws Exception {
        Sluice.Result result = Sluice.run(folder, line);
        assertThat(result.status()).as(result.err()).isZero();
        return result.out();
    }
}

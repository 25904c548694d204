package io.sluice.kafkastreams.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.core.Event;
import io.sluice.kafkalocal.KafkaClients;
import io.sluice.kafkalocal.LocalKafka;
import io.sluice.matcher.FilterIndex;
import io.sluice.rules.Rule;
import io.sluice.rules.RuleRunner;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Instances of the application as processes, on a real Kafka. The events are real flights if they are at hand, or else seeded ones. */
@Tag("slow")
@SuppressWarnings("FutureReturnValueIgnored") // A record that is not sent is missing from the results.
class ApplicationTest {
    private static final int PORT = LocalKafka.freePort();
    private static final Map<String, String> FILTERS = Map.of(
            "late",
            "delay > 60",
            "west \"coast\"",
            "origin IN ('LAX', 'SFO') AND distance > 1000",
            "early",
            "delay < -10 AND destination LIKE 'S%'");
    private static final String RULE =
            "SELECT $match AS id, origin, $window.start AS day, COUNT(*) AS n, MAX(delay) AS worst USING SET alerts TIME BY date LATENESS 45 DAYS GROUP BY id, origin WINDOW TUMBLING 1 DAY";

    @TempDir
    Path folder;

    private final List<Process> processes = new ArrayList<>();

    @AfterEach
    void killAll() throws InterruptedException {
        for (Process process : processes) {
            process.destroyForcibly().waitFor();
        }
    }

    @Test
    @Timeout(300)
    void twoInstancesOfWhichOneIsKilledGiveTheIdsAndTheRowsOfOneProcess() throws Exception {
        List<String> flights = flights();
        List<String> matches = new ArrayList<>();
        List<String> rows = new ArrayList<>();
        FilterIndex<String> index = new FilterIndex<>();
        FILTERS.forEach(index::add);
        RuleRunner runner = Rule.parse(RULE).start(InstantSource.fixed(Instant.EPOCH), row -> rows.add(row.json()));
        for (int i = 0; i < flights.size(); i++) {
            List<String> ids = index.match(flights.get(i)).stream().sorted().toList();
            runner.accept(Event.json(flights.get(i)), ids);
            if (!ids.isEmpty()) {
                matches.add(i + " " + ids);
            }
        }
        assertThat(rows).hasSizeGreaterThan(500);

        processes.add(LocalKafka.start(PORT, folder.resolve("kafka")));
        try (KafkaClients kafka = new KafkaClients("127.0.0.1:" + PORT)) {
            kafka.createTopic("flights", 4, Map.of());
            kafka.createTopic("alerts", 1, Map.of("cleanup.policy", "compact"));
            Stream.concat(
                            Stream.of(
                                    Map.entry("late", "delay > 0"),
                                    Map.entry("bad", "delay >"),
                                    Map.entry("gone", "TRUE")),
                            FILTERS.entrySet().stream())
                    .forEach(filter -> kafka.send("alerts", filter.getKey(), filter.getValue()));
            kafka.send("alerts", "gone", null).get();
            List<Process> doomed = startBoth();
            List<Process> lasting = startBoth();
            for (Process instance :
                    Stream.concat(doomed.stream(), lasting.stream()).toList()) {
                assertThat(instance.inputReader(UTF_8).lines().anyMatch("running"::equals))
                        .isTrue();
            }

            // The lateness covers the time for which the killed instance's partitions wait.
            int firstPart = flights.size() / 3;
            send(kafka, flights, 0, firstPart);
            kafka.readUntil("matches", all -> !all.isEmpty());
            doomed.forEach(Process::destroyForcibly);
            startBoth();
            int matchesSoFar = (int) matches.stream()
                    .filter(match -> Integer.parseInt(match.split(" ", 2)[0]) < firstPart)
                    .count();
            kafka.readUntil("matches", all -> all.size() >= matchesSoFar);
            awaitReadAll(kafka);
            send(kafka, flights, firstPart, 2 * firstPart);
            awaitReadAll(kafka);
            send(kafka, flights, 2 * firstPart, flights.size());
            kafka.send("flights", "untimed", "{\"delay\":100}").get();

            assertThat(kafka.readUntil("matches", all -> all.size() > matches.size()).stream()
                            .map(record -> text(record.key()) + " " + MatchHeader.idsIn(record.headers()))
                            .sorted())
                    .containsExactlyElementsOf(Stream.concat(matches.stream(), Stream.of("untimed [late]"))
                            .sorted()
                            .toList());
            assertThat(kafka.readUntil("rows-rejections", all -> !all.isEmpty()))
                    .singleElement()
                    .satisfies(record -> assertThat(text(record.value())).contains("no readable time"));
            assertThat(kafka.readUntil("rows", all -> all.size() >= rows.size()).stream()
                            .map(record -> text(record.value()))
                            .sorted())
                    .containsExactlyElementsOf(rows.stream().sorted().toList());
        }
    }

    @Test
    void aChangedRuleIsRefusedUnderItsOldId() throws Exception {
        processes.add(LocalKafka.start(PORT, folder.resolve("kafka")));
        try (KafkaClients kafka = new KafkaClients("127.0.0.1:" + PORT)) {
            kafka.createTopic("flights", 1, Map.of());
            kafka.createTopic("alerts", 1, Map.of("cleanup.policy", "compact"));
            kafka.createTopic("rows", 1, Map.of());
            kafka.send("alerts", "all", "TRUE");
            kafka.send("flights", null, "{\"delay\":1}").get();
            Process first = start("--to", "rows", "--rule", "SELECT delay USING SET alerts");
            kafka.readUntil("rows", all -> !all.isEmpty());
            first.destroy();
            first.waitFor();
            kafka.send("flights", null, "{\"delay\":2}").get();

            Process changed = start("--to", "rows", "--rule", "SELECT delay AS minutes USING SET alerts");

            assertThat(text(changed.getInputStream().readAllBytes())).contains("the rule has changed");
            assertThat(changed.waitFor()).isOne();
        }
    }

    private List<Process> startBoth() throws IOException {
        return List.of(start("--to", "matches"), start("--to", "rows", "--rule", RULE));
    }

    private Process start(String... arguments) throws IOException {
        Path settings = Files.writeString(
                Files.createTempFile(folder, "streams", ".properties"),
                "session.timeout.ms=6000\nheartbeat.interval.ms=500\ntransaction.timeout.ms=10000\nstate.dir="
                        + Files.createTempDirectory(folder, "state"));
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Xmx256m",
                "-cp",
                System.getProperty("java.class.path"),
                Application.class.getName(),
                "--kafka",
                "127.0.0.1:" + PORT,
                "--from",
                "flights",
                "--filters",
                "alerts",
                "--settings",
                settings.toString()));
        command.addAll(List.of(arguments));
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        processes.add(process);
        return process;
    }

    private static void awaitReadAll(KafkaClients kafka) throws InterruptedException {
        while (!hasReadAll(kafka)) {
            Thread.sleep(100);
        }
    }

    /** Whether the rule's readers have committed every flight so far. */
    private static boolean hasReadAll(KafkaClients kafka) {
        Map<TopicPartition, OffsetAndMetadata> done = kafka.admin
                .listConsumerGroupOffsets("sluice-rows")
                .partitionsToOffsetAndMetadata()
                .toCompletionStage()
                .toCompletableFuture()
                .join();
        return IntStream.range(0, 4)
                .mapToObj(i -> new TopicPartition("flights", i))
                .allMatch(partition -> done.get(partition) != null
                        && done.get(partition).offset()
                                == kafka.admin
                                        .listOffsets(Map.of(partition, OffsetSpec.latest()))
                                        .partitionResult(partition)
                                        .toCompletionStage()
                                        .toCompletableFuture()
                                        .join()
                                        .offset());
    }

    private static void send(KafkaClients kafka, List<String> flights, int from, int end) {
        IntStream.range(from, end).forEach(i -> kafka.send("flights", Integer.toString(i), flights.get(i)));
        kafka.producer.flush();
    }

    /** Three months of them, in the order of their times. */
    private static List<String> flights() throws IOException {
        String data = System.getenv().getOrDefault("SLUICE_TEST_DATA", "");
        if (!data.isEmpty()) {
            return Files.readAllLines(Path.of(data, "flights.jsonl"));
        }
        Random random = new Random(1);
        List<String> airports = List.of("LAX", "SFO", "SEA", "ORD", "JFK", "DFW", "SLC", "ATL");
        return IntStream.range(0, 10_000)
                .mapToObj(i -> "{\"date\":\"%s\",\"delay\":%d,\"distance\":%d,\"origin\":\"%s\",\"destination\":\"%s\"}"
                        .formatted(
                                Instant.ofEpochSecond(i * 777L),
                                random.nextInt(-20, 90),
                                random.nextInt(3000),
                                airports.get(random.nextInt(8)),
                                airports.get(random.nextInt(8))))
                .toList();
    }

    private static String text(byte[] bytes) {
        return new String(bytes, UTF_8);
    }
}

package io.sluice.kafka.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.broker.Broker;
import io.sluice.client.BridgeDefinition;
import io.sluice.client.Message;
import io.sluice.client.QueueDefinition;
import io.sluice.client.SluiceAdmin;
import io.sluice.client.SluiceClient;
import io.sluice.client.SubscribeOptions;
import io.sluice.kafkalocal.KafkaClients;
import io.sluice.kafkalocal.LocalKafka;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * Two brokers and Kafka, as processes under load, through seeded kills and cuts. {@code near} pushes to {@code far} and to
 * Kafka, and {@code far} pulls from both. A longer run is {@code -Dsluice.faults=50}.
 */
@Tag("slow")
class BridgeFaultsTest {
    private static final int KEYS = 4;

    private enum Fault {
        KILL_FAR,
        KILL_NEAR,
        CUT,
        KILL_KAFKA
    }

    /** A broker as a process. The arguments are its port and its folder. */
    static final class Serve {
        public static void main(String[] arguments) throws IOException {
            Broker broker = Broker.builder()
                    .port(Integer.parseInt(arguments[0]))
                    .threads(1)
                    .maxConnections(200)
                    .data(Path.of(arguments[1]))
                    .start();
            System.out.println();
            broker.stopped().join();
        }
    }

    @TempDir
    Path folder;

    private final int nearPort = LocalKafka.freePort();
    private final int farPort = LocalKafka.freePort();
    private final int kafkaPort = LocalKafka.freePort();
    private final Map<Fault, Process> processes = new EnumMap<>(Fault.class);
    private volatile boolean isLoading = true;

    @AfterEach
    void killAll() throws InterruptedException {
        for (Process process : processes.values()) {
            process.destroyForcibly().waitFor();
        }
    }

    @Test
    @Timeout(1800)
    void nothingIsLostAndOnlyKafkaGetsAnythingTwice() throws Exception {
        try (CuttableLink toNear = new CuttableLink(nearPort);
                CuttableLink toFar = new CuttableLink(farPort);
                CuttableLink toKafka = new CuttableLink(kafkaPort)) {
            for (Fault each : List.of(Fault.KILL_NEAR, Fault.KILL_FAR, Fault.KILL_KAFKA)) {
                start(each, toKafka);
            }
            try (KafkaClients kafka = new KafkaClients("127.0.0.1:" + toKafka.port);
                    SluiceClient near = SluiceClient.connect("127.0.0.1:" + nearPort);
                    SluiceClient far = SluiceClient.connect("127.0.0.1:" + farPort)) {
                kafka.createTopic("in", 3, Map.of());
                kafka.createTopic("out", 3, Map.of());
                far.admin().createQueue("all", QueueDefinition.empty().exclusive());
                near.admin()
                        .createBridge(
                                "push",
                                BridgeDefinition.to("sluice://127.0.0.1:" + toFar.port)
                                        .topic("push/#"));
                near.admin()
                        .createBridge(
                                "out",
                                BridgeDefinition.to("kafka://127.0.0.1:" + toKafka.port + "/out")
                                        .topic("out/#"));
                far.admin()
                        .createBridge("pull", BridgeDefinition.from("sluice://127.0.0.1:" + toNear.port + "/pull/%23"));
                far.admin().createBridge("in", BridgeDefinition.from("kafka://127.0.0.1:" + toKafka.port + "/in"));
                CompletableFuture<Integer> load = CompletableFuture.supplyAsync(() -> load(near, kafka));

                inflictFaults(List.of(toNear, toFar, toKafka), toKafka);

                isLoading = false;
                int count = load.join();
                checkFar(far, count);
                checkKafka(kafka, count);
            }
        }
    }

    @Test
    void aFilterThatTakesOneInAHundredKeepsTheRestOffTheLink() throws Exception {
        try (Broker source = Broker.builder()
                        .port(nearPort)
                        .data(folder.resolve("source"))
                        .start();
                Broker target =
                        Broker.builder().port(0).data(folder.resolve("target")).start();
                CuttableLink link = new CuttableLink(nearPort);
                SluiceClient publisher = SluiceClient.connect(source.address())) {
            SluiceAdmin admin = SluiceClient.builder(target.address()).admin();
            admin.createBridge(
                    "b",
                    BridgeDefinition.from("sluice://127.0.0.1:" + link.port + "/%23")
                            .where("n % 100 = 0"));
            long published = 0;
            for (int n = 0; n < 200_000; n++) {
                String body = "{\"n\":" + n + ",\"text\":\"" + "x".repeat(180) + "\"}";
                published += body.length();
                publisher.send(Message.of("t", body));
            }
            publisher.flush();
            KafkaBridgeTest.until(() -> admin.bridge("b").forwarded() == 2000);

            System.out.printf("the link carried %.2f%% of the bytes%n", 100.0 * link.bytes.sum() / published);
            assertThat(link.bytes.sum()).isLessThan(published / 50);
        }
    }

    private void inflictFaults(List<CuttableLink> links, CuttableLink toKafka) throws Exception {
        Random random = new Random(Long.getLong("sluice.seed", 1));
        for (int round = 0; round < Integer.getInteger("sluice.faults", 3); round++) {
            Thread.sleep(300 + random.nextInt(2000));
            Fault fault = Fault.values()[round < Fault.values().length ? round : random.nextInt(Fault.values().length)];
            if (fault == Fault.CUT) {
                links.forEach(link -> link.setCut(true));
                Thread.sleep(random.nextInt(1500));
                links.forEach(link -> link.setCut(false));
            } else {
                processes.get(fault).destroyForcibly().waitFor();
                start(fault, toKafka);
            }
        }
    }

    /** Returns how many events each bridge has been given. */
    private int load(SluiceClient near, KafkaClients kafka) {
        List<Future<?>> sent = new ArrayList<>();
        int n = 0;
        for (; isLoading; n++) {
            for (String bridge : List.of("push", "pull", "out")) {
                near.send(Message.of(bridge + "/" + n % KEYS, Integer.toString(n)));
            }
            sent.add(kafka.send("in", Integer.toString(n % KEYS), Integer.toString(n)));
            LockSupport.parkNanos(n % 10 == 0 ? 10_000_000 : 0);
        }
        near.flush();
        kafka.producer.flush();
        assertThat(sent).allSatisfy(each -> assertThat(each).succeedsWithin(Duration.ZERO));
        return n;
    }

    private static void checkFar(SluiceClient far, int count) throws InterruptedException {
        BlockingQueue<Message> got = new LinkedBlockingQueue<>();
        far.subscribe(SubscribeOptions.queue("all").window(4096), got::add);
        Map<String, Integer> last = new HashMap<>();
        for (int i = 0; i < 3 * count; i++) {
            Message event = got.take();
            int n = Integer.parseInt(event.text());
            boolean isFromKafka = event.topic().equals("in");
            // A bridge between brokers keeps the order of all, and one from Kafka that of each key.
            String stream = isFromKafka
                    ? event.headers().get("kafka-key")
                    : event.topic().substring(0, 4);
            int step = isFromKafka ? KEYS : 1;
            assertThat(n).as("the next of %s", stream).isEqualTo(last.getOrDefault(stream, n % step - step) + step);
            last.put(stream, n);
        }
        KafkaBridgeTest.until(
                () -> far.admin().bridges().allMatch(bridge -> bridge.lag().equals(OptionalLong.of(0))));
        assertThat(got).isEmpty();
    }

    private static void checkKafka(KafkaClients kafka, int count) {
        Function<ConsumerRecord<byte[], byte[]>, Integer> number =
                record -> Integer.parseInt(new String(record.value(), UTF_8));
        List<Integer> numbers = kafka
                .readUntil(
                        "out",
                        all -> all.size() >= count
                                && all.stream().map(number).distinct().count() == count)
                .stream()
                .map(number)
                .toList();
        for (List<Integer> ofKey : numbers.stream()
                .distinct()
                .collect(Collectors.groupingBy(n -> n % KEYS))
                .values()) {
            assertThat(ofKey).isSorted();
        }
        System.out.printf("%d events over each bridge, of which Kafka got %d twice%n", count, numbers.size() - count);
    }

    private void start(Fault victim, CuttableLink toKafka) throws IOException {
        if (victim == Fault.KILL_KAFKA) {
            processes.put(
                    victim,
                    LocalKafka.start(
                            kafkaPort,
                            folder.resolve("kafka"),
                            "advertised.listeners=CLIENT://127.0.0.1:" + toKafka.port,
                            "broker.session.timeout.ms=3000",
                            "broker.heartbeat.interval.ms=500"));
            return;
        }
        Process process = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "-Xmx384m",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Serve.class.getName(),
                        Integer.toString(victim == Fault.KILL_NEAR ? nearPort : farPort),
                        folder.resolve(victim.name()).toString())
                .redirectError(
                        ProcessBuilder.Redirect.appendTo(folder.resolve("log").toFile()))
                .start();
        processes.put(victim, process);
        assertThat(process.getInputStream().read())
                .as(Files.readString(folder.resolve("log")))
                .isEqualTo('\n');
    }
}

package io.sluice.kafka.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.broker.Broker;
import io.sluice.client.BridgeDefinition;
import io.sluice.client.Message;
import io.sluice.client.QueueDefinition;
import io.sluice.client.SluiceAdmin;
import io.sluice.client.SluiceClient;
import io.sluice.client.SubscribeOptions;
import io.sluice.kafkalocal.KafkaClients;
import io.sluice.kafkalocal.LocalKafka;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class KafkaBridgeTest {
    private static final int PORT = LocalKafka.freePort();
    private static final int SASL_PORT = LocalKafka.freePort();
    private static final String URL = "kafka://127.0.0.1:" + PORT + "/";
    private static final String PLAIN = "org.apache.kafka.common.security.plain.PlainLoginModule required ";

    private static Path kafkaData;
    private static Process server;
    private static KafkaClients kafka;

    private final BlockingQueue<Message> got = new LinkedBlockingQueue<>();
    private Broker broker;
    private SluiceClient client;
    private SluiceAdmin admin;

    @BeforeAll
    static void startKafka(@TempDir Path data) throws Exception {
        kafkaData = data;
        server = LocalKafka.start(
                PORT,
                data,
                "listeners=SASL://127.0.0.1:" + SASL_PORT,
                "listener.security.protocol.map=SASL:SASL_PLAINTEXT",
                "sasl.enabled.mechanisms=PLAIN",
                "listener.name.sasl.plain.sasl.jaas.config=" + PLAIN + "user_ann=\"the-right-one\";");
        kafka = new KafkaClients("127.0.0.1:" + PORT);
    }

    @AfterAll
    static void stopKafka() throws Exception {
        kafka.close();
        server.destroyForcibly().waitFor();
    }

    @BeforeEach
    void startBroker(@TempDir Path data) throws Exception {
        broker = Broker.builder()
                .port(0)
                .threads(1)
                .maxConnections(100)
                .maxFrameBytes(256 << 10)
                .data(data)
                .start();
        client = SluiceClient.connect(broker.address());
        admin = client.admin();
    }

    @AfterEach
    void stopBroker() {
        client.close();
        broker.close();
    }

    @Test
    void keysHeadersTimesAndTombstonesSurviveTheWayThroughAndNothingLoops() throws Exception {
        kafka.createTopic("in", 1, Map.of());
        long time = System.currentTimeMillis() - 5000;
        byte[] binary = {(byte) 0xFF, 0};
        ProducerRecord<byte[], byte[]> record =
                new ProducerRecord<>("in", 0, time, "k".getBytes(UTF_8), "{\"n\":1}".getBytes(UTF_8));
        record.headers().add("text", "é".getBytes(UTF_8)).add("raw", binary);
        kafka.producer.send(record).get();
        kafka.send("in", "unwanted", "{}").get();
        kafka.producer.send(new ProducerRecord<>("in", binary, null)).get();
        client.subscribe("in", "\"kafka-key\" = 'k' AND \"kafka-time\" < NOW() AND text = 'é'", got::add);

        admin.createBridge("out", BridgeDefinition.to(URL + "out"));
        admin.createBridge("back", BridgeDefinition.to(URL + "in"));
        admin.createBridge("again", BridgeDefinition.from(URL + "out"));
        admin.createBridge("in", BridgeDefinition.from(URL + "in").where("\"kafka-key\" IS DISTINCT FROM 'unwanted'"));

        assertThat(got.take().headers())
                .containsEntry("raw-base64", "/wA=")
                .containsEntry("kafka-time", Instant.ofEpochMilli(time).toString());
        List<ConsumerRecord<byte[], byte[]>> out = kafka.readUntil("out", all -> all.size() >= 2);
        assertThat(out.get(0).timestamp()).isEqualTo(time);
        assertThat(out.get(0).key()).isEqualTo(record.key());
        assertThat(out.get(0).value()).isEqualTo(record.value());
        assertThat(out.get(0).headers().lastHeader("raw").value()).isEqualTo(binary);
        assertThat(out.get(1).key()).isEqualTo(binary);
        assertThat(out.get(1).value()).isNull();
        until(() -> admin.bridge("again").looped() == 2);
        client.publish("last", "{}");
        assertThat(kafka.readUntil("in", all -> all.size() >= 4).get(3).key())
                .asString(UTF_8)
                .isEqualTo("last");
        assertThat(kafka.readUntil("out", all -> all.size() >= 3).get(2).key())
                .asString(UTF_8)
                .isEqualTo("last");
    }

    @Test
    void aFullBacklogPausesOnlyItsPartitionAndNewPartitionsAreRead() throws Exception {
        kafka.createTopic("parts", 1, Map.of());
        admin.createQueue(
                "small", QueueDefinition.empty().where("n >= 0").exclusive().maxBacklog(100_000));
        client.subscribe("parts", "other = 1", got::add);
        // Enough for several writes to be under way when the first is refused.
        int count = 15_000;
        for (int n = 0; n < count; n++) {
            Future<?> unused = kafka.send("parts", null, "{\"n\":" + n + "}");
        }
        kafka.producer.flush();
        admin.createBridge("b", BridgeDefinition.from(URL + "parts"));
        until(() -> admin.bridge("b").state().equals("paused")
                && admin.bridge("b").lag().orElse(0) > 100);

        kafka.admin
                .createPartitions(Map.of("parts", NewPartitions.increaseTo(2)))
                .all()
                .get();
        kafka.producer
                .send(new ProducerRecord<>("parts", 1, null, "{\"other\":1}".getBytes(UTF_8)))
                .get();
        assertThat(got.take().text()).contains("other");

        client.subscribe(SubscribeOptions.queue("small"), got::add);
        for (int n = 0; n < count; n++) {
            assertThat(got.take().text()).isEqualTo("{\"n\":" + n + "}");
        }
        until(() -> admin.bridge("b").lag().equals(OptionalLong.of(0)));
    }

    @Test
    void whatEitherSideFindsTooLargeBecomesADeadLetter() throws Exception {
        kafka.createTopic("large", 1, Map.of());
        kafka.createTopic("small", 1, Map.of("max.message.bytes", "50000"));
        client.subscribe("dead-letter/#", "", got::add);
        admin.createBridge("to", BridgeDefinition.to(URL + "small"));
        admin.createBridge("from", BridgeDefinition.from(URL + "large"));

        for (int size : new int[] {1, 300_000, 100_000, 2}) {
            kafka.send("large", "k", "x".repeat(size)).get();
        }

        assertThat(kafka.readUntil("small", all -> all.size() >= 2))
                .extracting(record -> record.value().length)
                .containsExactly(1, 2);
        assertThat(got.take().headers())
                .containsEntry("sluice-rejected-by", "from")
                .containsEntry("sluice-position", "0-2");
        assertThat(got.take().body()).hasSize(100_000);
    }

    @Test
    void aRecordWhoseChecksumIsWrongBecomesADeadLetter() throws Exception {
        kafka.createTopic("damaged", 1, Map.of());
        for (String body : List.of("before", "rotten", "after")) {
            kafka.send("damaged", null, body).get();
        }
        Path segment = kafkaData.resolve("damaged-0/00000000000000000000.log");
        try (FileChannel file = FileChannel.open(segment, StandardOpenOption.WRITE)) {
            file.write(
                    ByteBuffer.wrap(new byte[] {'g'}),
                    Files.readString(segment, ISO_8859_1).indexOf("rotten"));
        }
        client.subscribe("#", "", got::add);

        admin.createBridge("b", BridgeDefinition.from(URL + "damaged"));

        assertThat(got.take().text()).isEqualTo("before");
        Message letter = got.take();
        assertThat(letter.topic()).isEqualTo("dead-letter/b");
        assertThat(letter.headers()).containsEntry("sluice-position", "0-2");
        assertThat(letter.headers().get("sluice-reason")).contains("corrupt");
        assertThat(got.take().text()).isEqualTo("after");
    }

    @Test
    void aRecordThatKafkaRefusesCostsItsNeighboursNothing() throws Exception {
        kafka.createTopic("timed", 1, Map.of("message.timestamp.before.max.ms", "3600000"));
        client.subscribe("dead-letter/#", "", got::add);
        admin.createBridge("b", BridgeDefinition.to(URL + "timed").setting("linger.ms", "200"));

        List<Integer> days = List.of(0, 1, -1, -2, 0);
        for (int n = 0; n < days.size(); n++) {
            client.send(Message.of("t", "" + n)
                    .withHeader(
                            "kafka-time",
                            Instant.now().plus(Duration.ofDays(days.get(n))).toString()));
        }

        assertThat(List.of(got.take().text(), got.take().text())).containsExactly("2", "3");
        until(() -> admin.bridge("b").forwarded() == days.size());
        assertThat(kafka.readUntil("timed", all -> all.size() >= 3))
                .extracting(record -> new String(record.value(), UTF_8))
                .containsExactly("0", "1", "4");
    }

    @Test
    void theLatestIsWhereTheBridgeWasMade() throws Exception {
        kafka.createTopic("latest", 1, Map.of());
        kafka.send("latest", null, "before").get();
        BridgeDefinition latest = BridgeDefinition.from(URL + "latest").setting("auto.offset.reset", "latest");
        admin.createBridge("b", latest);
        admin.deleteBridge("b");
        kafka.send("latest", null, "after").get();
        client.subscribe("latest", "", got::add);

        admin.createBridge("b", latest);

        assertThat(got.take().text()).isEqualTo("after");
    }

    @Test
    void aWrongLoginTopicOrSettingIsReportedWhenItIsMade() throws Exception {
        kafka.createTopic("guarded", 1, Map.of());
        Function<String, BridgeDefinition> withLogin =
                login -> BridgeDefinition.from("kafka://127.0.0.1:" + SASL_PORT + "/guarded")
                        .setting("security.protocol", "SASL_PLAINTEXT")
                        .setting("sasl.mechanism", "PLAIN")
                        .setting("sasl.jaas.config", PLAIN + login);
        Map.of(
                        withLogin.apply("username=\"ann\" password=\"hunter2\";"),
                        "Authentication failed",
                        withLogin.apply("hunter2;"),
                        "Kafka: ",
                        BridgeDefinition.from(URL + "missing"),
                        "no topic 'missing'",
                        BridgeDefinition.from(URL + "guarded").where("n >"),
                        "cannot make",
                        BridgeDefinition.from(URL + "guarded").setting("max.poll.records", "many"),
                        "max.poll.records",
                        BridgeDefinition.to(URL + "guarded").setting("acks", "0"),
                        "cannot be given")
                .forEach((wrong, reason) -> assertThatThrownBy(() -> admin.createBridge("b", wrong))
                        .hasMessageContaining(reason)
                        .hasMessageNotContaining("hunter2"));

        client.subscribe("guarded", "", got::add);
        admin.createBridge("b", withLogin.apply("username=\"ann\" password=\"the-right-one\";"));
        kafka.send("guarded", null, "in").get();
        assertThat(got.take().text()).isEqualTo("in");
        assertThat(admin.bridge("b").toJson()).doesNotContain("the-right-one");
    }

    /** The test's timeout ends it. */
    static void until(BooleanSupplier condition) throws InterruptedException {
        while (!condition.getAsBoolean()) {
            Thread.sleep(20);
        }
    }
}

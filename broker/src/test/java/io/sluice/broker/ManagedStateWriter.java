package io.sluice.broker;

import static io.sluice.broker.StoredState.CENTURY;
import static io.sluice.broker.StoredState.CONTENT_TYPE;
import static io.sluice.broker.StoredState.SESSION_EXPIRY;
import static io.sluice.broker.StoredState.USER_PROPERTY;
import static io.sluice.broker.StoredState.json;
import static io.sluice.client.SubscribeOptions.queue;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.client.BridgeDefinition;
import io.sluice.client.Message;
import io.sluice.client.QueueDefinition;
import io.sluice.client.SetFilter;
import io.sluice.client.SluiceClient;
import io.sluice.client.Subscription;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.TreeMap;

/** Writes the folder that {@link ManagedStateTest} opens. {@code bin/record-release} runs it on a release's jars. */
final class ManagedStateWriter extends ManagedState {
    private static final int WILL_DELAY = 0x18;

    /** Of a CONNECT: a login, and a will of QoS 1. */
    private static final int WITH_WILL = 0xCC;

    private static final Map<String, String> CLAUSES = Map.of(
            "tumbling",
                    "COUNT(*) AS c, COUNT(DISTINCT n) AS d, SUM(n) AS s, AVG(n) AS a, STDDEV(n) > 0 AS v,"
                            + " MIN(n) AS lo, MAX(n) AS hi, FIRST(n) AS f, LAST(n) AS l %s WINDOW TUMBLING 1 MINUTE",
            "hopping", "SUM(n) AS s %s WINDOW HOPPING 2 MINUTES EVERY 1 MINUTE",
            "sliding", "SUM(n) AS s %s WINDOW SLIDING 1 MINUTE",
            "session", "SUM(n) AS s %s WINDOW SESSION 1 MINUTE",
            "change", "n %s ON CHANGE OF n",
            "throttle", "n %s AT MOST 2 PER 1 MINUTE",
            "silent", "n %s SILENT FOR 1 MINUTE",
            "followed", "$first.n AS f, n %s FOLLOWED BY n = 4 WITHIN 1 MINUTE",
            "unfollowed", "n %s NOT FOLLOWED BY n = 9 WITHIN 1 MINUTE");

    private final Path data;

    private ManagedStateWriter(Path data, Path scratch) {
        this.data = data;
        folder = scratch;
    }

    /** Takes the new folder, and one to work in. */
    public static void main(String[] arguments) throws Exception {
        ManagedStateWriter writer =
                new ManagedStateWriter(Files.createDirectory(Path.of(arguments[0])), Path.of(arguments[1]));
        try (AutoCloseable afterFailure = writer::closeAll) {
            writer.write();
            // To the broker, this is a kill.
            Runtime.getRuntime().halt(0);
        }
    }

    @Override
    Path data() {
        return data;
    }

    /** In two runs, so that the folder has both tables and a write-ahead log. */
    private void write() throws Exception {
        Receiver receiver = closeLater(new Receiver(RECEIVER_PORT));
        Broker peer = startPeer();
        reopen(posting());
        create("notes", on("notes"));
        writeSet();
        writeSettings();
        writeBackfill();
        writeRules();
        for (int i = 0; i < WIDE; i++) {
            create("wide-" + i, i == 0 ? on("wide").set("people") : on("wide"));
        }
        publishReading(1, 1);

        reopen(posting());
        publishReading(2, 2);
        publishReading(3, 2);
        publishReading(20, 3);
        writeBlockedRule();
        writeMatchLists();
        writeBackOff();
        create("once", on("once"));
        assertThat(postWithKey()).contains("\"published\":1");
        subject(2000, "mine/#").createQueue("subject", QueueDefinition.empty());
        ann.publish("mine/x", json(0));
        writeWills();
        writeBridges(peer);
        writeWebhook(receiver);
        until(() -> admin.rules().allMatch(rule -> rule.isBlocked() || rule.lag() == 0));
        admin.putFilter("people", SetFilter.of("expired", "n = 1").expiringAfter(Duration.ofSeconds(3)));
        // Nothing tells a client when the writes that follow its last answer are done.
        Thread.sleep(1500);
        writeFanOut();
    }

    private static QueueDefinition on(String pattern) {
        return QueueDefinition.empty().topic(pattern);
    }

    private void create(String name, QueueDefinition definition) {
        admin.createQueue(name, definition);
    }

    /** Keeps what the test cannot know beforehand. */
    private void note(String name, String value) {
        ann.publish(Message.of("notes", value).withHeader("name", name));
    }

    private void writeSet() {
        admin.loadFilters(
                "people", MANY.stream().map(id -> SetFilter.of(id, "n = 2")).iterator());
        admin.putFilter("people", SetFilter.of("ann", "n = 9"));
        admin.putFilter("people", SetFilter.of("seven", "n = 7").withTopic("wide"));
        admin.putFilter("people", SetFilter.of("deleted", "n = 1"));
    }

    private void writeMatchLists() {
        SetFilter replacement = SetFilter.of("ann", "n IN (1, 2)")
                .withTopic("alerts/+")
                .withPayload("{\"to\":\"é\"}")
                .expiringAt(FAR_AWAY);
        admin.loadFilters("people", List.of(replacement).iterator());
        admin.deleteFilter("people", "deleted");
        create("matched", on("alerts/#").set("people").exclusive());
        publish(ann, "alerts/x", 0, 3);
    }

    private void writeSettings() {
        create(
                "tuned",
                on("tuned/#")
                        .where("n >= 0")
                        .maxBacklog(4096)
                        .whenFull(QueueDefinition.WhenFull.DROP_OLDEST)
                        .expire(DECADE)
                        .ackTimeout(Duration.ofSeconds(77))
                        .retry(Duration.ofMillis(3), Duration.ofSeconds(9))
                        .maxTries(7));
    }

    /** Filling pauses at half of the backlog's limit. */
    private void writeBackfill() throws InterruptedException {
        for (int n = 0; n < 40; n++) {
            ann.publish("past", json(n) + " ".repeat(200));
        }
        create("filling", on("past").exclusive().maxBacklog(4096).fromEarliest());
        until(() -> admin.queue("filling").events() > 0);
        assertThat(admin.queue("filling").isBackfilling()).isTrue();
    }

    /** The last reading is within the lateness, so it waits in each rule's agenda. */
    private void writeRules() {
        create("rows", on("rules/#").exclusive());
        new TreeMap<>(CLAUSES)
                .forEach((name, clause) -> admin.createRule(
                        name,
                        "SELECT "
                                + clause.replace(
                                        "%s", "FROM 'readings' TIME BY at LATENESS 10 SECONDS GROUP BY device")));
    }

    private void writeBlockedRule() throws InterruptedException {
        create("full", on("copies").exclusive().maxBacklog(1));
        admin.createRule("blocked", "SELECT n FROM 'originals' USING SET people INTO 'copies'");
        admin.putFilter("people", SetFilter.of("copier", "n > 4").withTopic("originals"));
        ann.publish("originals", json(5));
        until(() -> admin.rule("blocked").isBlocked());
        ann.publish("originals", json(6));
    }

    private void writeBackOff() throws Exception {
        String pause = DECADE.toDays() + "d";
        assertThat(call("PUT /queues/patient", "{\"topic\":\"patient\",\"retry\":\"" + pause + ".." + pause + "\"}"))
                .contains(" 200 ");
        create("strict", on("alerts/#").set("people").maxTries(1));
        Subscription patient = ann.subscribe(queue("patient").manualAck(), got::add);
        Subscription strict = ann.subscribe(queue("strict").manualAck(), got::add);
        for (String topic : List.of("patient", "alerts/y")) {
            ann.publish(topic, json(1));
            next(got).nack();
        }
        until(() ->
                admin.queue("patient").delayed() == 1 && admin.queue("strict").deadLetters() == 1);
        patient.unsubscribe();
        strict.unsubscribe();
    }

    /** Both clients are still connected when the broker ends. */
    private void writeWills() throws IOException {
        create("wills", on("wills/#").exclusive());
        for (String name : List.of("prompt", "delayed")) {
            RawMqtt client = closeLater(new RawMqtt(RawText.port(broker), 5));
            long delay = name.equals("prompt") ? 0 : CENTURY.toSeconds();
            byte[] own = client.with(SESSION_EXPIRY, CENTURY.toSeconds());
            byte[] will = client.with(WILL_DELAY, delay, CONTENT_TYPE, "text/plain", USER_PROPERTY, "k", "é");
            assertThat(client.connect(WITH_WILL, 0, own, name, will, "wills/" + name, "gone", "ann", "pw"))
                    .isEqualTo("CONNACK");
        }
    }

    private void writeBridges(Broker peer) throws Exception {
        String url = "sluice://" + peer.address();
        create("arrived", on("pulled").exclusive());
        root.createBridge(
                "push",
                BridgeDefinition.to(url)
                        .topic("pushed/#")
                        .where("n > 0")
                        .setting("user", "bob")
                        .setting("password", "pw"));
        root.createBridge(
                "pull",
                BridgeDefinition.from("sluice://bob:pw@" + peer.address() + "/far")
                        .where("n > 0")
                        .into("pulled"));
        try (StoredState there = new StoredState(PEER_PORT)) {
            SluiceClient bob = there.client("bob");
            publish(bob, "far", 0, 2);
        }
        publish(ann, "pushed/x", 0, 2);
        until(() -> admin.queue("arrived").events() == 1
                && root.bridges()
                        .allMatch(bridge ->
                                bridge.forwarded() == 1 && bridge.lag().equals(OptionalLong.of(0))));
        peer.close();
        // The bridges go on calling this port, so nobody else may have it.
        closeLater(new ServerSocket(PEER_PORT, 50, InetAddress.getLoopbackAddress()));
        publish(ann, "pushed/x", 2, 4);

        assertThat(call("POST /inboxes/other:1?after=0-0", BATCH)).contains("\"5-7\"");
        note("store", storeId());
    }

    /** The journal is worked off in writes that are not synced at once. They are cut off, as a power cut may do. */
    private void writeFanOut() throws Exception {
        ann.publish("wide", json(7));
        Thread.sleep(100);
        // The file ends with the newest log's number and its synced length.
        ByteBuffer synced = ByteBuffer.wrap(Files.readAllBytes(data.resolve("db/SYNCED")));
        Path log = data.resolve("db/%06d.log".formatted(synced.getLong(synced.limit() - 2 * Long.BYTES)));
        long length = synced.getLong(synced.limit() - Long.BYTES);
        try (FileChannel file = FileChannel.open(log, StandardOpenOption.WRITE)) {
            assertThat(file.size())
                    .as("the log, with writes that are not synced")
                    .isGreaterThan(length);
            file.truncate(length);
        }
    }

    /** The post has no answer when the broker ends. */
    private void writeWebhook(Receiver receiver) throws InterruptedException {
        create("hook", on("hook").post(URI.create(receiver.url("/hook"))).secret(new String(Signatures.KEY, UTF_8)));
        ann.publish("hook", json(0));
        note("webhook-id", receiver.next().id());
    }
}

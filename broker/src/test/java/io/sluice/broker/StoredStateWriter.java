package io.sluice.broker;

import static io.sluice.broker.BrokerFixture.next;
import static io.sluice.broker.RawMqtt.RETAIN;
import static io.sluice.broker.StoreFixture.publish;
import static io.sluice.broker.StoredState.BINARY;
import static io.sluice.broker.StoredState.CENTURY;
import static io.sluice.broker.StoredState.CONTENT_TYPE;
import static io.sluice.broker.StoredState.CORRELATION_DATA;
import static io.sluice.broker.StoredState.LONG;
import static io.sluice.broker.StoredState.MESSAGE_EXPIRY;
import static io.sluice.broker.StoredState.MQTT_VERSIONS;
import static io.sluice.broker.StoredState.PAYLOAD_FORMAT;
import static io.sluice.broker.StoredState.PUBACK;
import static io.sluice.broker.StoredState.PUBCOMP;
import static io.sluice.broker.StoredState.PUBLISH_QOS_2;
import static io.sluice.broker.StoredState.PUBREC;
import static io.sluice.broker.StoredState.RECEIVE_MAXIMUM;
import static io.sluice.broker.StoredState.RESPONSE_TOPIC;
import static io.sluice.broker.StoredState.SESSION_EXPIRY;
import static io.sluice.broker.StoredState.SUBSCRIPTION_ID;
import static io.sluice.broker.StoredState.USERS;
import static io.sluice.broker.StoredState.USER_PROPERTY;
import static io.sluice.broker.StoredState.json;
import static io.sluice.broker.StoredState.price;
import static io.sluice.client.SubscribeOptions.durable;
import static io.sluice.client.SubscribeOptions.group;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.client.Message;
import io.sluice.client.SluiceClient;
import io.sluice.client.Subscription;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;

/** Has a released broker write the folders that {@link StoredStateTest} opens. {@code bin/record-release} runs it. */
final class StoredStateWriter {
    private static final String SETTINGS = "--port 0 --max-tries 3 --max-backlog 64k --retain orders/#=36500d"
            + " --retain logs/#=1k --keep-last prices/#=symbol --keep-last state/#=$topic";
    private static final int NO_LOCAL = 4;
    private static final int RETAIN_AS_PUBLISHED = 8;

    private final BlockingQueue<Message> got = new LinkedBlockingQueue<>();
    private final StoredState clients;

    private StoredStateWriter(Process broker) throws IOException {
        clients = new StoredState(
                Integer.parseInt(broker.inputReader(UTF_8).readLine().replaceFirst(".*:", "")));
    }

    /** Takes the release's launcher, and the start of the two new folders' paths. */
    public static void main(String[] arguments) throws Exception {
        write(arguments[0], Files.createDirectory(Path.of(arguments[1] + "-stopped")), false);
        write(arguments[0], Files.createDirectory(Path.of(arguments[1] + "-killed")), true);
    }

    /** In two runs, so that a killed folder has both tables and a write-ahead log. */
    private static void write(String launcher, Path folder, boolean kills) throws Exception {
        Process first = serve(launcher, folder);
        try {
            StoredStateWriter writer = new StoredStateWriter(first);
            writer.writeWithoutUsers();
            writer.clients.close();
        } finally {
            first.destroy();
        }
        assertThat(first.waitFor()).isZero();

        Process second = serve(launcher, folder, "--users", USERS.toString());
        StoredStateWriter writer;
        try {
            writer = new StoredStateWriter(second);
            writer.writeWithUsers();
        } finally {
            if (kills) {
                second.destroyForcibly();
            } else {
                second.destroy();
            }
        }
        assertThat(second.waitFor()).isEqualTo(kills ? 137 : 0);
        writer.clients.close();
        if (kills) {
            tearLastWrite(folder);
        }
    }

    private static Process serve(String launcher, Path folder, String... more) throws IOException {
        List<String> command = new ArrayList<>(List.of(launcher, "serve", "--data", folder.toString()));
        command.addAll(List.of(SETTINGS.split(" ", -1)));
        command.addAll(List.of(more));
        return new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
    }

    /** The last write is the purge of the deleted queue. Tearing it, as a power cut may, leaves that purge to do. */
    private static void tearLastWrite(Path folder) throws IOException {
        Path log = files(folder).stream()
                .filter(file -> file.toString().endsWith(".log"))
                .max(Comparator.naturalOrder())
                .orElseThrow();
        Files.write(log, Arrays.copyOf(Files.readAllBytes(log), (int) Files.size(log) - 10));
    }

    private static List<Path> files(Path folder) throws IOException {
        try (Stream<Path> files = Files.walk(folder)) {
            return files.toList();
        }
    }

    private void writeWithoutUsers() throws Exception {
        SluiceClient client = clients.client("ann");
        declare(client, "ownerless", "orders/#", "n = 0");
        declare(client, "deleted", "#", "n >= 0 AND ($topic LIKE 'orders/%' OR $topic = 'unwanted')");
        publish(client, "unwanted", 0, 3);
        writeHistory(client);
        writeLastValues(client);
        writeRetainedMessages();
    }

    private void writeWithUsers() throws Exception {
        writeDurableSubscriptions();
        writeGroup();
        writeStomp();
        declare(clients.client("ann"), "feed", "feed", "");
        assertThat(clients.produce(6)).containsExactly(2L, 3L, 5L);
        declare(clients.client("ann"), "inbox", "in/#", "");
        for (int version : MQTT_VERSIONS) {
            writeOutgoingInFlight(version);
            writeIncomingInFlight(version);
            writeOfflineSession(version);
        }
        writeSubscriptionOptions();
        writeSharedSubscription();
        writeSessionExpiry();
        // Nothing tells a client when the writes that follow its last answer are done.
        Thread.sleep(1500);
        clients.client("root").deleteSubscription("deleted");
        Thread.sleep(500);
    }

    private static void declare(SluiceClient client, String name, String pattern, String filter) {
        client.subscribe(pattern, filter, durable(name), message -> {}).unsubscribe();
    }

    private void writeHistory(SluiceClient client) throws InterruptedException {
        for (int n = 0; n < 10; n++) {
            Thread.sleep(5);
            String body = json(n) + " ".repeat(180);
            client.publish(Message.of("logs/app", body)
                    .withHeader("sent", "" + Instant.now().toEpochMilli()));
        }
    }

    private void writeLastValues(SluiceClient client) {
        List<String> symbols = List.of("\"A\"", "\"B\"", "\"A\"", "7", '"' + LONG + "1\"", '"' + LONG + "2\"");
        for (int n = 0; n < symbols.size(); n++) {
            client.publish("prices/x", price(symbols.get(n), n));
        }
        List<String> topics = List.of("state/a", "state/b", "state/a", "state/" + LONG);
        for (int n = 0; n < topics.size(); n++) {
            client.publish(topics.get(n), json(n));
        }
    }

    private void writeRetainedMessages() throws IOException {
        RawMqtt older = clients.mqtt(4);
        older.publish("kept/qos0", "zero", 0, RETAIN);
        older.publish("kept/replaced", "old", 1, RETAIN);
        older.publish("kept/replaced", "new", 2, RETAIN);
        older.publish("kept/cleared", "old", 1, RETAIN);
        older.publish("kept/cleared", "", 1, RETAIN);
        older.publish("kept/" + LONG, "long", 1, RETAIN);
        RawMqtt newer = clients.mqtt(5);
        newer.publish("kept/expired", "late", 1, RETAIN, MESSAGE_EXPIRY, 1L);
        publishWithProperties(newer, "kept/century", "rich", RETAIN);
    }

    private static void publishWithProperties(RawMqtt client, String topic, String body, int flags) throws IOException {
        byte[] reply = RawMqtt.bytes(RESPONSE_TOPIC, "replies", CORRELATION_DATA, "request 1");
        byte[] content = RawMqtt.bytes(PAYLOAD_FORMAT, 1, CONTENT_TYPE, "text/plain");
        byte[] headers = RawMqtt.bytes(USER_PROPERTY, "k", "é", USER_PROPERTY, "k", "again");
        client.publish(topic, body, 1, flags, MESSAGE_EXPIRY, CENTURY.toSeconds(), reply, content, headers);
    }

    private void writeDurableSubscriptions() throws InterruptedException {
        SluiceClient ann = clients.client("ann");
        SluiceClient bob = clients.client("bob");
        declare(ann, "billing", "orders/#", "n >= 2");
        declare(bob, "audit", "orders/#", "");
        declare(ann, "unused", "quiet/+", "n = 1");
        publish(ann, "orders/eu", 0, 4);
        ann.publish(Message.of("orders/ü", json(4)).withHeader("k", "é"));
        ann.publish(Message.of("orders/eu", "{\"n\":\"5\"}").asRow());
        ann.publish(Message.of("orders/eu", BINARY));

        Subscription billing =
                ann.subscribe("orders/#", "n >= 2", durable("billing").window(1).manualAck(), got::add);
        next(got).ack();
        assertThat(next(got).text()).isEqualTo(json(3));
        billing.unsubscribe();

        Subscription audit = bob.subscribe("orders/#", "", durable("audit").manualAck(), got::add);
        for (int n = 0; n < 7; n++) {
            Message message = next(got);
            if (n == 1 || n == 3) {
                message.ack();
            }
        }
        audit.unsubscribe();
    }

    private void writeGroup() throws InterruptedException {
        SluiceClient ann = clients.client("ann");
        Subscription member = ann.subscribe("jobs", "n < 10", group("workers").manualAck(), got::add);
        Subscription dead = ann.subscribe("dead-letter/#", "", got::add);
        ann.publish("jobs", json(0));
        for (int tries = 0; tries < 3; tries++) {
            next(got).nack();
        }
        assertThat(next(got).topic()).isEqualTo("dead-letter/workers");
        dead.unsubscribe();
        ann.publish("jobs", json(1));
        next(got).nack();
        next(got).nack();
        next(got);
        member.unsubscribe();
        ann.publish("jobs", json(2));
    }

    private void writeStomp() throws IOException {
        RawText stomp = clients.stomp("ann");
        stomp.frame("SUBSCRIBE", "id:1", "destination:/topic/news", "durable-subscription-name:news", "receipt:r");
        assertThat(stomp.next()).startsWith("RECEIPT");
        assertThat(stomp.frame("UNSUBSCRIBE", "id:1", "receipt:r").next()).startsWith("RECEIPT");
        for (String send : List.of("/queue/mail\n\nfirst", "/queue/mail\n\nsecond", "/topic/news\n\nheadline")) {
            stomp.write("SEND\nreceipt:r\npriority:4\ndestination:" + send + "\0");
            assertThat(stomp.next()).startsWith("RECEIPT");
        }
    }

    /** The subscriber is still connected when the broker ends. */
    private void writeOutgoingInFlight(int version) throws IOException {
        String topic = "out/" + version;
        RawMqtt subscriber = clients.session(version, "out-" + version, "CONNACK");
        subscriber.subscribe(topic, 2);
        RawMqtt publisher = clients.mqtt(version);
        List<String> bodies = List.of("acknowledged", "unacknowledged", "completed", "released", "unreceived");
        for (int id = 1; id <= bodies.size(); id++) {
            publisher.publish(topic, bodies.get(id - 1), id <= 2 ? 1 : 2, 0);
            assertThat(subscriber.next()).contains(bodies.get(id - 1));
            assertThat(subscriber.packetId).isEqualTo(id);
        }
        subscriber.send(PUBACK, (short) 1);
        assertThat(subscriber.send(PUBREC, (short) 3).next()).isEqualTo("PUBREL");
        subscriber.send(PUBCOMP, (short) 3);
        assertThat(subscriber.send(PUBREC, (short) 4).next()).isEqualTo("PUBREL");
    }

    /** The publisher is still connected when the broker ends. */
    private void writeIncomingInFlight(int version) throws IOException {
        RawMqtt publisher = clients.session(version, "in-" + version, "CONNACK");
        publisher.publish("in/" + version, "qos1", 1, 0);
        publisher.publish("in/" + version, "completed", 2, 0);
        publisher.send(PUBLISH_QOS_2, "in/" + version, (short) 7, publisher.with(), "unreleased".getBytes(UTF_8));
        assertThat(publisher.next()).isEqualTo("PUBREC");
    }

    private void writeOfflineSession(int version) throws IOException {
        String topic = "away/" + version;
        RawMqtt subscriber = clients.session(version, "away-" + version, "CONNACK");
        subscriber.subscribe(topic + "/all", 2);
        subscriber.subscribe(topic + "/qos0", 0);
        subscriber.subscribe("$where/n%20%3E%201/" + topic + "/where", 1);
        subscriber.disconnect();

        RawMqtt publisher = clients.mqtt(5);
        publisher.publish(topic + "/all", "zero", 0, 0);
        publisher.publish(topic + "/all", "one", 1, 0);
        publisher.publish(topic + "/all", "late", 1, 0, MESSAGE_EXPIRY, 1L);
        publisher.publish(topic + "/all", "two", 2, 0);
        publishWithProperties(publisher, topic + "/all", "rich", 0);
        publisher.publish(topic + "/qos0", "missed", 1, 0);
        publisher.publish(topic + "/where", json(1), 1, 0);
        publisher.publish(topic + "/where", json(2), 1, 0);
    }

    /** A receive maximum of 1 holds all but the first event in the backlog, the session's own among them. */
    private void writeSubscriptionOptions() throws IOException {
        RawMqtt subscriber = limitedSession("options");
        subscriber.subscribe(
                "options", 1 | NO_LOCAL | RETAIN_AS_PUBLISHED, SUBSCRIPTION_ID, 42, USER_PROPERTY, "selector", "n > 0");
        RawMqtt other = clients.mqtt(5);
        other.publish("options", json(1), 1, 0);
        assertThat(subscriber.next()).contains(json(1));
        assertThat(subscriber.publish("options", json(2), 1, 0)).isEqualTo("PUBACK");
        other.publish("options", json(3), 1, RETAIN);
        subscriber.disconnect();
    }

    private void writeSharedSubscription() throws IOException {
        RawMqtt offline = clients.session(4, "share-4", "CONNACK");
        offline.subscribe("$share/pool/tasks", 1);
        offline.disconnect();
        RawMqtt online = limitedSession("share-5");
        online.subscribe("$share/pool/tasks", 1);
        publish(clients.client("ann"), "tasks", 0, 2);
        assertThat(online.next()).contains(json(0));
    }

    private RawMqtt limitedSession(String clientId) throws IOException {
        return clients.session(
                5, clientId, "ann", "CONNACK", SESSION_EXPIRY, CENTURY.toSeconds(), RECEIVE_MAXIMUM, (short) 1);
    }

    /** The brief session outlasts this run of the broker, and little more. */
    private void writeSessionExpiry() throws IOException {
        for (String clientId : List.of("brief", "forever")) {
            long seconds = clientId.equals("brief") ? 10 : 0xFFFFFFFFL;
            RawMqtt subscriber = clients.session(5, clientId, "bob", "CONNACK", SESSION_EXPIRY, seconds);
            subscriber.subscribe("expiry", 1);
            subscriber.disconnect();
        }
        clients.mqtt(5).publish("expiry", "waiting", 1, 0);
    }
}

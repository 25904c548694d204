package io.sluice.broker;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.client.SluiceClient;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** The values and the clients that {@link StoredStateWriter} and {@link StoredStateTest} share. */
final class StoredState implements AutoCloseable {
    static final Path USERS = Path.of("src/test/data/users.txt");
    static final Duration CENTURY = Duration.ofDays(36_500);
    static final List<Integer> MQTT_VERSIONS = List.of(4, 5);

    /** Longer than the 256 bytes above which format 1 hashes a key. */
    static final String LONG = "long".repeat(75);

    static final byte[] BINARY = {0, (byte) 0xFF, (byte) 0x80, '\n'};

    // The first bytes of MQTT packets.
    static final int PUBLISH_QOS_2 = 0x34;
    static final int DUP = 8;
    static final int PUBACK = 0x40;
    static final int PUBREC = 0x50;
    static final int PUBREL = 0x62;
    static final int PUBCOMP = 0x70;

    // The ids of MQTT 5 properties.
    static final int PAYLOAD_FORMAT = 0x01;
    static final int MESSAGE_EXPIRY = 0x02;
    static final int CONTENT_TYPE = 0x03;
    static final int RESPONSE_TOPIC = 0x08;
    static final int CORRELATION_DATA = 0x09;
    static final int SUBSCRIPTION_ID = 0x0B;
    static final int SESSION_EXPIRY = 0x11;
    static final int RECEIVE_MAXIMUM = 0x21;
    static final int USER_PROPERTY = 0x26;

    private static final int WITH_LOGIN = 0xC0;

    private final Deque<AutoCloseable> opened = new ArrayDeque<>();
    private final int port;

    StoredState(int port) {
        this.port = port;
    }

    static String json(int n) {
        return "{\"n\":" + n + "}";
    }

    static String price(String symbol, int n) {
        return "{\"symbol\":" + symbol + ",\"n\":" + n + "}";
    }

    SluiceClient.Builder builder(String user) {
        return SluiceClient.builder("127.0.0.1:" + port).reconnect(false).login(user, "pw");
    }

    SluiceClient client(String user) {
        return closeLater(builder(user).connect());
    }

    RawText stomp(String user) throws IOException {
        RawText client = closeLater(new RawText(new Socket(InetAddress.getLoopbackAddress(), port)));
        client.frame("CONNECT", "accept-version:1.2", "client-id:app", "login:" + user, "passcode:pw");
        assertThat(client.next()).startsWith("CONNECTED");
        return client;
    }

    /** An MQTT client with a clean session. */
    RawMqtt mqtt(int version) throws IOException {
        RawMqtt client = closeLater(new RawMqtt(port, version));
        assertThat(client.connect(WITH_LOGIN | RawMqtt.CLEAN, 0, client.with(), "", "ann", "pw"))
                .isEqualTo("CONNACK");
        return client;
    }

    /** An MQTT client of ann's whose session lasts a century. */
    RawMqtt session(int version, String clientId, String expectedAnswer) throws IOException {
        return session(version, clientId, "ann", expectedAnswer, SESSION_EXPIRY, CENTURY.toSeconds());
    }

    RawMqtt session(int version, String clientId, String user, String expectedAnswer, Object... properties)
            throws IOException {
        RawMqtt client = closeLater(new RawMqtt(port, version));
        assertThat(client.connect(WITH_LOGIN, 0, client.with(properties), clientId, user, "pw"))
                .as(clientId)
                .isEqualTo(expectedAnswer);
        return client;
    }

    /** Sends events 1 to {@code count} as one producer, and returns the numbers of the refused. 2, 3 and 5 are large. */
    List<Long> produce(int count) throws IOException {
        List<Long> refused = new ArrayList<>();
        try (RawClient producer = new RawClient(port)) {
            producer.write(RawClient.MAGIC);
            producer.send(1, 1, 1, 0, 2, "sixteen bytes id", 4, "\3ann\2pw");
            producer.expect(2);
            for (int n = 1; n <= count; n++) {
                producer.send(
                        3, n, 0, "feed", json(n) + " ".repeat(List.of(2, 3, 5).contains(n) ? 100_000 : 0));
                for (RawClient.Frame answer = producer.next(); answer.type() != 4; answer = producer.next()) {
                    assertThat(answer.type()).as("REFUSED").isEqualTo(5);
                    refused.add(answer.number());
                }
            }
        }
        return refused;
    }

    <T extends AutoCloseable> T closeLater(T resource) {
        opened.push(resource);
        return resource;
    }

    @Override
    public void close() throws Exception {
        while (!opened.isEmpty()) {
            opened.pop().close();
        }
    }
}

package io.sluice.broker;

import static io.sluice.broker.internal.simulation.EmbeddedBroker.MAX_FRAME_BYTES;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.sluice.broker.internal.simulation.EmbeddedClient;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** How each protocol frames its input, bounds it and accounts for it. In these strings a character stands for a byte. */
class ProtocolInputTest extends EmbeddedFixture {
    private static final int MAX_MQTT_ITEMS = 65_536;
    private static final int MAX_HANDSHAKE_BYTES = 320 << 10;
    private static final String MQTT_CONNECT = packet(0x10, mqttFields("MQTT", 5, RawMqtt.CLEAN, (short) 0, 0, "id"));
    private static final String USER_PROPERTY = mqttFields(0x26, "", "");
    private static final String POST = "POST /topics/t HTTP/1.1\r\nHost: localhost\r\n";

    /** Each publishes {"n":1} and then {"n":2} to the topic t, and is answered with the third argument among others. */
    static Stream<Arguments> exchanges() {
        return Stream.of(
                argumentSet(
                        "native",
                        "native",
                        "\u00F5SLC" + "\0\0\0\4\1\1\1\0" + "\0\0\0\30\3\1" + "\0\1t\7{\"n\":1}" + "\0\1t\7{\"n\":2}",
                        "\4\2"),
                argumentSet(
                        "MQTT",
                        "mqtt",
                        MQTT_CONNECT
                                // Long enough for a length of two bytes.
                                + packet(0x30, mqttFields("t") + sized(USER_PROPERTY.repeat(24)) + "{\"n\":1}")
                                + packet(0x32, mqttFields("t", (short) 7, 0) + "{\"n\":2}")
                                + packet(0x82, mqttFields((short) 1, 0, "other", 0)),
                        "\0\7"),
                argumentSet(
                        "STOMP",
                        "stomp",
                        STOMP_CONNECT
                                + "\r\nBEGIN\ntransaction:a\n\n\0"
                                + "SEND\r\ndestination:t\r\ntransaction:a\r\n\r\n{\"n\":1}\0"
                                + "SEND\ndestination:t\ntransaction:a\ncontent-length:7\n\n{\"n\":2}\0"
                                + "COMMIT\ntransaction:a\nreceipt:done\n\n\0",
                        "receipt-id:done"),
                argumentSet(
                        "HTTP",
                        "http",
                        POST + "Content-Length: 7\r\n\r\n{\"n\":1}" + POST
                                + "Transfer-Encoding: chunked\r\n\r\n3\r\n{\"n\r\n4\r\n\":2}\r\n0\r\n\r\n",
                        "{\"published\":1}"));
    }

    @ParameterizedTest
    @MethodSource("exchanges")
    void inputMayBeSplitAtAnyByte(String protocol, String input, String answer) throws IOException {
        RawMqtt subscriber = cleanMqtt();
        subscriber.subscribe("t", 0);
        String whole = play(protocol, List.of(input), subscriber);
        assertThat(whole).contains(answer);

        for (int at = 1; at < input.length(); at++) {
            assertThat(play(protocol, List.of(input.substring(0, at), input.substring(at)), subscriber))
                    .as("split at %d", at)
                    .isEqualTo(whole);
        }
        assertThat(play(protocol, input.chars().mapToObj(Character::toString).toList(), subscriber))
                .isEqualTo(whole);
    }

    @ParameterizedTest
    @MethodSource("exchanges")
    void aConnectionThatEndsAtAnyByteGivesAllItsMemoryBack(String protocol, String input) {
        Map<String, Long> idle = broker.usedMemory();
        long mostUnfinished = 0;
        for (int end = 1; end <= input.length(); end++) {
            EmbeddedClient client = broker.connect(protocol).write(input.substring(0, end));
            mostUnfinished = Math.max(mostUnfinished, broker.unfinishedBytes());
            client.close();
            assertThat(broker.usedMemory()).as("ended after %d bytes", end).isEqualTo(idle);
        }
        assertThat(mostUnfinished).isPositive();
    }

    static Stream<Arguments> excesses() {
        String properties = sized(USER_PROPERTY.repeat(MAX_MQTT_ITEMS + 1));
        String tooManyItems = "limit of 65536 properties and topic filters";
        String largeSend = "SEND\ndestination:t\ntransaction:0\n\n" + "x".repeat(MAX_FRAME_BYTES * 3 / 4) + "\0";
        return Stream.of(
                // The header is enough: the broker must not wait for the rest.
                mqtt("packet", packet(0x30, "x".repeat(MAX_FRAME_BYTES + 1)).substring(0, 4), "(max-frame)"),
                mqtt("length field", "\60\200\200\200\200", "more than 4 bytes"),
                mqtt("PUBLISH properties", packet(0x32, mqttFields("t", (short) 1) + properties), tooManyItems),
                mqtt("PUBACK properties", packet(0x40, mqttFields((short) 1, 0) + properties), tooManyItems),
                mqtt("DISCONNECT properties", packet(0xE0, mqttFields(0) + properties), tooManyItems),
                mqtt(
                        "SUBSCRIBE filters",
                        packet(
                                0x82,
                                mqttFields((short) 1, 0) + mqttFields("t", 0).repeat(MAX_MQTT_ITEMS + 1)),
                        tooManyItems),
                mqtt(
                        "UNSUBSCRIBE filters",
                        packet(0xA2, mqttFields((short) 1, 0) + mqttFields("t").repeat(MAX_MQTT_ITEMS + 1)),
                        tooManyItems),
                argumentSet(
                        "STOMP handshake",
                        "stomp",
                        "CONNECT\nlogin:" + "x".repeat(MAX_HANDSHAKE_BYTES),
                        "handshake is longer than 327680 bytes"),
                stomp("frame", "SEND\ncontent-length:" + MAX_FRAME_BYTES + "\n\nx", "(max-frame)"),
                stomp("headers", "SEND\n" + numbered("h%d:\n", 1025), "more than 1024 headers"),
                stomp("open transactions", numbered("BEGIN\ntransaction:%d\n\n\0", 65), "64 are open"),
                stomp("bytes in transactions", "BEGIN\ntransaction:0\n\n\0" + largeSend.repeat(3), "twice max-frame"),
                stomp(
                        "receipt",
                        "SEND\ndestination:t\nreceipt:" + "x".repeat(4097) + "\n\n\0",
                        "limit of 4096 characters"),
                stomp(
                        "subscription id",
                        "SUBSCRIBE\ndestination:t\nid:" + "x".repeat(65_552) + "\n\n\0",
                        "limit of 65551 characters"),
                argumentSet("HTTP head", "http", POST + "Name: " + "x".repeat(64 << 10), "longer than 64 KiB"),
                argumentSet(
                        "HTTP body in chunks",
                        "http",
                        POST + "Transfer-Encoding: chunked\r\n\r\nfffff\r\n" + "x".repeat(MAX_FRAME_BYTES + 1),
                        "(max-frame)"),
                argumentSet(
                        "HTTP event to explain",
                        "http",
                        "POST /console/explain HTTP/1.1\r\nHost: localhost\r\nContent-Length: 524289\r\n\r\n",
                        "limit of 524288 bytes (an event to explain)"));
    }

    @ParameterizedTest
    @MethodSource("excesses")
    void inputBeyondALimitIsRefusedByNameAndGivesItsMemoryBack(String protocol, String input, String reason) {
        Map<String, Long> idle = broker.usedMemory();

        EmbeddedClient client = broker.connect(protocol).write(input);

        assertThat(client.read()).contains(reason);
        assertThat(client.hasEnded()).isTrue();
        assertThat(broker.unfinishedBytes()).as("while the socket lingers").isZero();
        client.close();
        assertThat(broker.usedMemory()).isEqualTo(idle);
    }

    @Test
    void anMqttHandshakeBeyondItsLimitIsEndedBeforeItIsWhole() {
        String connect = packet(0x10, "x".repeat(MAX_FRAME_BYTES));
        EmbeddedClient client = broker.connect("mqtt").write(connect.substring(0, MAX_HANDSHAKE_BYTES));
        assertThat(client.hasEnded()).isFalse();

        assertThat(client.write("x".repeat(8)).hasEnded()).isTrue();
        assertThat(broker.unfinishedBytes()).isZero();
    }

    @Test
    void theHeadersOfAnUnfinishedFrameAreChargedForTheirObjects() {
        String headers = numbered("h%d:\n", 100);

        stomp().write("SEND\n" + headers);
        long ofStomp = broker.unfinishedBytes();
        broker.connect("http").write(POST + headers.replace("\n", "\r\n"));

        assertThat(List.of(ofStomp, broker.unfinishedBytes() - ofStomp))
                .allMatch(bytes -> bytes > 10L * headers.length());
    }

    @Test
    void aStompTransactionIsChargedUntilItEnds() {
        EmbeddedClient client = stomp();
        String body = "x".repeat(MAX_FRAME_BYTES * 3 / 4);
        // Together these are beyond the limit on open transactions.
        for (String end : List.of("COMMIT", "ABORT", "COMMIT", "ABORT")) {
            client.write("BEGIN\ntransaction:a\n\n\0SEND\ndestination:t\ntransaction:a\n\n" + body + "\0");
            assertThat(broker.unfinishedBytes()).isGreaterThan(body.length());

            assertThat(client.write(end + "\ntransaction:a\nreceipt:1\n\n\0").read())
                    .startsWith("RECEIPT");
            assertThat(broker.unfinishedBytes()).isZero();
        }
    }

    @Test
    void pipelinedHttpRequestsStayUndecodedAndChargedUntilTheirTurn() {
        String request = "GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n";
        EmbeddedClient client = broker.connect("http");
        client.setStalled(true);

        client.write(request.repeat(20));
        assertThat(broker.unfinishedBytes()).isBetween(19L * request.length(), 25L * request.length());

        client.setStalled(false);
        assertThat(client.read().split("200 OK", -1)).hasSize(21);
        assertThat(broker.unfinishedBytes()).isZero();
    }

    @ParameterizedTest
    @MethodSource("exchanges")
    void aConnectionThatEndsWithItsAnswersUnreadGivesAllItsMemoryBack(String protocol, String input) {
        Map<String, Long> idle = broker.usedMemory();
        EmbeddedClient client = broker.connect(protocol);
        client.setStalled(true);

        client.write(protocol.equals("http") ? "GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n".repeat(200) : input);
        client.close();

        assertThat(broker.usedMemory()).isEqualTo(idle);
    }

    /** Returns the broker's answers. */
    private String play(String protocol, List<String> reads, RawMqtt subscriber) throws IOException {
        EmbeddedClient client = broker.connect(protocol);
        reads.forEach(client::write);
        client.close();
        assertThat(List.of(subscriber.next(), subscriber.next()))
                .as("%s", reads)
                .containsExactly("PUBLISH t {\"n\":1} 0", "PUBLISH t {\"n\":2} 0");
        return client.read();
    }

    private static Arguments mqtt(String name, String input, String reason) {
        return argumentSet("MQTT " + name, "mqtt", MQTT_CONNECT + input, reason);
    }

    private static Arguments stomp(String name, String input, String reason) {
        return argumentSet("STOMP " + name, "stomp", STOMP_CONNECT + input, reason);
    }

    private static String numbered(String format, int count) {
        return IntStream.range(0, count).mapToObj(format::formatted).collect(joining());
    }

    private static String packet(int firstByte, String content) {
        return (char) firstByte + sized(content);
    }

    private static String sized(String content) {
        return new String(RawMqtt.sized(content.getBytes(ISO_8859_1)), ISO_8859_1);
    }

    private static String mqttFields(Object... fields) {
        return new String(RawMqtt.bytes(fields), ISO_8859_1);
    }
}

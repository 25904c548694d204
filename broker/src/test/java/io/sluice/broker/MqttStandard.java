package io.sluice.broker;

import static io.sluice.broker.RawMqtt.CLEAN;
import static io.sluice.broker.RawMqtt.RETAIN;
import static io.sluice.broker.RawMqtt.bytes;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What both MQTT standards ask of a server, area by area. Numbers are the sections of version 5's. It runs on Sluice and on Mosquitto. */
abstract class MqttStandard extends StoreFixture {
    private static final int WILL = 4;

    @Retention(RetentionPolicy.RUNTIME)
    @ParameterizedTest(name = "version {0}")
    @ValueSource(ints = {4, 5})
    @interface BothVersions {}

    private int clients;

    /** Of a broker that is this test's own. */
    abstract int port();

    RawMqtt open(int version) throws IOException {
        return closeLater(new RawMqtt(port(), version));
    }

    RawMqtt connected(int version, Object... properties) throws IOException {
        RawMqtt client = open(version);
        assertThat(client.connect(CLEAN, 0, client.with(properties), "client" + clients++))
                .isEqualTo("CONNACK");
        return client;
    }

    RawMqtt subscribed(int version, String filter, int options) throws IOException {
        RawMqtt client = connected(version);
        assertThat(client.subscribe(filter, options)).isEqualTo("SUBACK 0" + (options & 3));
        return client;
    }

    /** Shows that nothing comes before an event that is published now. */
    void assertNothingMore(RawMqtt client) throws IOException {
        assertThat(client.subscribe("marker", 0)).isEqualTo("SUBACK 00");
        connected(4).publish("marker", "m", 1, 0);
        assertThat(client.next()).startsWith("PUBLISH marker m");
    }

    @BothVersions
    void connect_3_1_comesFirstAndOnceWithValidFlags(int version) throws Exception {
        assertThat(open(version).send(0xC0).last()).doesNotContain("PINGRESP");
        RawMqtt twice = connected(version);
        assertThat(twice.connect(CLEAN, 0, twice.with(), "again")).isIn("closed", "DISCONNECT 82");
        for (int flags : List.of(CLEAN | 1, CLEAN | WILL | 3 << 3)) {
            RawMqtt client = open(version);
            assertThat(client.connect(
                            flags,
                            0,
                            client.with(),
                            "c",
                            (flags & WILL) == 0 ? bytes() : bytes(client.with(), "w", "w")))
                    .isIn("closed", "CONNACK 81", "CONNACK 82");
        }
        assertThat(open(4).send(0x10, "MQTT", 9, CLEAN, (short) 0, "c").next()).isIn("CONNACK 1", "CONNACK 84");
    }

    @BothVersions
    void clientId_3_1_3_mayBeEmptyAndIsTakenOver(int version) throws Exception {
        RawMqtt nameless = open(version);
        assertThat(nameless.connect(CLEAN, 0, nameless.with(), "")).isEqualTo("CONNACK");
        assertThat(nameless.properties.containsKey(0x12)).isEqualTo(version == 5);
        assertThat(open(4).resume("")).isEqualTo("CONNACK 2");

        RawMqtt first = open(version);
        first.resume("same");
        assertThat(open(version).resume("same")).isEqualTo("CONNACK present");
        assertThat(first.last()).isIn("closed", "DISCONNECT 8e");
    }

    @BothVersions
    @Tag("slow")
    void keepAlive_3_1_2_10_endsASilentClientAndPublishesItsWill(int version) throws Exception {
        RawMqtt watcher = subscribed(version, "w", 0);
        RawMqtt silent = open(version);
        silent.connect(CLEAN | WILL, 1, silent.with(), "silent", silent.with(), "w", "gone");
        assertThat(silent.send(0xC0).next()).isEqualTo("PINGRESP");
        assertThat(silent.last()).isIn("closed", "DISCONNECT 8d");
        assertThat(watcher.next()).isEqualTo("PUBLISH w gone 0");
    }

    @BothVersions
    void will_3_1_2_5_isDroppedByDisconnectAndCanBeRetained(int version) throws Exception {
        RawMqtt watcher = subscribed(version, "w", 1);
        for (String body : List.of("polite", "abrupt")) {
            RawMqtt client = open(version);
            client.connect(CLEAN | WILL | 1 << 3 | 1 << 5, 0, client.with(), body, client.with(), "w", body);
            if (body.equals("polite")) {
                client.disconnect();
            }
            client.close();
        }
        assertThat(watcher.next()).isEqualTo("PUBLISH w abrupt 1");
        assertThat(subscribed(version, "w", 0).next()).isEqualTo("PUBLISH w abrupt 0 retain");
    }

    @BothVersions
    void qos_4_3_isTheLowerOfThePublishersAndTheSubscribers(int version) throws Exception {
        RawMqtt publisher = connected(version);
        for (int granted = 0; granted <= 2; granted++) {
            RawMqtt subscriber = subscribed(version, "t" + granted, granted);
            for (int qos = 0; qos <= 2; qos++) {
                assertThat(publisher.publish("t" + granted, "x", qos, 0))
                        .isEqualTo(List.of("", "PUBACK", "PUBREC").get(qos));
                assertThat(subscriber.next()).isEqualTo("PUBLISH t" + granted + " x " + Math.min(qos, granted));
            }
        }
    }

    @BothVersions
    void qos2_4_3_3_takesAnEventOnceEvenAcrossConnections(int version) throws Exception {
        RawMqtt subscriber = subscribed(version, "t", 0);
        for (int dup : List.of(0, 8)) {
            RawMqtt publisher = open(version);
            publisher.resume("p");
            assertThat(publisher
                            .send(0x34 | dup, "t", (short) 5, publisher.with(), bytes(0x61))
                            .next())
                    .isEqualTo("PUBREC");
            if (dup != 0) {
                assertThat(publisher.send(0x62, (short) 5).next()).isEqualTo("PUBCOMP");
            }
            publisher.close();
        }
        assertThat(subscriber.next()).isEqualTo("PUBLISH t a 0");
        assertNothingMore(subscriber);
    }

    @BothVersions
    void session_4_1_keepsSubscriptionsAndEventsUntilACleanStart(int version) throws Exception {
        RawMqtt first = open(version);
        assertThat(first.resume("s")).isEqualTo("CONNACK");
        first.subscribe("t", 2);
        first.disconnect();
        RawMqtt publisher = connected(version);
        // QoS 0 may still be kept while the client is leaving. By this one's answer, it has left.
        publisher.publish("elsewhere", "x", 1, 0);
        for (int qos = 0; qos <= 2; qos++) {
            publisher.publish("t", "q" + qos, qos, 0);
        }
        RawMqtt second = open(version);
        assertThat(List.of(second.resume("s"), second.next(), second.next()))
                .containsExactly("CONNACK present", "PUBLISH t q1 1", "PUBLISH t q2 2");

        RawMqtt third = open(version);
        assertThat(third.connect(CLEAN, 0, third.with(), "s")).isEqualTo("CONNACK");
        publisher.publish("t", "later", 1, 0);
        assertNothingMore(third);
        third.disconnect();
        assertThat(open(version).resume("s")).isEqualTo("CONNACK");
    }

    @BothVersions
    void retry_4_4_sendsWhatWasUnacknowledgedAgainWithItsPacketId(int version) throws Exception {
        RawMqtt first = open(version);
        first.resume("s");
        first.subscribe("t", 2);
        List<Integer> ids = new ArrayList<>();
        for (int qos : List.of(2, 1, 1)) {
            connected(version).publish("t", "n" + ids.size(), qos, 0);
            first.next();
            ids.add(first.packetId);
        }
        first.send(0x40, ids.get(1).shortValue());
        assertThat(first.send(0x50, ids.get(0).shortValue()).next()).isEqualTo("PUBREL");
        first.close();
        betweenConnections();

        RawMqtt second = open(version);
        assertThat(second.resume("s")).isEqualTo("CONNACK present");
        assertThat(second.next() + second.packetId).isEqualTo("PUBREL" + ids.get(0));
        assertThat(second.next() + second.packetId).isEqualTo("PUBLISH t n2 1 dup" + ids.get(2));
        assertNothingMore(second);
    }

    /** A broker that stores its sessions can restart here. */
    void betweenConnections() throws IOException {}

    @BothVersions
    void order_4_6_holdsForManyInFlight(int version) throws Exception {
        RawMqtt subscriber = subscribed(version, "t", 1);
        RawMqtt publisher = connected(version);
        for (int n = 1; n <= 15; n++) {
            publisher.send(0x32, "t", (short) n, publisher.with(), ("" + n).getBytes(UTF_8));
        }
        for (int n = 1; n <= 15; n++) {
            assertThat(publisher.next() + publisher.packetId).isEqualTo("PUBACK" + n);
            assertThat(subscriber.next()).isEqualTo("PUBLISH t " + n + " 1");
        }
    }

    @BothVersions
    void retained_3_3_1_3_isTheLastOfItsTopicUntilAnEmptyOne(int version) throws Exception {
        RawMqtt present = subscribed(version, "r/a", 0);
        RawMqtt publisher = connected(version);
        for (String event : List.of("r/a old", "r/a new", "r/b gone", "r/b ", "rb other", "r parent")) {
            publisher.publish(event.split(" ", -1)[0], event.split(" ", -1)[1], 1, RETAIN);
        }
        publisher.publish("r/a", "passing", 1, 0);
        assertThat(present.next()).isEqualTo("PUBLISH r/a old 0");
        betweenConnections();
        RawMqtt later = subscribed(version, "r/#", 2);
        assertThat(List.of(later.next(), later.next()))
                .containsExactlyInAnyOrder("PUBLISH r/a new 1 retain", "PUBLISH r parent 1 retain");
        assertThat(later.subscribe("r/a", 0) + " " + later.next()).isEqualTo("SUBACK 00 PUBLISH r/a new 0 retain");
        assertNothingMore(later);
    }

    @BothVersions
    void topics_4_7_haveWildcardsThatSkipDollarTopics(int version) throws Exception {
        Map<String, List<String>> expected = Map.of(
                "#",
                List.of("a", "a/b", "/a", "a/"),
                "+",
                List.of("a"),
                "a/#",
                List.of("a", "a/b", "a/"),
                "+/+",
                List.of("a/b", "/a", "a/"),
                "$x/+",
                List.of("$x/b"));
        for (Map.Entry<String, List<String>> filter : expected.entrySet()) {
            RawMqtt subscriber = subscribed(version, filter.getKey(), 0);
            RawMqtt publisher = connected(version);
            for (String topic : List.of("$x/b", "a", "a/b", "/a", "a/")) {
                publisher.publish(topic, "x", 1, 0);
            }
            for (String topic : filter.getValue()) {
                assertThat(subscriber.next()).as(filter.getKey()).isEqualTo("PUBLISH " + topic + " x 0");
            }
            assertNothingMore(subscriber);
        }
        assertThat(connected(version).subscribe("a/#/b", 0)).isIn("SUBACK 80", "SUBACK 8f", "closed", "DISCONNECT 81");
    }

    @BothVersions
    void subscribe_3_8_answersEachFilterReplacesAndUnsubscribes(int version) throws Exception {
        RawMqtt client = connected(version);
        assertThat(client.send(0x82, (short) 7, client.with(), "a", 2, "b", 0, "a", 1)
                                .next() + " " + client.packetId)
                .isEqualTo("SUBACK 02 00 01 7");
        assertThat(client.send(0xA2, (short) 8, client.with(), "b", "never").next())
                .isEqualTo(version == 5 ? "UNSUBACK 00 11" : "UNSUBACK");
        RawMqtt publisher = connected(version);
        publisher.publish("b", "x", 2, 0);
        publisher.publish("a", "x", 2, 0);
        assertThat(client.next()).isEqualTo("PUBLISH a x 1");
        assertNothingMore(client);
    }

    @BothVersions
    void errors_4_13_closeTheConnection(int version) throws Exception {
        byte[] none = open(version).with();
        Map<Integer, byte[]> bad = Map.of(
                0x30,
                bytes("a/+", none),
                0x31,
                bytes("a\0b", none),
                0x32,
                bytes("t", (short) 0, none),
                0x33,
                bytes("", (short) 1, none),
                0x34,
                bytes((short) 2, 0xC0, 0x80, (short) 1, none),
                0x36,
                bytes("t", (short) 1, none),
                0x80,
                bytes((short) 1, none, "t", 0),
                0x82,
                bytes((short) 1, none, "t", 3),
                0x60,
                bytes((short) 1),
                0x00,
                bytes());
        for (Map.Entry<Integer, byte[]> packet : bad.entrySet()) {
            RawMqtt client = connected(version).send(packet.getKey(), packet.getValue());
            assertThat(client.last()).as("%x", packet.getKey()).matches("closed|DISCONNECT (8[012]|90)");
        }
    }

    @BothVersions
    void shared_4_8_2_givesEachEventToOneMember(int version) throws Exception {
        RawMqtt publisher = connected(version);

        List<RawMqtt> members = List.of(subscribed(version, "$share/g/t", 1), subscribed(version, "$share/g/t", 1));
        RawMqtt other = subscribed(version, "$share/h/t", 0);
        for (String body : List.of("a", "b")) {
            publisher.publish("t", body, 1, 0);
            assertThat(other.next()).isEqualTo("PUBLISH t " + body + " 0");
        }
        assertThat(List.of(members.get(0).next(), members.get(1).next()))
                .containsExactlyInAnyOrder("PUBLISH t a 1", "PUBLISH t b 1");
        assertNothingMore(members.get(0));
    }

    @Test
    void properties_3_3_2_3_reachTheSubscriberUnchanged() throws Exception {
        RawMqtt subscriber = connected(5);
        subscriber.subscribe("t", 0, 0x0B, 42);
        connected(5)
                .publish(
                        "t",
                        "x",
                        1,
                        RETAIN,
                        0x01,
                        1,
                        0x03,
                        "text/plain",
                        0x08,
                        "reply",
                        0x09,
                        "id",
                        0x26,
                        "b",
                        "1",
                        0x26,
                        "a",
                        "2",
                        0x26,
                        "b",
                        "3");
        Map<Integer, String> expected =
                Map.of(0x01, "1", 0x03, "text/plain", 0x08, "reply", 0x09, "id", 0x26, "b=1,a=2,b=3");
        subscriber.next();
        assertThat(subscriber.properties).containsAllEntriesOf(expected).containsEntry(0x0B, "42");
        RawMqtt later = subscribed(5, "t", 0);
        later.next();
        assertThat(later.properties).isEqualTo(expected);
    }

    @Test
    void options_3_8_3_1_noLocalRetainAsPublishedAndRetainHandling() throws Exception {
        RawMqtt client = subscribed(5, "t", 4 | 8);
        client.publish("t", "own", 1, 0);
        connected(5).publish("t", "other", 1, RETAIN);
        assertThat(client.next()).isEqualTo("PUBLISH t other 0 retain");
        assertThat(client.subscribe("t", 1 << 4)).isEqualTo("SUBACK 00");
        assertNothingMore(client);
        assertNothingMore(subscribed(5, "t", 2 << 4));
        assertThat(subscribed(5, "t", 1 << 4).next()).isEqualTo("PUBLISH t other 0 retain");
    }

    @Test
    void expiry_3_1_2_11_2_and_3_3_2_3_3_endSessionsAndEvents() throws Exception {
        RawMqtt brief = open(5);
        brief.connect(0, 0, brief.with(0x11, 1000L), "brief");
        brief.disconnect(0, brief.with(0x11, 1L));
        RawMqtt away = open(5);
        away.resume("away");
        away.subscribe("t", 1);
        away.disconnect();
        connected(5).publish("t", "short", 1, RETAIN, 0x02, 1L);
        connected(5).publish("t", "long", 1, 0, 0x02, 100L);
        Thread.sleep(2500);

        assertThat(open(5).resume("brief")).isEqualTo("CONNACK");
        RawMqtt back = open(5);
        assertThat(back.resume("away") + " " + back.next()).isEqualTo("CONNACK present PUBLISH t long 1");
        assertThat(Integer.parseInt(back.properties.get(0x02))).isLessThan(100);
        assertNothingMore(subscribed(5, "t", 0));
        RawMqtt prolonging = connected(5);
        assertThat(prolonging.send(0xE0, 0, prolonging.with(0x11, 5L)).last()).isIn("DISCONNECT 82", "closed");
    }

    @Test
    void willDelay_3_1_3_2_2_isCancelledByAReconnect() throws Exception {
        RawMqtt watcher = subscribed(5, "w", 0);
        for (String id : List.of("returns", "stays away")) {
            RawMqtt client = open(5);
            client.connect(
                    WILL, 0, client.with(0x11, 100L), id, client.with(0x18, id.equals("returns") ? 1L : 2L), "w", id);
            client.disconnect(0x04);
            if (id.equals("returns")) {
                open(5).resume(id);
            }
        }
        assertNothingMore(watcher);
        assertThat(watcher.next()).isEqualTo("PUBLISH w stays away 0");
    }

    @Test
    void flowControl_4_9_isTheClientsToSet() throws Exception {
        RawMqtt client = connected(5, 0x21, (short) 1);
        client.subscribe("t", 1);
        for (String body : List.of("a", "b")) {
            connected(5).publish("t", body, 1, 0);
        }
        assertThat(client.next()).isEqualTo("PUBLISH t a 1");
        short id = (short) client.packetId;
        assertThat(client.send(0xC0).next()).isEqualTo("PINGRESP");
        assertThat(client.subscribe("u", 0)).isEqualTo("SUBACK 00");
        assertThat(client.send(0x40, id).next()).isEqualTo("PUBLISH t b 1");
    }

    @Test
    void packetSize_3_1_2_11_4_dropsWhatIsTooLargeForTheClient() throws Exception {
        RawMqtt client = connected(5, 0x27, 40L);
        client.subscribe("t", 0);
        for (int length : List.of(50, 34)) {
            connected(5).publish("t", "x".repeat(length), 1, 0);
        }
        assertThat(client.next()).isEqualTo("PUBLISH t " + "x".repeat(34) + " 0");
    }

    @Test
    void topicAlias_3_3_2_3_4_standsForItsTopic() throws Exception {
        RawMqtt subscriber = subscribed(5, "t", 0);
        RawMqtt publisher = connected(5);
        publisher.publish("t", "a", 1, 0, 0x23, (short) 1);
        publisher.publish("", "b", 1, 0, 0x23, (short) 1);
        assertThat(List.of(subscriber.next(), subscriber.next())).containsExactly("PUBLISH t a 0", "PUBLISH t b 0");
        assertThat(publisher.publish("t", "c", 1, 0, 0x23, (short) 1000)).isEqualTo("DISCONNECT 94");
        RawMqtt client = open(5);
        assertThat(client.connect(CLEAN, 0, client.with(0x15, "SCRAM"), "c")).isEqualTo("CONNACK 8c");
    }
}

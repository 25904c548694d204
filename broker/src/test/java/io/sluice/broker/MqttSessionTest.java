package io.sluice.broker;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.core.internal.syntax.TopicPattern;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A stored session's one queue, and wills. */
class MqttSessionTest extends EmbeddedFixture {
    private static final int PUBACK = 0x40;
    private static final int WILL = 0x04 | 0x08 | 0x20;

    private RawMqtt resume(String expected) throws IOException {
        RawMqtt client = mqtt();
        assertThat(client.resume("device")).isEqualTo(expected);
        return client;
    }

    private static List<String> take(RawMqtt client, int count) throws IOException {
        List<String> packets = new ArrayList<>();
        while (packets.size() < count) {
            packets.add(client.next());
        }
        assertNothingMore(client);
        return packets;
    }

    /** With a will of QoS 1 that is retained, after which it says that it is online. */
    private RawMqtt online(int flags, long expirySeconds, Object... willProperties) throws IOException {
        RawMqtt client = mqtt();
        assertThat(client.connect(
                        flags | WILL,
                        0,
                        client.with(0x11, expirySeconds),
                        "device",
                        client.with(willProperties),
                        "state",
                        "offline"))
                .startsWith("CONNACK");
        client.publish("state", "online", 1, RawMqtt.RETAIN);
        return client;
    }

    private String state() throws IOException {
        RawMqtt reader = cleanMqtt();
        reader.subscribe("state", 0);
        return take(reader, 1).get(0).split(" ", -1)[2];
    }

    @Test
    void itsOrderHoldsAcrossSubscriptionsAndACrash() throws IOException {
        RawMqtt device = resume("CONNACK");
        device.subscribe("t0", 1);
        device.subscribe("t1", 2);
        device.disconnect();
        RawMqtt publisher = cleanMqtt();
        for (int n = 0; n < 10; n++) {
            publisher.publish("t" + n % 2, "" + n, 1, 0);
        }
        broker.crash();
        assertThat(take(resume("CONNACK present"), 10))
                .isEqualTo(IntStream.range(0, 10)
                        .mapToObj(n -> "PUBLISH t" + n % 2 + " " + n + " 1")
                        .toList());
    }

    @Test
    void overlappingSubscriptionsGetOneCopyWithTheHighestQosAndAllIdentifiers() throws IOException {
        RawMqtt device = resume("CONNACK");
        device.subscribe("a/#", 0, 0x0B, 1);
        device.subscribe("a/+", 1, 0x0B, 2);
        device.subscribe("$where/n%3E1/+/b", 2, 0x0B, 3);
        cleanMqtt().publish("a/b", "{\"n\":2}", 2, 0);
        assertThat(device.next()).isEqualTo("PUBLISH a/b {\"n\":2} 2");
        assertThat(device.properties).containsOnlyKeys(0x0B);
        assertThat(device.properties.get(0x0B).split(",", -1)).containsExactlyInAnyOrder("1", "2", "3");
        cleanMqtt().publish("a/b", "{\"n\":1}", 2, 0);
        cleanMqtt().publish("a/b/c", "x", 2, 0);
        assertThat(take(device, 2)).containsExactly("PUBLISH a/b {\"n\":1} 1", "PUBLISH a/b/c x 0");
    }

    @Test
    void aSubscriptionOfQos0KeepsNothingWhileItIsOffline() throws IOException {
        RawMqtt device = resume("CONNACK");
        device.subscribe("kept", 1);
        device.subscribe("live", 0);
        device.disconnect();
        cleanMqtt().publish("live", "x", 1, 0);
        cleanMqtt().publish("kept", "y", 1, 0);
        assertThat(take(resume("CONNACK present"), 1)).containsExactly("PUBLISH kept y 1");
    }

    @Test
    void unsubscribingDropsOnlyThatSubscriptionsBacklogAndEndingDropsAll() throws IOException {
        RawMqtt device = mqtt();
        device.connect(0, 0, device.with(0x11, 1000L, 0x21, (short) 1), "device");
        device.subscribe("a", 1);
        device.subscribe("b", 1);
        for (String topic : List.of("a", "a", "b")) {
            cleanMqtt().publish(topic, "x", 1, 0);
        }
        assertThat(device.next()).isEqualTo("PUBLISH a x 1");
        short first = (short) device.packetId;
        assertThat(device.send(0xA2, (short) 2, device.with(), "a").next()).isEqualTo("UNSUBACK 00");
        assertThat(take(device.send(PUBACK, first), 1)).containsExactly("PUBLISH b x 1");
        assertThat(broker.queuesWith("$mqtt")).hasSize(2);
        device.disconnect(0, device.with(0x11, 0L));
        assertThat(broker.queuesWith("$mqtt")).isEmpty();
    }

    @Test
    void aSubscriptionCanGainAndLoseColumnsAndABadOneLeavesTheOld() throws IOException {
        RawMqtt device = resume("CONNACK");
        List<String> bodies = new ArrayList<>();
        for (Object[] asked : new Object[][] {{}, {0x26, "select", "n"}, {0x26, "selector", "n =="}, {}}) {
            device.subscribe("t", 1, asked);
            cleanMqtt().publish("t", "{\"n\":1,\"m\":2}", 1, 0);
            bodies.add(device.next().split(" ", -1)[2]);
            assertNothingMore(device.send(PUBACK, (short) device.packetId));
        }
        assertThat(bodies).containsExactly("{\"n\":1,\"m\":2}", "{\"n\":1}", "{\"n\":1}", "{\"n\":1,\"m\":2}");
        assertThat(broker.queuesWith("$mqtt")).hasSize(2);
    }

    @Test
    void aBroadcastReachesManySessionsInOrderWithTheirOwnEventsAcrossACrash() throws IOException {
        for (int i = 0; i < 100; i++) {
            RawMqtt device = mqtt();
            device.resume("d" + i);
            device.subscribe("all", 1);
            device.subscribe("+", i == 7 ? 1 : 0);
            device.disconnect();
        }
        for (String topic : List.of("all", "own", "all")) {
            cleanMqtt().publish(topic, "x", 1, 0);
        }
        broker.crash();
        for (int i = 0; i < 100; i++) {
            RawMqtt device = mqtt();
            device.resume("d" + i);
            assertThat(take(device, i == 7 ? 3 : 2))
                    .startsWith("PUBLISH all x 1")
                    .endsWith("PUBLISH all x 1");
        }
    }

    @Test
    void theWillOfACleanSessionIsPublishedOnceAfterACrashWithItsProperties() throws IOException {
        online(RawMqtt.CLEAN, 0, 0x03, "text/plain", 0x09, "key", 0x26, "why", "gone", 0x02, 500L);
        broker.crash();
        RawMqtt reader = cleanMqtt();
        reader.subscribe("state", 0);
        assertThat(reader.next()).isEqualTo("PUBLISH state offline 0 retain");
        assertThat(reader.properties).isEqualTo(Map.of(0x03, "text/plain", 0x09, "key", 0x26, "why=gone", 0x02, "500"));

        reader.publish("state", "later", 1, RawMqtt.RETAIN);
        broker.crash();
        assertThat(state()).isEqualTo("later");
    }

    @Test
    void aDelayedWillWaitsAfterACrashAndIsDroppedIfItsClientReturns() throws IOException {
        online(0, 1000, 0x18, 30L);
        broker.crash();
        broker.runFor(Duration.ofSeconds(29));
        assertThat(state()).isEqualTo("online");
        broker.runFor(Duration.ofSeconds(2));
        assertThat(state()).isEqualTo("offline");

        online(0, 1000, 0x18, 30L);
        broker.crash();
        resume("CONNACK present");
        broker.crash();
        broker.runFor(Duration.ofSeconds(60));
        assertThat(state()).isEqualTo("online");
    }

    @Test
    void aClientThatSaysGoodbyeLeavesNoWillAndOneThatReturnsIsOnline() throws IOException {
        online(RawMqtt.CLEAN, 0);
        RawMqtt again = online(RawMqtt.CLEAN, 0);
        assertThat(state()).isEqualTo("online");
        again.disconnect();
        broker.crash();
        assertThat(state()).isEqualTo("online");
    }

    @Test
    void aWillsTopicThatIsTooLongAndARepeatedPropertyAreRefused() throws IOException {
        RawMqtt client = mqtt();
        assertThat(client.connect(WILL, 0, client.with(), "c", client.with(), "t".repeat(32_768), "x"))
                .isEqualTo("CONNACK 90");
        assertThat(cleanMqtt().publish("t", "", 1, 0, 0x03, "a", 0x03, "b")).isEqualTo("DISCONNECT 82");
        assertThat(cleanMqtt().subscribe("t", 0, 0x0B, 1, 0x0B, 2)).isEqualTo("DISCONNECT 82");
        assertThat(mqtt().connect(0, 0, client.with(0x11, 1L, 0x11, 2L), "c")).isEqualTo("closed");
        assertThat(cleanMqtt().publish("t", "", 1, 0, 0x26, "k", "a", 0x26, "k", "b"))
                .isEqualTo("PUBACK");
    }

    @Test
    void retainedMessagesAreFoundByAnyPattern() throws IOException {
        Random random = new Random(18);
        RawMqtt client = cleanMqtt();
        Set<String> kept = new TreeSet<>();
        for (int i = 0; i < 1500; i++) {
            String topic = levels(random, "a", "ab", "é", "");
            boolean deletes = random.nextInt(5) == 0;
            client.publish(topic, deletes ? "" : "x", 0, RawMqtt.RETAIN);
            boolean unused = deletes ? kept.remove(topic) : kept.add(topic);
        }
        for (int i = 0; i < 60; i++) {
            String pattern =
                    i == 0 ? "#" : levels(random, "a", "ab", "é", "", "+", "+", "+", "+") + (i % 2 == 0 ? "/#" : "");
            List<String> expected = kept.stream()
                    .filter(TopicPattern.parse(pattern)::matches)
                    .map(topic -> "PUBLISH " + topic + " x 0 retain")
                    .toList();
            RawMqtt reader = cleanMqtt();
            reader.subscribe(pattern, 0);
            assertThat(take(reader, expected.size())).as(pattern).containsExactlyInAnyOrderElementsOf(expected);
        }
    }

    private static String levels(Random random, String... words) {
        String topic = random.ints(1 + random.nextInt(random.nextBoolean() ? 5 : 10), 0, words.length)
                .mapToObj(i -> words[i])
                .collect(Collectors.joining("/"));
        return topic.isEmpty() ? "a" : topic;
    }
}

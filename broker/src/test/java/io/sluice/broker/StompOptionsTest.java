package io.sluice.broker;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.broker.internal.simulation.EmbeddedClient;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** STOMP's message ids, and the headers and settings that Sluice adds. */
class StompOptionsTest extends EmbeddedFixture {
    private static List<String> ids(EmbeddedClient client) {
        return Pattern.compile("\nmessage-id:(.*)")
                .matcher(client.read())
                .results()
                .map(id -> id.group(1))
                .toList();
    }

    private EmbeddedClient subscriber(String version, String headers) {
        return broker.connect("stomp")
                .write("CONNECT\naccept-version:" + version + "\n\n\0SUBSCRIBE\n" + headers + "\n\n\0");
    }

    @Test
    void differentEventsHaveDifferentIdsOnAnyConnection() {
        List<EmbeddedClient> readers = Stream.of("a", "b")
                .map(topic -> subscriber("1.2", "id:1\ndestination:/topic/" + topic))
                .toList();
        stomp().write("SEND\ndestination:/topic/a\n\n\0SEND\ndestination:/topic/b\n\n\0");
        assertThat(readers.stream().flatMap(reader -> ids(reader).stream()))
                .hasSize(2)
                .doesNotHaveDuplicates();
    }

    @Test
    void aStalledSubscriberThatDropsItsOldestHoldsNoPublisher() {
        EmbeddedClient reader = subscriber("1.2\nsluice-drop-oldest:true", "id:1\ndestination:/topic/t");
        reader.setStalled(true);
        EmbeddedClient publisher = stomp();
        for (int n = 0; n < 100; n++) {
            assertThat(publisher
                            .write("SEND\ndestination:/topic/t\nreceipt:r\n\n" + "x".repeat(1000) + n + "\0")
                            .read())
                    .startsWith("RECEIPT");
        }
        reader.setStalled(false);
        assertThat(reader.read()).doesNotContain("x50\0").endsWith("x99\0");
    }

    @Test
    void aQueuesOwnAckTimeoutHoldsForAWorkerThatCameBeforeIt() {
        EmbeddedClient worker = subscriber("1.2", "id:1\ndestination:/queue/q\nack:client");
        stomp().write("SEND\ndestination:/queue/q\n\n\0");
        List<String> sent = ids(worker);
        broker.runFor(Duration.ofHours(2));
        assertThat(ids(worker)).isEmpty();

        String settings = "{\"ack_timeout\":2,\"max_tries\":5}";
        broker.connect("http")
                .write("PATCH /queues/q HTTP/1.0\r\nContent-Length: " + settings.length() + "\r\n\r\n" + settings);
        broker.runFor(Duration.ofSeconds(3));
        assertThat(ids(worker)).hasSize(1).isEqualTo(sent);
    }

    @ParameterizedTest
    @ValueSource(strings = {"1.0", "1.1", "1.2"})
    void aStoredEventKeepsItsIdAndCanBeAcknowledgedByIt(String version) {
        String durable = "id:d\ndestination:/topic/t\nack:client\nactivemq.subscriptionName:d";
        EmbeddedClient first = subscriber(version, durable);
        stomp().write("SEND\ndestination:/topic/t\n\n\0");
        List<String> sent = ids(first);
        first.close();

        EmbeddedClient second = subscriber(version, "id:other\ndestination:/topic/u\n\n\0SUBSCRIBE\n" + durable);
        assertThat(ids(second)).hasSize(1).isEqualTo(sent);
        second.write("ACK\nmessage-id:" + sent.get(0) + (version.equals("1.1") ? "\nsubscription:d" : "") + "\n\n\0")
                .close();
        assertThat(ids(subscriber(version, durable))).isEmpty();
    }
}

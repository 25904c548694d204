package io.sluice.broker;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.broker.internal.simulation.EmbeddedBroker;
import io.sluice.broker.internal.simulation.EmbeddedClient;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What the broker publishes of its own accord: wills, dead letters and the health check's probe. */
class OwnPublishesTest extends EmbeddedFixture {
    private static final int WILL = 4;
    private static final String FILLS_A_BUFFER = "x".repeat(2 * EmbeddedBroker.SUBSCRIBER_BUFFER_BYTES);

    @Test
    void aWillDoesNotWaitBehindASlowSubscriberToAnother() throws IOException {
        stallSubscriberTo("slow");
        RawMqtt quick = cleanMqtt();
        quick.subscribe("quick", 0);

        dieWithWill("slow", FILLS_A_BUFFER);
        dieWithWill("quick", "gone");

        assertThat(quick.next()).isEqualTo("PUBLISH quick gone 0");
    }

    @Test
    void aDeadLetterDoesNotWaitBehindASlowSubscriberToAnotherGroups() throws IOException {
        stallSubscriberTo("dead-letter/slow");
        RawMqtt quick = cleanMqtt();
        quick.subscribe("dead-letter/quick", 0);

        failOnce("slow", FILLS_A_BUFFER);
        failOnce("slow", "held");
        failOnce("quick", "poison");

        assertThat(quick.next()).isEqualTo("PUBLISH dead-letter/quick poison 0");
    }

    @Test
    void theHealthCheckDoesNotWaitBehindASlowSubscriber() throws IOException {
        stallSubscriberTo("#");
        dieWithWill("slow", FILLS_A_BUFFER);
        failOnce("slow", FILLS_A_BUFFER);

        assertThat(broker.connect("http")
                        .write("GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n")
                        .read())
                .startsWith("HTTP/1.1 200")
                .contains("{\"status\":\"ok\"}");
    }

    @Test
    void aDeadLetterKeepsTheMqttPropertiesOfItsContentButDoesNotExpire() throws IOException {
        RawMqtt reader = cleanMqtt();
        reader.subscribe("dead-letter/jobs", 1);

        failOnce("jobs", "poison", 0x01, 1, 0x02, 60L, 0x03, "text/plain", 0x08, "reply", 0x09, "id-7", 0x26, "k", "v");

        assertThat(reader.next()).isEqualTo("PUBLISH dead-letter/jobs poison 1");
        assertThat(reader.properties.remove(0x26)).startsWith("k=v,sluice-topic=jobs,sluice-offset=");
        assertThat(reader.properties).isEqualTo(Map.of(0x01, "1", 0x03, "text/plain", 0x08, "reply", 0x09, "id-7"));
    }

    private void stallSubscriberTo(String pattern) throws IOException {
        EmbeddedClient connection = broker.connect("mqtt");
        cleanMqtt(connection).subscribe(pattern, 0);
        connection.setStalled(true);
    }

    private void dieWithWill(String topic, String body) throws IOException {
        try (RawMqtt client = mqtt()) {
            assertThat(client.connect(RawMqtt.CLEAN | WILL, 0, client.with(), "", client.with(), topic, body))
                    .isEqualTo("CONNACK");
        }
    }

    /** Publishes an event to a group, whose only member dies with it. */
    private void failOnce(String group, String body, Object... properties) throws IOException {
        EmbeddedClient member = stomp().write("SUBSCRIBE\nid:1\nack:client\ndestination:/queue/" + group + "\n\n\0");
        assertThat(cleanMqtt().publish(group, body, 1, 0, properties)).isEqualTo("PUBACK");
        assertThat(member.read()).contains(body);
        member.close();
    }
}

package io.sluice.broker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.client.Message;
import io.sluice.client.SluiceClient;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Requests and replies between STOMP, MQTT 5 and the native client. The users may publish and read only under svc. */
class RequestReplyTest extends UsersFixture {
    private static final int RESPONSE_TOPIC = 0x08;
    private static final int CORRELATION_DATA = 0x09;

    @BeforeEach
    void start() throws IOException {
        startWith("ann publish=svc/# subscribe=svc/#", "bob publish=svc/# subscribe=svc/#", "eve subscribe=#");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aStompClientGetsItsReplyWithOrWithoutASubscription(boolean subscribes) throws Exception {
        client("eve").subscribe("#", "", got::add);
        SluiceClient service = client("bob");
        service.subscribe("svc/a", "", request -> service.send(request.reply("the answer")));
        RawText client = stomp("ann");
        client.next();
        if (subscribes) {
            client.frame("SUBSCRIBE", "id:7", "destination:/temp-queue/r");
        }

        client.frame("SEND", "destination:/topic/svc/a", "reply-to:/temp-queue/r", "correlation-id:a7");

        assertThat(client.next())
                .contains(
                        "destination:/temp-queue/r\n",
                        subscribes ? "subscription:7\n" : "subscription:/temp-queue/r\n",
                        "correlation-id:a7")
                .endsWith("the answer");
        String topic = next(got).headers().get("reply-to");
        assertThatThrownBy(() -> client("root").subscribe(topic, "", got::add))
                .hasMessageContaining("another connection's");
        assertThatThrownBy(() -> client("eve").publish(topic, "forged")).hasMessageContaining("may not publish");
        service.publish("svc/last", "");
        assertThat(next(got).topic()).isEqualTo("svc/last");
    }

    @Test
    void mqttsPropertiesAreTheOthersHeadersWhichFiltersStillDoNotSee() throws Exception {
        SluiceClient service = client("bob");
        service.subscribe("svc/a", "\"reply-to\" IS NULL", request -> service.send(request.reply("native")));
        RawMqtt device = mqtt("ann");
        device.subscribe("svc/device/#", 0);

        device.publish("svc/a", "?", 0, 0, RESPONSE_TOPIC, "svc/device/answers", CORRELATION_DATA, "\0\1");
        assertThat(device.next()).startsWith("PUBLISH svc/device/answers native");
        assertThat(device.properties).containsEntry(CORRELATION_DATA, "\0\1");

        CompletableFuture<Message> reply = CompletableFuture.supplyAsync(() -> service.request(
                Message.of("svc/device/questions", "?").withHeader("correlation-id", "a7"), Duration.ofSeconds(20)));
        device.next();
        device.publish(
                device.properties.get(RESPONSE_TOPIC),
                "mqtt",
                1,
                0,
                CORRELATION_DATA,
                device.properties.get(CORRELATION_DATA));
        assertThat(reply.join().toString()).endsWith("{correlation-id=a7} mqtt");
        assertThatThrownBy(() -> service.request(Message.of("svc/nobody", "?"), Duration.ofMillis(10)))
                .hasMessageContaining("no reply came");
    }
}

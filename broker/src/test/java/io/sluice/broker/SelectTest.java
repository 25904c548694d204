package io.sluice.broker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.client.Message;
import io.sluice.client.SluiceClient;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.SubscribeOptions;
import java.io.IOException;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A subscriber's columns, in every protocol. */
class SelectTest extends HttpFixture {
    private static final String COLUMNS = "a.b, n * 2 AS twice";
    private static final String EVENT = json("{`a`:{`b`:`x`},`n`:4,`rest`:true}");
    private static final String ROW = json("{`b`:`x`,`twice`:8}");

    private SluiceClient client;

    @BeforeEach
    void begin() throws IOException {
        client = restart(storing().retain("t", Duration.ofDays(1)));
    }

    @Test
    void eachSubscriptionOfAConnectionGetsItsOwnColumns() throws Exception {
        BlockingQueue<Message> whole = new LinkedBlockingQueue<>();
        client.subscribe("t", "rest", SubscribeOptions.live().select(COLUMNS), got::add);
        client.subscribe("t", "", whole::add);
        client.publish("t", EVENT);
        assertThat(next(got).text()).isEqualTo(ROW);
        assertThat(next(whole).text()).isEqualTo(EVENT);
    }

    @Test
    void aQueueAndAHistoryKeepTheWholeEvent() throws Exception {
        client.subscribe("t", "", SubscribeOptions.durable("d").select("n"), got::add)
                .unsubscribe();
        client.publish("t", EVENT);
        client.subscribe("t", "", SubscribeOptions.durable("d").select(COLUMNS), got::add);
        client.subscribe("t", "", SubscribeOptions.fromOffset(0).select(COLUMNS), got::add);
        assertThat(take(2)).extracting(Message::text).containsOnly(ROW);
    }

    @Test
    void badColumnsAreRefused() {
        assertRefused(
                () -> client.subscribe("t", "", SubscribeOptions.live().select("COUNT(*)"), got::add),
                Code.BAD_FILTER,
                "aggregates take a rule");
        assertRefused(
                () -> client.subscribe("t", "", SubscribeOptions.live().select("x".repeat(5000)), got::add),
                Code.TOO_LARGE,
                "4096");
    }

    @Test
    void overStomp() throws Exception {
        RawText stomp = closeLater(RawText.to(broker)).frame("CONNECT", "accept-version:1.2", "host:h");
        stomp.next();
        assertThat(stomp.frame("SUBSCRIBE", "id:1", "destination:/topic/t", "select:" + COLUMNS, "receipt:r")
                        .next())
                .startsWith("RECEIPT");
        client.publish("t", EVENT);
        assertThat(stomp.next()).endsWith(ROW);
    }

    @Test
    void overServerSentEvents() throws Exception {
        client.publish("t", EVENT);
        assertThat(call("GET /subscribe?topic=t&from=earliest&until=now&select=" + URLEncoder.encode(COLUMNS, UTF_8))
                        .ok())
                .contains(ROW);
    }

    @Test
    void overMqttAlsoAfterARestart() throws Exception {
        try (RawMqtt mqtt = new RawMqtt(RawText.port(broker), 4)) {
            mqtt.resume("device");
            mqtt.subscribe("$select/" + COLUMNS + "/t", 1);
        }
        restart(storing()).publish("t", EVENT);
        RawMqtt mqtt = closeLater(new RawMqtt(RawText.port(broker), 4));
        mqtt.resume("device");
        assertThat(mqtt.next()).startsWith("PUBLISH t " + ROW);
    }
}

package io.sluice.broker;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.broker.internal.simulation.EmbeddedBroker;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Idempotency keys, with a simulated clock and disk. */
class IdempotencyTest {
    private static final String PUBLISHED = "{\"published\":1}";
    private static final String DUPLICATE = "{\"published\":0,\"duplicate\":true}";
    private static final String KEY = "Idempotency-Key: k";

    private final EmbeddedBroker broker = new EmbeddedBroker();

    @AfterEach
    void stop() {
        broker.close();
    }

    private String request(String line, String header, String body) {
        return broker.connect("http")
                .write(line + " HTTP/1.1\r\nHost: localhost\r\n" + header + "\r\nContent-Length: " + body.length()
                        + "\r\n\r\n" + body)
                .read();
    }

    private String post(String target, String header) {
        return request("POST /topics/" + target, header, "{}");
    }

    @Test
    void aKeyCountsOnItsTopicForAWeekWhateverCrashes() throws IOException {
        assertThat(post("t", KEY)).contains(PUBLISHED);
        assertThat(post("other", KEY)).contains(PUBLISHED);
        broker.advanceClock(Duration.ofDays(7));
        broker.crash();
        assertThat(post("t", KEY)).contains(DUPLICATE);
        assertThat(post("t?idempotency-header=X-Delivery", "x-delivery: k")).contains(DUPLICATE);
        broker.advanceClock(Duration.ofDays(1));
        assertThat(post("t", KEY)).contains(PUBLISHED);
    }

    @Test
    void aRequestThatIsRefusedDoesNotUseItsKeyUp() {
        assertThat(request("PUT /queues/q", "A: b", "{\"max_backlog\":1}")).startsWith("HTTP/1.1 200");
        assertThat(post("t", KEY)).startsWith("HTTP/1.1 507");
        assertThat(request("DELETE /queues/q", "A: b", "")).startsWith("HTTP/1.1 200");
        assertThat(request("POST /topics/t", KEY, "{")).startsWith("HTTP/1.1 400");
        broker.failWrites();
        assertThat(post("t", KEY)).startsWith("HTTP/1.1 507");
        broker.mendDisk();
        assertThat(post("t", KEY)).contains(PUBLISHED);
    }

    @Test
    void aKeyThatIsMissingEmptyOrTooLongIsRefused() {
        assertThat(post("t?idempotency-header=x-delivery", KEY)).contains("400", "no header 'x-delivery'");
        assertThat(post("t", "Idempotency-Key:")).contains("400", "1 to 1024 bytes");
        assertThat(post("t", KEY + "k".repeat(1024))).contains("400", "1 to 1024 bytes");
    }
}

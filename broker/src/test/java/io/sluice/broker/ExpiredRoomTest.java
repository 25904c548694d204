package io.sluice.broker;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.broker.internal.simulation.EmbeddedBroker;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** Expired messages make way for a new one, though the periodic sweep has not come to them yet. */
class ExpiredRoomTest extends EmbeddedFixture {
    private static final int MESSAGE_EXPIRY = 0x02;
    private static final String QUOTA_EXCEEDED = "PUBACK 97";

    /** A backlog has room for one of these. */
    private static final String LARGE = "x".repeat(EmbeddedBroker.MAX_BACKLOG_BYTES * 2 / 3);

    @Test
    void inASessionsBacklog() throws IOException {
        RawMqtt subscriber = mqtt();
        subscriber.resume("away");
        subscriber.subscribe("#", 1);
        subscriber.disconnect();

        publishUntilTheFirstExpires(0);

        subscriber = mqtt();
        subscriber.resume("away");
        assertThat(subscriber.next()).startsWith("PUBLISH new ");
        assertNothingMore(subscriber);
    }

    @Test
    void amongRetainedMessages() throws IOException {
        publishUntilTheFirstExpires(RawMqtt.RETAIN);

        RawMqtt subscriber = cleanMqtt();
        subscriber.subscribe("#", 1);
        assertThat(subscriber.next()).startsWith("PUBLISH new ");
        assertNothingMore(subscriber);
    }

    private void publishUntilTheFirstExpires(int flags) throws IOException {
        RawMqtt publisher = cleanMqtt();
        assertThat(publisher.publish("old", LARGE, 1, flags, MESSAGE_EXPIRY, 10L))
                .isEqualTo("PUBACK");
        broker.advanceClock(Duration.ofSeconds(9));
        assertThat(publisher.publish("early", LARGE, 1, flags)).isEqualTo(QUOTA_EXCEEDED);
        broker.advanceClock(Duration.ofSeconds(1));
        assertThat(publisher.publish("new", LARGE, 1, flags)).isEqualTo("PUBACK");
    }
}

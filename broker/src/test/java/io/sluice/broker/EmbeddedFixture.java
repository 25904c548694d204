package io.sluice.broker;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.broker.internal.simulation.EmbeddedBroker;
import io.sluice.broker.internal.simulation.EmbeddedClient;
import java.io.IOException;
import org.junit.jupiter.api.AutoClose;

/** A broker with no sockets and no threads, on which a test never has to wait. */
abstract class EmbeddedFixture {
    static final String STOMP_CONNECT = "CONNECT\naccept-version:1.2\n\n\0";

    @AutoClose
    final EmbeddedBroker broker = new EmbeddedBroker();

    /** An MQTT 5 client that has yet to send its CONNECT. */
    RawMqtt mqtt() {
        return new RawMqtt(broker.connect("mqtt"), 5);
    }

    RawMqtt cleanMqtt() throws IOException {
        return cleanMqtt(broker.connect("mqtt"));
    }

    static RawMqtt cleanMqtt(EmbeddedClient connection) throws IOException {
        RawMqtt client = new RawMqtt(connection, 5);
        assertThat(client.connect(RawMqtt.CLEAN, 0, client.with(), "")).isEqualTo("CONNACK");
        return client;
    }

    EmbeddedClient stomp() {
        EmbeddedClient client = broker.connect("stomp").write(STOMP_CONNECT);
        assertThat(client.read()).startsWith("CONNECTED");
        return client;
    }

    static void assertNothingMore(RawMqtt client) throws IOException {
        assertThat(client.send(0xC0).next()).isEqualTo("PINGRESP");
    }
}

package io.sluice.amqp.internal;

import io.sluice.broker.Broker;
import jakarta.jms.JMSException;
import jakarta.jms.Session;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;

/** The values and the broker that {@link JmsStateWriter} and {@link JmsStateTest} share. */
abstract class JmsState extends JmsFixture {
    static final Duration CENTURY = Duration.ofDays(36_500);
    static final byte[] BINARY = {0, (byte) 0xFF, (byte) 0x80, '\n'};

    /** One of each type that a JMS property can have. */
    static final Map<String, Object> PROPERTIES = Map.of(
            "yes", true, "b", (byte) -1, "s", (short) 2, "i", 3, "l", 1L << 40, "f", 1.5f, "d", 2.25, "digits", "7");

    Broker broker;

    @Override
    String address() {
        return broker.address();
    }

    void reopen(Path data) throws Exception {
        closeAll();
        broker =
                closeLater(Brokers.sluice(data).retain("dead-letter/#", CENTURY).start());
    }

    /** Of the client whose id is app. */
    Session namedSession() throws JMSException {
        return connect("&jms.clientID=app").createSession();
    }
}

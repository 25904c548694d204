package io.sluice.amqp.internal;

import io.sluice.broker.Broker;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;

class SluiceJmsTest extends JmsScenarios {
    private static Broker broker;

    @BeforeAll
    static void start(@TempDir Path data) throws Exception {
        broker = Brokers.sluice(data).start();
    }

    @AfterAll
    static void stop() {
        broker.close();
    }

    @Override
    String address() {
        return broker.address();
    }
}

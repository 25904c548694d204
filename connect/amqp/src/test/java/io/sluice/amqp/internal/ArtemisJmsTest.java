package io.sluice.amqp.internal;

import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;

/** Shows that the scenarios ask for nothing that is Sluice's own. */
@Tag("slow")
class ArtemisJmsTest extends JmsScenarios {
    private static Brokers.Artemis artemis;

    @BeforeAll
    static void start() throws Exception {
        artemis = Brokers.Artemis.start();
    }

    @AfterAll
    static void stop() {
        artemis.close();
    }

    @Override
    String address() {
        return artemis.address();
    }
}

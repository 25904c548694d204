package io.sluice.amqp.internal;

import io.sluice.broker.Broker;
import java.nio.file.Path;
import org.apache.activemq.artemis.core.config.impl.ConfigurationImpl;
import org.apache.activemq.artemis.core.server.embedded.EmbeddedActiveMQ;

/** The two brokers, in this process. */
final class Brokers {
    private Brokers() {}

    static Broker.Builder sluice(Path data) {
        return Broker.builder().port(0).threads(1).maxConnections(200).data(data);
    }

    /** It keeps nothing on disk. */
    record Artemis(EmbeddedActiveMQ server, String address) implements AutoCloseable {
        static Artemis start() throws Exception {
            EmbeddedActiveMQ server = new EmbeddedActiveMQ()
                    .setConfiguration(new ConfigurationImpl()
                            .setPersistenceEnabled(false)
                            .setSecurityEnabled(false)
                            .setJMXManagementEnabled(false)
                            .addAcceptorConfiguration("amqp", "tcp://127.0.0.1:0?protocols=AMQP"))
                    .start();
            return new Artemis(
                    server,
                    "127.0.0.1:"
                            + server.getActiveMQServer()
                                    .getRemotingService()
                                    .getAcceptor("amqp")
                                    .getActualPort());
        }

        @Override
        public void close() {
            try {
                server.stop();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        }
    }
}

package io.sluice.peers;

import io.sluice.bench.internal.MeasuredBroker;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.apache.activemq.artemis.api.core.QueueConfiguration;
import org.apache.activemq.artemis.api.core.RoutingType;
import org.apache.activemq.artemis.api.core.client.ActiveMQClient;
import org.apache.activemq.artemis.api.core.client.ClientMessage;
import org.apache.activemq.artemis.api.core.client.ClientProducer;
import org.apache.activemq.artemis.api.core.client.ClientSession;
import org.apache.activemq.artemis.api.core.client.ServerLocator;
import org.apache.activemq.artemis.core.config.impl.ConfigurationImpl;
import org.apache.activemq.artemis.core.server.embedded.EmbeddedActiveMQ;

/** An embedded Artemis over TCP, tuned as its manual says: no persistence, no security, the core API, pre-acknowledgement. */
public final class ArtemisBroker implements MeasuredBroker {
    private static final String ADDRESS = "bench-abc";

    /** Kept here, since a logger that nothing refers to forgets its level. */
    private static final Logger LOG = Logger.getLogger("org.apache.activemq");

    /** At the usual level it writes an audit line for each message. */
    static void quieten() {
        LOG.setLevel(Level.SEVERE);
    }

    @Override
    public String name() {
        return "Artemis";
    }

    @Override
    public Running start() throws Exception {
        quieten();
        String url = "tcp://127.0.0.1:" + freePort();
        EmbeddedActiveMQ server = new EmbeddedActiveMQ()
                .setConfiguration(new ConfigurationImpl()
                        .setPersistenceEnabled(false)
                        .setSecurityEnabled(false)
                        .setJMXManagementEnabled(false)
                        .addAcceptorConfiguration("tcp", url))
                .start();
        ServerLocator locator =
                ActiveMQClient.createServerLocator(url).setPreAcknowledge(true).setBlockOnNonDurableSend(false);
        return new Running() {
            @Override
            public Publisher publisher() throws Exception {
                ClientSession session = locator.createSessionFactory().createSession();
                ClientProducer producer = session.createProducer(ADDRESS);
                return body -> {
                    ClientMessage message = session.createMessage(false);
                    message.getBodyBuffer().writeBytes(body);
                    producer.send(message);
                };
            }

            @Override
            public void subscribe(Runnable onEvent) throws Exception {
                ClientSession session = locator.createSessionFactory().createSession();
                String queue = java.util.UUID.randomUUID().toString();
                session.createQueue(QueueConfiguration.of(queue)
                        .setAddress(ADDRESS)
                        .setRoutingType(RoutingType.MULTICAST)
                        .setDurable(false)
                        .setTemporary(true));
                session.createConsumer(queue).setMessageHandler(message -> onEvent.run());
                session.start();
            }

            @Override
            public void close() throws IOException {
                locator.close();
                try {
                    server.stop();
                } catch (Exception e) {
                    throw new IOException(e);
                }
            }
        };
    }

    private static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }
}

package io.sluice.peers;

import io.nats.client.Dispatcher;
import io.nats.client.Nats;
import io.sluice.bench.internal.ChildProcess;
import io.sluice.bench.internal.MeasuredBroker;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** {@code nats-server} from the PATH with its defaults, through jnats: core NATS, with a dispatcher for each subscriber. */
public final class NatsBroker implements MeasuredBroker {
    private static final String SUBJECT = "bench-abc";

    @Override
    public String name() {
        return "NATS";
    }

    @Override
    public Running start() throws IOException {
        ChildProcess server = new ChildProcess(List.of("nats-server", "--addr", "127.0.0.1", "--port", "-1"));
        String url = "nats://" + server.awaitLine("Listening for client connections on ");
        List<io.nats.client.Connection> connections = new ArrayList<>();
        return new Running() {
            @Override
            public Publisher publisher() throws Exception {
                io.nats.client.Connection connection = connect();
                return body -> connection.publish(SUBJECT, body);
            }

            @Override
            public void subscribe(Runnable onEvent) throws Exception {
                io.nats.client.Connection connection = connect();
                Dispatcher dispatcher = connection.createDispatcher(message -> onEvent.run());
                dispatcher.subscribe(SUBJECT);
                connection.flush(Duration.ofSeconds(10));
            }

            @Override
            public void close() throws IOException {
                try (server) {
                    for (io.nats.client.Connection connection : connections) {
                        connection.close();
                    }
                } catch (InterruptedException e) {
                    throw new InterruptedIOException();
                }
            }

            private io.nats.client.Connection connect() throws Exception {
                connections.add(Nats.connect(url));
                return connections.get(connections.size() - 1);
            }
        };
    }
}

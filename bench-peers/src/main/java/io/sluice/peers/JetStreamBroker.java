package io.sluice.peers;

import static java.util.Objects.requireNonNull;

import io.nats.client.JetStream;
import io.nats.client.JetStreamApiException;
import io.nats.client.Nats;
import io.nats.client.api.StorageType;
import io.nats.client.api.StreamConfiguration;
import io.nats.client.api.StreamInfo;
import io.sluice.bench.internal.ChildProcess;
import io.sluice.bench.internal.LocalCluster;
import io.sluice.bench.internal.StoringBroker;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** {@code nats-server} from the PATH with JetStream's defaults: one stream on files, through jnats. */
public final class JetStreamBroker implements StoringBroker {
    private static final String SUBJECT = "bench";

    @Override
    public String name() {
        return "NATS JetStream, which acknowledges before it syncs";
    }

    @Override
    public Running start(Path dataFolder, boolean isReplicated) throws Exception {
        int count = isReplicated ? LocalCluster.NODES : 1;
        List<String> routes = LocalCluster.freePorts(count).stream()
                .map(port -> "nats://127.0.0.1:" + port)
                .toList();
        List<ChildProcess> servers = new ArrayList<>();
        List<String> addresses = new ArrayList<>();
        for (int node = 0; node < count; node++) {
            List<String> command = new ArrayList<>(List.of(
                    "nats-server",
                    "--addr",
                    "127.0.0.1",
                    "--port",
                    "-1",
                    "--jetstream",
                    "--store_dir",
                    dataFolder.resolve("node-" + node).toString()));
            if (isReplicated) {
                command.addAll(List.of(
                        "--server_name",
                        "node-" + node,
                        "--cluster_name",
                        "bench",
                        "--cluster",
                        routes.get(node),
                        "--routes",
                        String.join(",", routes)));
            }
            servers.add(new ChildProcess(command));
            addresses.add("nats://" + servers.get(node).awaitLine("Listening for client connections on "));
            servers.get(node).drainOutput();
        }
        io.nats.client.Connection first = Nats.connect(addresses.get(0));
        StreamInfo made = addStream(first, count);
        first.close();
        // Like Sluice's client, it calls the leader directly.
        io.nats.client.Connection connection = Nats.connect(addresses.get(
                isReplicated
                        ? Integer.parseInt(requireNonNull(
                                        requireNonNull(made.getClusterInfo()).getLeader())
                                .replace("node-", ""))
                        : 0));
        JetStream stream = connection.jetStream();
        return new Running() {
            @Override
            public CompletableFuture<?> publish(byte[] body) {
                return stream.publishAsync(SUBJECT, body);
            }

            @Override
            public void close() throws IOException {
                try {
                    connection.close();
                } catch (InterruptedException e) {
                    throw new InterruptedIOException();
                } finally {
                    servers.forEach(ChildProcess::close);
                }
            }
        };
    }

    /** It fails until the servers have elected a leader and found each other. */
    private static StreamInfo addStream(io.nats.client.Connection connection, int replicas) throws Exception {
        for (int attempt = 1; ; attempt++) {
            try {
                return connection
                        .jetStreamManagement()
                        .addStream(StreamConfiguration.builder()
                                .name("bench")
                                .subjects(SUBJECT)
                                .storageType(StorageType.File)
                                .replicas(replicas)
                                .build());
            } catch (IOException | JetStreamApiException e) {
                if (attempt == 30) {
                    throw e;
                }
                Thread.sleep(500);
            }
        }
    }
}

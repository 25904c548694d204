package io.sluice.bench.internal;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Three nodes of Sluice on this machine, each a process. */
public final class LocalCluster implements AutoCloseable {
    public static final int NODES = 3;

    private final SluiceBroker build;
    private final Path folder;
    private final List<Integer> ports = freePorts(2 * NODES);
    private final Map<Integer, ChildProcess> running = new HashMap<>();
    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    /** Starts the nodes, and does not wait for them. */
    LocalCluster(SluiceBroker build, Path folder) throws IOException {
        this.build = build;
        this.folder = folder;
        for (int node = 0; node < NODES; node++) {
            start(node);
        }
    }

    /** Below those that the system hands out, so that no client takes one while its server is away. */
    public static List<Integer> freePorts(int count) {
        List<Integer> free = new ArrayList<>();
        for (int port = ThreadLocalRandom.current().nextInt(20_000, 30_000); free.size() < count; port++) {
            try (ServerSocket probe = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
                free.add(probe.getLocalPort());
            } catch (IOException taken) {
                // The next is tried.
            }
        }
        return free;
    }

    static List<String> storageOf(Path folder, int node) {
        return List.of("--data", folder.resolve("node-" + node).toString(), "--max-backlog", "1t");
    }

    void start(int node) throws IOException {
        List<String> options = new ArrayList<>(storageOf(folder, node));
        options.addAll(List.of(
                "--port",
                ports.get(node).toString(),
                "--node",
                addresses(NODES + node, 1),
                "--cluster",
                addresses(NODES, NODES)));
        ChildProcess child = build.run("serve", options);
        running.put(node, child);
        child.drainOutput();
    }

    void kill(int node) {
        requireNonNull(running.remove(node)).close();
    }

    /** For a client. */
    String servers() {
        return addresses(0, NODES);
    }

    /** Returns the leader, once it has the others for voters and they have their filters indexed. */
    int awaitReady() throws IOException, InterruptedException {
        for (int node = 0; node < NODES; node++) {
            while (!answers(node, "GET", "/health")) {
                for (ChildProcess child : running.values()) {
                    if (child.endsWithin(Duration.ofMillis(30))) {
                        throw new IOException("a node has ended: " + child.lastLine());
                    }
                }
            }
        }
        OptionalInt leader = IntStream.range(0, NODES)
                .filter(node -> answers(node, "GET", "/health?check=leading"))
                .findFirst();
        return leader.isPresent() ? leader.getAsInt() : awaitReady();
    }

    /** The answer does not matter, since the handover may close the connection first. */
    void handOver(int leader) {
        boolean unused = answers(leader, "POST", "/cluster/handover");
    }

    @Override
    public void close() {
        running.values().forEach(ChildProcess::close);
    }

    private boolean answers(int node, String method, String path) {
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://" + addresses(node, 1) + path))
                .method(method, HttpRequest.BodyPublishers.noBody())
                .build();
        return http.sendAsync(request, HttpResponse.BodyHandlers.discarding())
                .handle((answer, failure) -> failure == null && answer.statusCode() == 200)
                .join();
    }

    private String addresses(int first, int count) {
        return ports.subList(first, first + count).stream()
                .map(port -> "127.0.0.1:" + port)
                .collect(Collectors.joining(","));
    }
}

package io.sluice.cluster.internal;

import io.sluice.broker.Broker;
import io.sluice.client.SluiceAdmin;
import io.sluice.client.SluiceClient;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** Nodes in this process, on real sockets and folders. The first three are the seeds. */
abstract class ClusterFixture {
    final Broker[] brokers = new Broker[4];
    final List<String> nodes = new ArrayList<>();

    @TempDir
    Path folder;

    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final ArrayDeque<AutoCloseable> opened = new ArrayDeque<>();

    @BeforeEach
    void chooseAddresses() {
        // Below the ports that the system hands out, so that no client takes one while its node is away.
        for (int port = 20_000 + new Random().nextInt(10_000); nodes.size() < brokers.length; port++) {
            try (ServerSocket probe = new ServerSocket(port)) {
                nodes.add("127.0.0.1:" + probe.getLocalPort());
            } catch (IOException taken) {
                // The next is tried.
            }
        }
    }

    @AfterEach
    void closeAll() throws Exception {
        while (!opened.isEmpty()) {
            opened.pop().close();
        }
        Stream.of(brokers).parallel().filter(Objects::nonNull).forEach(Broker::close);
    }

    Broker.Builder single(int node) {
        return Broker.builder().port(0).threads(1).maxConnections(500).data(dataOf(node));
    }

    Broker.Builder settings(int node) {
        return single(node)
                .cluster(nodes.get(node), nodes.subList(0, 3).toArray(String[]::new))
                .clusterLogBytes(1 << 20);
    }

    Path dataOf(int node) {
        return folder.resolve("node-" + node);
    }

    void start(int... which) throws Exception {
        for (int node : which) {
            brokers[node] = settings(node).start();
        }
        for (int node : which) {
            awaitHealth(node, "ready");
        }
    }

    /** Starts node 0 as the only one of its cluster, and returns a client. */
    SluiceClient startAlone(String node, Path data) throws Exception {
        brokers[0] = Broker.builder()
                .port(0)
                .threads(1)
                .maxConnections(500)
                .data(data)
                .cluster(node, node)
                .start();
        awaitHealth(0, "leading");
        return connect(0);
    }

    void awaitHealth(int node, String check) throws Exception {
        await(() -> call(node, "GET", "/health?check=" + check).startsWith("200"));
    }

    /** The test's timeout ends it. */
    void await(Callable<Boolean> condition) throws Exception {
        while (!condition.call()) {
            Stream.of(brokers)
                    .filter(Objects::nonNull)
                    .forEach(broker -> broker.stopped().getNow(null));
            Thread.sleep(20);
        }
    }

    void handOverTo(int node) throws Exception {
        await(() -> call(node, "GET", "/health?check=leading").startsWith("200")
                || call(node, "POST", "/cluster/handover?to=" + nodes.get(node)).isEmpty());
    }

    /** The status and the body, or the failure. */
    String call(int node, String method, String path) {
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://" + brokers[node].address() + path))
                .method(method, HttpRequest.BodyPublishers.noBody())
                .build();
        return http.sendAsync(request, HttpResponse.BodyHandlers.ofString())
                .handle((answer, failure) ->
                        failure == null ? answer.statusCode() + " " + answer.body() : failure.toString())
                .join();
    }

    SluiceAdmin admin(int node) {
        return SluiceClient.builder(brokers[node].address()).admin();
    }

    SluiceClient connect(int node) {
        return closeLater(
                SluiceClient.builder(brokers[node].address()).reconnect(false).connect());
    }

    <T extends AutoCloseable> T closeLater(T resource) {
        opened.push(resource);
        return resource;
    }
}

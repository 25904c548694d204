package io.sluice.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import io.sluice.client.Message;
import io.sluice.client.QueueDefinition;
import io.sluice.client.SluiceAdmin;
import io.sluice.client.SluiceClient;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Webhooks of a broker in a process of its own, to endpoints on loopback that the tests start. */
@Tag("slow")
class WebhooksIT {
    private static final int QUEUES = Integer.getInteger("sluice.queues", 300);
    private static final int EVENTS = 5;
    private static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    /** By a post's path and body, the ids that it came with. */
    private final Map<String, Set<String>> received = new ConcurrentHashMap<>();

    private final Queue<HttpExchange> hanging = new ConcurrentLinkedQueue<>();
    private final List<HttpServer> servers = new ArrayList<>();
    private volatile boolean hangs = true;

    @TempDir
    Path folder;

    @AfterEach
    void stopEndpoints() {
        servers.forEach(server -> server.stop(0));
    }

    /** Returns its port. */
    private int serve(HttpServer server) {
        server.createContext("/", this::receive);
        server.start();
        servers.add(server);
        return server.getAddress().getPort();
    }

    private void receive(HttpExchange exchange) throws IOException {
        String path = exchange.getRequestURI().getPath();
        String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
        if (hangs && path.startsWith("/hang")) {
            hanging.add(exchange);
            return;
        }
        received.computeIfAbsent(path + " " + body, key -> ConcurrentHashMap.newKeySet())
                .add(exchange.getRequestHeaders().getFirst("webhook-id"));
        exchange.sendResponseHeaders(204, -1);
        exchange.close();
    }

    private static void await(BooleanSupplier condition) throws InterruptedException {
        while (!condition.getAsBoolean()) {
            Thread.sleep(50);
        }
    }

    private static QueueDefinition posting(String url) {
        return QueueDefinition.empty().post(URI.create(url));
    }

    private static void publish(Sluice broker, int from, int end) throws Exception {
        try (SluiceClient client = SluiceClient.connect(broker.address())) {
            IntStream.range(from, end).forEach(n -> client.send(Message.of("events", "{\"n\":" + n + "}")));
            client.flush();
        }
    }

    private static SluiceAdmin adminOf(Sluice broker) throws Exception {
        return SluiceClient.builder(broker.address()).admin();
    }

    @Test
    @Timeout(value = 10, unit = TimeUnit.MINUTES)
    void theGuideWorks() throws Exception {
        String printed = new Guide("docs/webhooks.md").withFreePortFor(8080).follow(folder);
        assertThat(printed)
                .doesNotContain(
                        Files.readString(folder.resolve("guide/out.secret")).strip())
                .doesNotContain(
                        Files.readString(folder.resolve("guide/github.secret")).strip())
                .doesNotContain("forged", "Traceback");
    }

    @Test
    @Timeout(value = 5, unit = TimeUnit.MINUTES)
    void manyQueuesMissNothingThoughATenthFailAndTheBrokerIsKilled() throws Exception {
        int port = serve(HttpServer.create(ANY_PORT, 4096));
        int downPort;
        try (ServerSocket reserved = new ServerSocket(0, 1, ANY_PORT.getAddress())) {
            downPort = reserved.getLocalPort();
        }
        String serve = "sluice serve --port 0 --allow-post 127.0.0.1:" + port + " --allow-post 127.0.0.1:" + downPort;
        int sound = QUEUES * 9 / 10;
        try (Sluice broker = Sluice.start(folder, serve)) {
            SluiceAdmin admin = adminOf(broker);
            IntStream.range(0, QUEUES).parallel().forEach(i -> {
                String path = i % 20 == 0 ? downPort + "/down" : port + (i % 10 == 0 ? "/hang" : "/sound");
                // No post times out during the test, so those that hang do so throughout.
                admin.createQueue(
                        "q" + i,
                        posting("http://127.0.0.1:" + path + i)
                                .secret("secret " + i)
                                .ackTimeout(Duration.ofMinutes(5))
                                .retry(Duration.ofSeconds(1), Duration.ofSeconds(4))
                                .maxTries(1000));
            });
            publish(broker, 0, EVENTS);
            await(() -> received.size() == sound * EVENTS && hanging.size() == 4 * QUEUES / 20);
            assertThat(admin.queue("q10").inFlight()).isEqualTo(4);
            assertThat(admin.queue("q20").lastFailure()).isEqualTo("cannot connect");

            publish(broker, EVENTS, 2 * EVENTS);
            await(() -> received.size() > sound * (EVENTS + 1));
            ProcessHandle.of(broker.pid()).orElseThrow().destroyForcibly();
            assertThat(broker.awaitExit().status()).isEqualTo(137);
        }
        try (Sluice broker = Sluice.start(folder, serve)) {
            await(() -> received.size() == sound * 2 * EVENTS);
            hangs = false;
            hanging.forEach(HttpExchange::close);
            serve(HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), downPort), 4096));
            await(() -> received.size() == QUEUES * 2 * EVENTS);
            SluiceAdmin admin = adminOf(broker);
            await(() -> admin.queues().allMatch(queue -> queue.events() == 0));
            assertThat(broker.terminate().status()).isZero();
        }
        assertThat(received.values()).allMatch(ids -> ids.size() == 1).doesNotHaveDuplicates();
    }

    /** A sync that fails, played by src/test/c/disk.c, makes the broker build its core again. */
    @Test
    void postsGoOnAfterTheStoreIsLoadedAgain() throws Exception {
        assumeTrue(
                System.getProperty("os.name").equals("Linux")
                        && Sluice.run(folder, "command -v gcc").status() == 0,
                "it needs gcc on Linux");
        Sluice.run(
                folder,
                "gcc -shared -fPIC -o disk.so '" + Path.of("src/test/c/disk.c").toAbsolutePath() + "'");
        int port = serve(HttpServer.create(ANY_PORT, 0));
        try (Sluice broker = Sluice.start(
                folder, "LD_PRELOAD=$PWD/disk.so exec sluice serve --port 0 --allow-post 127.0.0.1:" + port)) {
            adminOf(broker)
                    .createQueue(
                            "q", posting("http://127.0.0.1:" + port + "/hang").maxTries(1));
            publish(broker, 0, 1);
            await(() -> !hanging.isEmpty());
            hangs = false;
            Files.createFile(folder.resolve("fail-sync"));
            publish(broker, 1, 2);
            broker.awaitErr("loading the store again");
            await(() -> received.size() == 2);
            assertThat(received.get("/hang {\"n\":0}"))
                    .containsExactly(hanging.element().getRequestHeaders().getFirst("webhook-id"));
        }
    }

    /** The broker looks names up in a pipe that nobody writes to, so each lookup waits for ever. */
    @Test
    void aLookupThatHangsHoldsOnlyItsHost() throws Exception {
        int port = serve(HttpServer.create(ANY_PORT, 0));
        try (Sluice broker = Sluice.start(
                folder,
                "mkfifo hosts; JAVA_OPTS=-Djdk.net.hosts.file=hosts exec sluice serve --port 0"
                        + " --allow-post slow.invalid --allow-post 127.0.0.1:" + port)) {
            SluiceAdmin admin = adminOf(broker);
            for (int i = 0; i < 20; i++) {
                admin.createQueue("slow" + i, posting("http://slow.invalid/").ackTimeout(Duration.ofSeconds(1)));
            }
            admin.createQueue("sound", posting("http://127.0.0.1:" + port + "/sound"));
            publish(broker, 0, EVENTS);
            await(() -> received.size() == EVENTS);
            await(() -> "no answer within 1 s".equals(admin.queue("slow19").lastFailure()));
            assertThat(broker.terminate().status()).isZero();
        }
    }

    @Test
    void postsOverTlsOnlyToTheHostOfATrustedCertificateAndThroughNoProxy() throws Exception {
        Sluice.Result made = Sluice.run(
                folder,
                "\"$JAVA_HOME/bin/keytool\" -genkeypair -keyalg EC -keystore keys.p12 -storepass password"
                        + " -dname CN=endpoint -ext san=ip:127.0.0.1");
        assertThat(made.status()).as(made.err()).isZero();
        char[] password = "password".toCharArray();
        KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        keys.init(KeyStore.getInstance(folder.resolve("keys.p12").toFile(), password), password);
        SSLContext tls = SSLContext.getInstance("TLS");
        tls.init(keys.getKeyManagers(), null, null);
        HttpsServer server = HttpsServer.create(ANY_PORT, 0);
        server.setHttpsConfigurator(new HttpsConfigurator(tls));
        int port = serve(server);
        // It takes no CONNECT, so a post through it would fail.
        int proxy = serve(HttpServer.create(ANY_PORT, 0));
        try (Sluice broker = Sluice.start(
                folder,
                "JAVA_OPTS='-Djavax.net.ssl.trustStore=keys.p12 -Djavax.net.ssl.trustStorePassword=password"
                        + " -Dhttp.nonProxyHosts= -Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort=" + proxy
                        + "' exec sluice serve --port 0 --allow-post 127.0.0.1:" + port + " --allow-post localhost:"
                        + port)) {
            SluiceAdmin admin = adminOf(broker);
            admin.createQueue("right", posting("https://127.0.0.1:" + port + "/right"));
            admin.createQueue("wrong", posting("https://localhost:" + port + "/wrong"));
            publish(broker, 0, 1);
            await(() -> !received.isEmpty() && admin.queue("wrong").lastFailure() != null);
            assertThat(admin.queue("wrong").lastFailure()).contains("certificate");
            assertThat(received).containsOnlyKeys("/right {\"n\":0}");
        }
    }

    @Test
    void aBadSettingStopsTheStartAndQuotesNoSecret() throws Exception {
        Map<String, String> reasons = Map.of(
                "--webhook 'a/#=hush'", "is written like",
                "--webhook 'a/#=github:missing'", "missing: no such file",
                "--allow-post https://a.example/hush", "with no scheme");
        for (Map.Entry<String, String> each : reasons.entrySet()) {
            Sluice.Result result = Sluice.run(folder, "sluice serve --port 0 " + each.getKey());
            assertThat(result.status()).isNotZero();
            assertThat(result.err()).contains(each.getValue()).doesNotContain("hush");
        }
    }
}

package io.sluice.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code sluice cluster}, against a server that gives prepared answers. */
@Tag("slow")
class ClusterCommandIT {
    private static final String CLOSES = "";

    private final HttpServer node = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    private final Queue<String> answers = new ConcurrentLinkedQueue<>();
    private final List<String> changes = new CopyOnWriteArrayList<>();

    @TempDir
    Path folder;

    ClusterCommandIT() throws IOException {
        node.createContext("/", this::answer);
        node.start();
    }

    @AfterEach
    void stop() {
        node.stop(0);
    }

    /** The node c:3 is unreachable. */
    private static String cluster(String leader, String... nodes) {
        String rows = Stream.of(nodes)
                .map(name -> "{'node':'%s','role':'%s','state':%s}"
                        .formatted(
                                name,
                                name.equals(leader) ? "leader" : "follower",
                                name.equals("c:3") ? "'unreachable','lag':null" : "'ready','lag':1200"))
                .collect(Collectors.joining(","));
        return "{'leader':%s,'node':'a:1','term':7,'nodes':[%s]}\n"
                .formatted(leader.isEmpty() ? "null" : "'" + leader + "'", rows)
                .replace('\'', '"');
    }

    /** The last answer is given again and again. */
    private void answer(HttpExchange exchange) throws IOException {
        try (exchange) {
            if (!exchange.getRequestMethod().equals("GET")) {
                changes.add(exchange.getRequestMethod() + " " + exchange.getRequestURI());
            }
            String answer = answers.size() > 1 ? answers.remove() : answers.element();
            if (!answer.equals(CLOSES)) {
                exchange.getResponseHeaders().set("Content-Type", "application/json");
                exchange.sendResponseHeaders(answer.contains("error") ? 404 : 200, 0);
                exchange.getResponseBody().write(answer.getBytes(UTF_8));
            }
        }
    }

    /** {@code PORT} in the arguments is the server's. */
    private Sluice.Result run(String arguments, String... prepared) throws Exception {
        answers.clear();
        answers.addAll(List.of(prepared));
        String server = arguments.contains("--server") ? "" : " --server 127.0.0.1:PORT";
        return Sluice.run(
                folder,
                ("sluice " + arguments + server)
                        .replace("PORT", Integer.toString(node.getAddress().getPort())));
    }

    @Test
    void theStatusIsPrintedEvenWithoutALeader() throws Exception {
        Sluice.Result leaderless =
                run("cluster status --server 127.0.0.1:PORT,localhost:PORT", cluster("", "a:1", "c:3"));
        assertThat(leaderless.out()).isEqualTo("""
                no leader in term 7
                NODE  ROLE      STATE              LAG
                a:1   follower  ready            1,200
                c:3   follower  unreachable          -
                """);
        assertThat(leaderless.status()).isEqualTo(1);

        String led = cluster("a:1", "a:1", "c:3");
        assertThat(run("cluster status --json", led)).isEqualTo(new Sluice.Result(0, led, ""));
        assertThat(run("status", "{\"cluster\":" + led + "}").out())
                .contains("cluster        2 nodes; a:1 leads in term 7; c:3 is unreachable\n");
    }

    @Test
    void aChangeThatClosesItsConnectionIsSentOnceAndAwaited() throws Exception {
        String before = cluster("a:1", "a:1", "b:2");
        String electing = cluster("", "a:1", "b:2");
        String moved = cluster("b:2", "a:1", "b:2");
        assertThat(run("cluster handover b:2 --json", before, CLOSES, before, electing, moved))
                .isEqualTo(new Sluice.Result(0, moved, ""));
        String smaller = cluster("b:2", "b:2");
        assertThat(run("cluster remove a:1 --json", before, CLOSES, electing, moved, smaller))
                .isEqualTo(new Sluice.Result(0, smaller, ""));
        assertThat(changes).containsExactly("POST /cluster/handover?to=b%3A2", "DELETE /cluster/nodes/a%3A1");
    }

    @Test
    void aNodeIsAddedUnlessTheBrokerIsAlone() throws Exception {
        assertThat(run("cluster add b:2", cluster("a:1", "a:1", "b:2")).out()).contains("b:2   follower  ready");
        assertThat(changes).containsExactly("PUT /cluster/nodes/b%3A2");

        Sluice.Result alone = run("cluster handover", "{\"error\":\"this broker is not part of a cluster\"}");
        assertThat(alone.status()).isEqualTo(1);
        assertThat(alone.err()).contains("not part of a cluster");
    }
}

package io.sluice.cluster.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.broker.Broker;
import io.sluice.broker.internal.security.Secret;
import io.sluice.client.SluiceClient;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Clients of a follower, with TLS between all parties. */
@Tag("slow")
class RelayTest extends ClusterFixture {
    @Override
    Broker.Builder settings(int node) {
        return super.settings(node)
                .clusterTls(file("node.pem"), file("node.key"), file("node.pem"))
                .tls(file("node.pem"), file("node.key"))
                .clientAuthorities(file("device.pem"))
                .allowPlain(true)
                .proxyFrom("127.0.0.1")
                .users(file("users"));
    }

    @Test
    void everyProtocolReachesTheLeaderWithItsClientsIdentity() throws Exception {
        for (String name : List.of("node", "device", "stranger")) {
            run(
                    "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=%1$s -addext subjectAltName=IP:127.0.0.1 -keyout %1$s.key -out %1$s.pem"
                            .formatted(name));
        }
        String token = Secret.newToken("ops");
        Files.write(
                file("users"),
                List.of(
                        "ops\t" + Secret.ofToken(token).stored() + "\tadmin",
                        "device\t" + Secret.ofToken(Secret.newToken("device")).stored()
                                + "\tpublish=devices/{user}/#"));
        start(0, 1, 2);
        SluiceClient ops = closeLater(
                SluiceClient.builder(brokers[2].address()).token(token).connect());
        BlockingQueue<String> seen = new LinkedBlockingQueue<>();
        ops.subscribe("devices/#", "", event -> seen.add(event.text()));
        BlockingQueue<String> connections = new LinkedBlockingQueue<>();
        ops.subscribe("$SYS/#", "protocol IN ('mqtt', 'stomp')", event -> connections.add(event.text()));
        int port = Integer.parseInt(brokers[1].address().replaceFirst(".*:", ""));

        run("mosquitto_pub -h 127.0.0.1 -p " + port
                + " --cafile node.pem --cert device.pem --key device.key -q 1 -t devices/device/up -m mqtt");
        assertThat(seen.take()).isEqualTo("mqtt");
        assertThat(connections.take()).contains("\"user\":\"device\"", "\"tls\":true");
        connections.take();

        // Each of these closes its half of the socket at once, and is still answered.
        assertThat(converse(
                        port,
                        "PROXY TCP4 192.0.2.7 127.0.0.1 4711 1\r\nCONNECT\naccept-version:1.2\nlogin:ops\npasscode:"
                                + token + "\n\n\0SEND\ndestination:/topic/devices/x\nreceipt:1\n\nstomp\0"))
                .contains("RECEIPT");
        assertThat(seen.take()).isEqualTo("stomp");
        assertThat(connections.take()).contains("192.0.2.7:4711");
        String body = "x".repeat(1 << 20);
        String post =
                "POST /topics/devices/x HTTP/1.1\r\nHost: localhost\r\nContent-Type: text/plain\r\nContent-Length: "
                        + body.length() + "\r\n";
        assertThat(converse(
                        port,
                        post + "Authorization: Bearer " + token + "\r\n\r\n" + body
                                + "GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"))
                .contains("\"published\":1", "\"leading\":false");
        assertThat(seen.take()).hasSameSizeAs(body);
        assertThat(converse(port, post + "\r\n" + body)).startsWith("HTTP/1.1 401");

        // A node with a certificate from elsewhere is told nothing.
        brokers[3] = settings(3)
                .clusterTls(file("stranger.pem"), file("stranger.key"), file("node.pem"))
                .start();
        assertThat(call(3, "GET", "/queues")).startsWith("503");
        assertThat(dataOf(3).resolve("cluster/NODE")).doesNotExist();
    }

    @Test
    void nodesBeyondLoopbackNeedTls() {
        assertThatThrownBy(
                        () -> single(0).cluster(nodes.get(0), "192.0.2.1:7474").start())
                .hasMessageContaining("192.0.2.1:7474 is beyond loopback");
    }

    private Path file(String name) {
        return folder.resolve(name);
    }

    private void run(String line) throws Exception {
        Process process = new ProcessBuilder(line.split(" ", -1))
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .start();
        String said = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(said).isZero();
    }

    private static String converse(int port, String bytes) throws IOException {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            socket.getOutputStream().write(bytes.getBytes(UTF_8));
            socket.shutdownOutput();
            return new String(socket.getInputStream().readAllBytes(), UTF_8);
        }
    }
}

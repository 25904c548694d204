package io.sluice.broker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.sluice.client.SluiceClient;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Debian's nginx and HAProxy in front of the broker, and its Mosquitto as a bridge. */
@Tag("slow")
class ProxiesTest extends UsersFixture {
    private int port;

    @BeforeEach
    void startBroker() throws IOException {
        writeUsers("site publish=# subscribe=#");
        startAgain(storing().users(usersFile()).proxyFrom("127.0.0.1"));
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
    }

    /** Starts a server whose last argument is a file of these settings, and waits until it listens. */
    private Path run(String command, String settings) throws Exception {
        List<String> words = new ArrayList<>(List.of(("/usr/sbin/" + command).split(" ", -1)));
        assumeTrue(Files.isExecutable(Path.of(words.get(0))), words.get(0) + " is not installed");
        words.add(Files.writeString(
                        folder.resolve("conf"),
                        settings.replace("PORT", "" + port).replace("BROKER", broker.address()))
                .toString());
        Path log = folder.resolve("log");
        Process process = new ProcessBuilder(words)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        closeLater(() -> process.destroyForcibly().waitFor());
        while (true) {
            try {
                front().close();
                return log;
            } catch (ConnectException notYet) {
                assertThat(process.isAlive()).as(Files.readString(log)).isTrue();
                Thread.sleep(20);
            }
        }
    }

    private RawText front() throws IOException {
        return closeLater(new RawText(new Socket(InetAddress.getLoopbackAddress(), port)));
    }

    @Test
    void eventsFlowThroughNginxWithItsDefaults() throws Exception {
        run("nginx -e stderr -p . -c", """
                daemon off; master_process off; pid pid; events {}
                http {
                  access_log off;
                  client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
                  server { listen 127.0.0.1:PORT; location / { proxy_pass http://BROKER; } }
                }
                """);
        String head = " HTTP/1.1\r\nHost: sluice.example\r\n" + bearer("site") + "\r\n";
        RawText stream = front().write("GET /subscribe?topic=t" + head + "\r\n");
        assertThat(stream.until(": subscribed")).startsWith("HTTP/1.1 200");
        assertThat(front().write("POST /topics/t" + head + "Content-Length: 7\r\n\r\n{\"n\":1}")
                        .until("}"))
                .contains("\"published\":1");
        assertThat(stream.until("}")).contains("data: {\"n\":1}");
    }

    @ParameterizedTest
    @CsvSource({"send-proxy,option httpchk", "send-proxy-v2,option httpchk GET /health"})
    void haProxyFindsItUpAndPassesTheClientsAddressOn(String proxy, String check) throws Exception {
        run("haproxy -db -f", """
                defaults
                  timeout connect 30s
                  timeout client 60s
                  timeout server 60s
                listen sluice
                  bind 127.0.0.1:PORT
                  %s
                  server one BROKER check inter 30s %s
                global
                  maxconn 100
                  stats socket unix@stats
                """.formatted(check, proxy));
        while (!haProxyStats().contains("L7")) {
            Thread.sleep(20);
        }
        assertThat(haProxyStats()).contains(",UP,", "L7OK,200");

        Socket socket = new Socket(InetAddress.getLoopbackAddress(), port);
        RawText stomp = closeLater(new RawText(socket)).frame("CONNECT", "passcode:" + token("site"));
        assertThat(stomp.next()).startsWith("CONNECTED");
        assertThat(callAs("root", "GET /connections?search=stomp").at("connections", 0, "address"))
                .isEqualTo("127.0.0.1:" + socket.getLocalPort());
        assertThat(connect(closeLater(new RawMqtt(port, 5)), "site", "device", 0))
                .isEqualTo("CONNACK");
        closeLater(SluiceClient.builder("127.0.0.1:" + port)
                        .token(token("site"))
                        .connect())
                .publish("t", "x");
    }

    private String haProxyStats() throws IOException {
        try (SocketChannel stats = SocketChannel.open(UnixDomainSocketAddress.of(folder.resolve("stats")))) {
            stats.write(UTF_8.encode("show stat\n"));
            return new String(Channels.newInputStream(stats).readAllBytes(), UTF_8);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"mqttv31", "mqttv311", "mqttv50"})
    void mosquittoBridgesBothWaysWithNoEchoAndWithRetainFlags(String version) throws Exception {
        run("mosquitto -c", """
                listener PORT 127.0.0.1
                allow_anonymous true
                connection sluice
                address BROKER
                bridge_protocol_version %s
                remote_username site
                remote_password %s
                remote_clientid site
                notifications false
                topic t/# both 1
                """.formatted(version, token("site")));
        while (!callAs("root", "GET /subscriptions").ok().contains("t/#")) {
            Thread.sleep(20);
        }
        RawMqtt here = mqtt("root");
        RawMqtt there = closeLater(new RawMqtt(port, 5));
        there.connect(RawMqtt.CLEAN, 0, there.with(), "there");
        // Retain As Published shows the flag as it crossed.
        here.subscribe("t/#", 8);
        there.subscribe("t/#", 8);

        for (int n = 0; n < 4; n++) {
            (n % 2 == 0 ? here : there).publish("t/" + n, "x", 0, n < 2 ? RawMqtt.RETAIN : 0);
            assertThat(List.of(here.next(), there.next()))
                    .containsOnly("PUBLISH t/" + n + " x 0" + (n < 2 ? " retain" : ""));
        }
    }
}

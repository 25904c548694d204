package io.sluice.broker.internal.backup;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import io.sluice.client.internal.Address;
import io.sluice.client.internal.HttpTransport;
import io.sluice.client.internal.Servers;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Answers that a real broker is hard to bring to. */
class HttpSourceTest {
    private final HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);

    HttpSourceTest() throws IOException {}

    @AfterEach
    void stop() {
        server.stop(0);
    }

    @Test
    void aBrokerThatIsShortOfMemoryIsAskedForLess() throws IOException {
        HttpSource source = sourceListing("FORMAT");
        assertThat(source.open().files()).hasSize(1);
        assertThat(source.read("FORMAT", 3)).asString().isEqualTo("piece");
    }

    @Test
    void aNameThatLeadsOutOfTheDataFolderIsRefused() {
        assertThatThrownBy(sourceListing("../out")::open)
                .isInstanceOf(IOException.class)
                .hasMessageContaining("'../out' is no file of a data folder");
    }

    /** Any request that is not in the table gets 503. */
    private HttpSource sourceListing(String name) {
        Map<String, String> answers = Map.of(
                "/backups",
                "{`id`:`a`,`time`:`2026-01-01T00:00:00Z`,`epoch`:1}",
                "/backups/a/files",
                "{`files`:[{`name`:`" + name + "`,`bytes`:8,`sha256`:`" + "0".repeat(64) + "`}],`next`:null}",
                "/backups/a/files/FORMAT?offset=3&limit=65536",
                "piece");
        server.createContext("/", exchange -> {
            String target = exchange.getRequestURI().toString();
            byte[] body = answers.getOrDefault(target, "{}").replace('`', '"').getBytes(UTF_8);
            exchange.getResponseHeaders()
                    .set("Content-Type", body[0] == '{' ? "application/json" : "application/octet-stream");
            exchange.sendResponseHeaders(answers.containsKey(target) ? 200 : 503, body.length);
            exchange.getResponseBody().write(body);
            exchange.close();
        });
        server.start();
        Address address = Address.parse("127.0.0.1:" + server.getAddress().getPort());
        return new HttpSource(new HttpTransport(Servers.parse(address.toString()), null, null, Duration.ofSeconds(60)));
    }
}

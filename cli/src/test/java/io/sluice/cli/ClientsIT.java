package io.sluice.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.hivemq.client.mqtt.datatypes.MqttQos;
import com.hivemq.client.mqtt.mqtt5.Mqtt5AsyncClient;
import com.hivemq.client.mqtt.mqtt5.Mqtt5Client;
import io.sluice.client.SluiceClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Clients that we did not write, on a real broker process. The scripts that drive them are in src/test/clients. */
@Tag("slow")
class ClientsIT {
    private static final Path SCRIPTS = Path.of("src/test/clients").toAbsolutePath();
    private static final String STOMP_PY = "exec /usr/bin/python3 '" + SCRIPTS + "/stomp_client.py' PORT ";
    private static final String STOMP_JS = "exec node '" + SCRIPTS + "/stompjs-client.js' PORT ";
    private static final String PROTON = "exec /usr/bin/python3 '" + SCRIPTS + "/proton_client.py' PORT ";
    private static final String RHEA = "exec node '" + SCRIPTS + "/rhea-client.js' PORT ";
    private static final String MOSQUITTO = " -h 127.0.0.1 -p PORT -q 1 ";
    private static final String BODIES = " '{\"n\":1}' '{\"n\":2}'";

    @TempDir
    Path folder;

    @BeforeEach
    void needsTheClients() throws Exception {
        assumeTrue(
                Files.isDirectory(SCRIPTS.resolve("node_modules"))
                        && Sluice.run(
                                                folder,
                                                "which mosquitto_sub curl node openssl && /usr/bin/python3 -c 'import stomp, proton'")
                                        .status()
                                == 0,
                "the clients that .ci/run installs are not all there");
    }

    private Sluice start(Sluice serve, String line) throws Exception {
        return Sluice.start(folder, line.replace("PORT", "" + serve.port()));
    }

    private Sluice.Result run(Sluice serve, String line) throws Exception {
        try (Sluice started = start(serve, line)) {
            return started.await();
        }
    }

    private void succeed(Sluice serve, String line) throws Exception {
        Sluice.Result result = run(serve, line);
        assertThat(result.status()).as("%s: %s", line, result).isZero();
    }

    @Test
    void everyPairOfProtocolsExchangesAnEventThroughAFilterWithItsHeaders() throws Exception {
        Map<String, String> publishers = new LinkedHashMap<>();
        publishers.put("stomp.py", STOMP_PY + "pub" + BODIES);
        publishers.put("stompjs", STOMP_JS + "pub" + BODIES);
        publishers.put("proton", PROTON + "pub" + BODIES);
        publishers.put("rhea", RHEA + "pub" + BODIES);
        publishers.put("-", "printf '%s\\n'" + BODIES + " | mosquitto_pub -V 311 -l -t all" + MOSQUITTO);
        publishers.put(
                "mqtt5",
                "printf '%s\\n'" + BODIES + " | mosquitto_pub -V 5 -l -t all -D publish user-property via mqtt5"
                        + MOSQUITTO);
        publishers.put(
                "curl",
                "printf '%s\\n'" + BODIES
                        + " | curl -sf --noproxy '*' -H 'Sluice-Via: curl' --data-binary @- http://127.0.0.1:PORT/topics/all");
        publishers.put(
                "native",
                "printf '%s\\n'" + BODIES + " | sluice pub --server 127.0.0.1:PORT --topic all --header via=native");
        List<String> vias =
                Stream.concat(publishers.keySet().stream(), Stream.of("hivemq")).toList();
        String count = " " + vias.size();
        BlockingQueue<String> viaNative = new LinkedBlockingQueue<>();
        BlockingQueue<String> viaHive = new LinkedBlockingQueue<>();
        try (Sluice serve = Sluice.start(folder, "sluice serve --port 0");
                Sluice python = start(serve, STOMP_PY + "sub \"n > 1 AND 'a:b' <> ''\"" + count);
                Sluice node = start(serve, STOMP_JS + "sub 'n > 1'" + count);
                Sluice proton = start(serve, PROTON + "sub 'n > 1'" + count);
                Sluice rhea = start(serve, RHEA + "sub 'n > 1'" + count);
                Sluice older = start(
                        serve,
                        "exec stdbuf -oL mosquitto_sub -d -V 311 -t '$where/n%20%3E%201/all' -F 'got %p' -C" + count
                                + MOSQUITTO);
                Sluice newer = start(
                        serve,
                        "exec stdbuf -oL mosquitto_sub -d -V 5 -t all -D subscribe user-property selector 'n > 1' -F 'got %P %p' -C"
                                + count + MOSQUITTO);
                Sluice curl = start(
                        serve,
                        "exec curl -sN --noproxy '*' 'http://127.0.0.1:PORT/subscribe?topic=all&where=n%3E1&envelope=true'");
                SluiceClient ours = SluiceClient.connect(serve.address())) {
            ours.subscribe(
                    "all",
                    "n > 1",
                    message -> viaNative.add(message.headers().getOrDefault("via", "-") + " " + message.text()));
            Mqtt5AsyncClient hive = Mqtt5Client.builder()
                    .serverHost("127.0.0.1")
                    .serverPort(serve.port())
                    .webSocketWithDefaultConfig()
                    .buildAsync();
            hive.connect().get();
            hive.subscribeWith()
                    .topicFilter("all")
                    .userProperties()
                    .add("$where", "n > 1")
                    .applyUserProperties()
                    .callback(message -> viaHive.add(message.getUserProperties().asList().stream()
                                    .map(pair -> pair.getValue().toString())
                                    .findFirst()
                                    .orElse("-")
                            + " " + new String(message.getPayloadAsBytes(), UTF_8)))
                    .send()
                    .get();
            for (Sluice subscriber : List.of(python, node, proton, rhea, older, newer, curl)) {
                subscriber.awaitOut("ubscribed");
            }
            for (String publisher : publishers.values()) {
                succeed(serve, publisher);
            }
            for (String body : List.of("{\"n\":1}", "{\"n\":2}")) {
                hive.publishWith()
                        .topic("all")
                        .qos(MqttQos.EXACTLY_ONCE)
                        .userProperties()
                        .add("via", "hivemq")
                        .applyUserProperties()
                        .payload(body.getBytes(UTF_8))
                        .send()
                        .get();
            }

            List<String> expected = vias.stream().map(via -> via + " {\"n\":2}").toList();
            for (String event : expected) {
                assertThat(List.of(viaNative.take(), viaHive.take())).containsOnly(event);
            }
            hive.disconnect().get();
            for (Sluice script : List.of(python, node, proton, rhea)) {
                assertThat(script.await().out().lines().skip(1)).isEqualTo(expected);
            }
            assertThat(lines(older.await().out(), "got ")).isEqualTo(Collections.nCopies(vias.size(), "{\"n\":2}"));
            assertThat(lines(newer.await().out().replace("got  ", "got via:- "), "got via:"))
                    .isEqualTo(expected);
            assertThat(lines(curl.awaitOut("hivemq"), "data: "))
                    .isEqualTo(vias.stream()
                            .map(via -> "{\"topic\":\"all\",\"headers\":{"
                                    + (via.equals("-") ? "" : "\"via\":\"" + via + "\"") + "},\"body\":{\"n\":2}}")
                            .toList());

            for (String script : List.of(STOMP_PY, STOMP_JS, PROTON, RHEA)) {
                assertThat(run(serve, script + "sub 'n == 1' 1").out()).startsWith("refused: column 3");
            }
        }
    }

    @Test
    void tlsAndUsersCoverEveryProtocol() throws Exception {
        assertThat(Sluice.run(folder, """
                for name in localhost sensor; do
                  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=$name -addext subjectAltName=DNS:$name -keyout $name.key -out $name.pem || exit
                done
                echo hunter2 | sluice passwd users ann --publish '#' --subscribe '#' && sluice passwd users sensor --publish t --token > token
                """).status()).isZero();
        assertThat(Files.readString(folder.resolve("users")))
                .doesNotContain(
                        "hunter2", Files.readString(folder.resolve("token")).strip());
        Files.write(
                folder.resolve("conf"),
                List.of("users = users", "tls-cert = localhost.pem", "tls-key = localhost.key", "allow-plain = false"));
        String curl =
                "curl -sSf --noproxy '*' --cacert localhost.pem -d '{\"by\":\"curl\"}' -H \"Authorization: Bearer $(cat token)\" ";
        String pub = "echo '{\"by\":\"pub\"}' | sluice pub --topic t ";
        try (Sluice serve = Sluice.start(folder, "sluice serve --port 0 --config conf");
                Sluice sub = start(
                        serve,
                        "SLUICE_USER=ann SLUICE_PASSWORD=hunter2 exec sluice sub --server localhost:PORT --tls-ca localhost.pem --count 3")) {
            sub.awaitErr("subscribed");
            assertThat(run(serve, pub + "--password-file token --server localhost:PORT")
                            .err())
                    .contains("this port takes only TLS");
            assertThat(run(serve, pub + "--password-file token --server 127.0.0.1:PORT --tls-ca localhost.pem")
                            .err())
                    .contains("TLS failed", "127.0.0.1")
                    .hasLineCount(1);
            assertThat(run(serve, pub + "--password-file token --server localhost:PORT --tls")
                            .err())
                    .contains("TLS failed")
                    .hasLineCount(1);
            assertThat(run(serve, curl + "http://localhost:PORT/topics/t").err())
                    .contains("400");
            assertThat(run(serve, "mosquitto_pub -u ann -P hunter2 -t t -m plain" + MOSQUITTO)
                            .status())
                    .isNotZero();
            assertThat(run(
                                    serve,
                                    "mosquitto_pub -h localhost -p PORT --cafile localhost.pem -u ann -P hunter3 -t t -m wrong")
                            .status())
                    .isNotZero();

            succeed(serve, curl + "https://localhost:PORT/topics/t");
            succeed(
                    serve,
                    "mosquitto_pub -h localhost -p PORT --cafile localhost.pem -u ann -P hunter2 -q 1 -t t -m 1");
            assertThat(run(
                                    serve,
                                    "printf 'CONNECT\\nlogin:ann\\npasscode:hunter2\\n\\n\\0SEND\\ndestination:/topic/t\\n\\n2\\0DISCONNECT\\nreceipt:r\\n\\n\\0' | openssl s_client -quiet -connect localhost:PORT")
                            .out())
                    .contains("RECEIPT");
            assertThat(sub.await().out()).isEqualTo("{\"by\":\"curl\"}\n1\n2\n");
            String status = "sluice status --server localhost:PORT --tls-ca localhost.pem";
            assertThat(run(serve, status).err()).contains("needs a user");
            assertThat(run(serve, status + " --password-file token").out()).contains("published      3 ");
            assertThat(serve.terminate().err()).doesNotContain("hunter", "sluice_");
        }
        try (Sluice serve = Sluice.start(folder, "sluice serve --port 0 --config conf --tls-client-ca sensor.pem")) {
            String secure = pub + "--server localhost:PORT --tls-ca localhost.pem ";
            assertThat(run(serve, secure + "--password-file token").status()).isOne();
            succeed(serve, secure + "--tls-cert sensor.pem --tls-key sensor.key");
            succeed(
                    serve,
                    "sluice status --server localhost:PORT --tls-ca localhost.pem --tls-cert sensor.pem --tls-key sensor.key");
        }
    }

    private static List<String> lines(String output, String prefix) {
        return output.lines()
                .filter(line -> line.startsWith(prefix))
                .map(line -> line.substring(prefix.length()))
                .toList();
    }
}

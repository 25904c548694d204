package io.sluice.broker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;

/** Writes the folder of {@link SessionMigrationTest}. Its arguments are the launcher of a release, and the folder. */
final class SessionFolderWriter {
    private SessionFolderWriter() {}

    public static void main(String[] arguments) throws Exception {
        Process broker = new ProcessBuilder(arguments[0], "serve", "--port", "0", "--data", arguments[1]).start();
        try {
            int port = Integer.parseInt(broker.inputReader(UTF_8).readLine().replaceFirst(".*:", ""));
            RawMqtt publisher = new RawMqtt(port, 4);
            publisher.connect(RawMqtt.CLEAN, 0, publisher.with(), "");
            session(port, "turns", 1, List.of("t0", "t1")).disconnect();
            session(port, "many", 1, List.of("m/a/b", "m/a/+", "m/+/b", "+/a/b", "m/+/+", "m/#", "m/a/#"))
                    .disconnect();
            for (int n = 0; n < 10; n++) {
                publisher.publish("t" + n % 2, "" + n, 1, 0);
            }
            publisher.publish("m/a/b", "seven", 1, 0);
            for (int qos = 1; qos <= 2; qos++) {
                RawMqtt overlapping = session(port, "overlap-" + qos, qos, List.of("o" + qos + "/#", "o" + qos + "/+"));
                publisher.publish("o" + qos + "/x", "sent", 2, 0);
                assertThat(List.of(overlapping.next(), overlapping.next())).allMatch(packet -> packet.contains("sent"));
                overlapping.disconnect();
                publisher.publish("o" + qos + "/x/y", "one", 2, 0);
                publisher.publish("o" + qos + "/x", "both", 2, 0);
            }
        } finally {
            broker.destroy();
            broker.waitFor();
        }
    }

    private static RawMqtt session(int port, String clientId, int qos, List<String> filters) throws IOException {
        RawMqtt client = new RawMqtt(port, 4);
        client.resume(clientId);
        for (String filter : filters) {
            client.subscribe(filter, qos);
        }
        return client;
    }
}

package io.sluice.bench.internal;

import io.sluice.workload.internal.Workload;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.DoubleSupplier;

/** One MQTT publisher to one subscriber at QoS 0, through Sluice and through Mosquitto, with the same small client. */
final class MqttSuite {
    private static final Path MOSQUITTO = Path.of("/usr/sbin/mosquitto");

    private MqttSuite() {}

    static void run(Setup setup, Report report) throws Exception {
        Data alerts = new Data(new Workload("alerts", 1, setup.seed(), Map.of()), setup.events());
        Table table = new Table(
                "mqtt", "MQTT 3.1.1 at QoS 0, one to one, 75-byte events", "broker", "events/s", "Sluice / this");
        Path settings = Files.createTempFile("mosquitto", ".conf");
        int port;
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        // By default it drops what passes 1,000 waiting events.
        Files.writeString(settings, "listener " + port + " 127.0.0.1\nallow_anonymous true\nmax_queued_messages 0\n");
        try (SluiceBroker.Connections sluice = ((SluiceBroker) setup.sluice()).start();
                ChildProcess mosquitto = Files.isExecutable(MOSQUITTO)
                        ? new ChildProcess(List.of(MOSQUITTO.toString(), "-c", settings.toString()))
                        : null;
                PlainMqtt ours = new PlainMqtt(sluice.address());
                PlainMqtt theirs = new PlainMqtt("127.0.0.1:" + port)) {
            List<LoadGenerator> loads = new ArrayList<>(List.of(new LoadGenerator(ours, 1, alerts)));
            if (mosquitto != null) {
                mosquitto.awaitLine(" running");
                loads.add(new LoadGenerator(theirs, 1, alerts));
            }
            loads.get(0).deliveryRate(setup.round().multipliedBy(8));
            Rounds rounds = new Rounds(
                    setup.rounds(),
                    loads.stream()
                            .<DoubleSupplier>map(load -> () -> load.deliveryRate(setup.round()))
                            .toArray(DoubleSupplier[]::new));
            for (int i = 0; i < loads.size(); i++) {
                report.add(table, i == 0 ? "Sluice" : "Mosquitto", rounds.median(i), rounds.ratio(0, i));
            }
        } finally {
            Files.delete(settings);
        }
        report.finish(table);
    }
}

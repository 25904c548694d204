package io.sluice.kafkalocal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.metadata.storage.Formatter;

/** Runs one Kafka broker on loopback. It uses classes that are not Kafka's public API, so a new version may need changes. */
public final class LocalKafka {
    private static final String LISTENING = "Kafka is listening on ";

    private LocalKafka() {}

    /** The arguments are the port, the data folder, and any broker settings as KEY=VALUE. */
    public static void main(String[] arguments) throws Exception {
        String address = "127.0.0.1:" + (arguments.length > 0 ? Integer.parseInt(arguments[0]) : 9092);
        String data = Path.of(arguments.length > 1 ? arguments[1] : "kafka-data")
                .toAbsolutePath()
                .toString();
        String controller = "127.0.0.1:" + freePort();
        Map<String, String> settings = new HashMap<>(Map.of(
                "process.roles",
                "broker,controller",
                "node.id",
                "1",
                "log.dirs",
                data,
                "listeners",
                "CLIENT://" + address + ",CONTROLLER://" + controller,
                "listener.security.protocol.map",
                "CLIENT:PLAINTEXT,CONTROLLER:PLAINTEXT",
                "inter.broker.listener.name",
                "CLIENT",
                "controller.listener.names",
                "CONTROLLER",
                "controller.quorum.voters",
                "1@" + controller,
                "group.initial.rebalance.delay.ms",
                "0",
                "log.cleaner.dedupe.buffer.size",
                "16777216"));
        Stream.of(
                        "offsets.topic.replication.factor",
                        "offsets.topic.num.partitions",
                        "transaction.state.log.replication.factor",
                        "transaction.state.log.num.partitions",
                        "transaction.state.log.min.isr")
                .forEach(key -> settings.put(key, "1"));
        Stream.of(arguments)
                .skip(2)
                .map(pair -> pair.split("=", 2))
                .forEach(pair -> settings.merge(
                        pair[0],
                        pair[1],
                        (usual, given) -> pair[0].startsWith("listener") ? usual + "," + given : given));
        if (!Files.exists(Path.of(data, "meta.properties"))) {
            new Formatter()
                    .setPrintStream(new PrintStream(OutputStream.nullOutputStream(), false, UTF_8))
                    .setNodeId(1)
                    .setClusterId(Uuid.randomUuid().toString())
                    .addDirectory(data)
                    .setMetadataLogDirectory(data)
                    .setControllerListenerName("CONTROLLER")
                    .run();
        }
        KafkaRaftServer server = new KafkaRaftServer(new KafkaConfig(settings), Time.SYSTEM);
        server.startup();
        Runtime.getRuntime().addShutdownHook(new Thread(server::shutdown));
        System.out.println(LISTENING + address);
        server.awaitShutdown();
    }

    /** Runs {@link #main} in a JVM of its own, and returns once it listens. */
    public static Process start(int port, Path data, String... settings) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Xmx512m",
                "-Dslf4j.provider=org.slf4j.nop.NOPServiceProvider",
                "-cp",
                System.getProperty("java.class.path"),
                LocalKafka.class.getName(),
                Integer.toString(port),
                data.toString()));
        command.addAll(List.of(settings));
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
        StringBuilder said = new StringBuilder();
        BufferedReader lines = process.inputReader(UTF_8);
        for (String line = lines.readLine(); line != null; line = lines.readLine()) {
            if (line.startsWith(LISTENING)) {
                return process;
            }
            said.append(line).append('\n');
        }
        throw new IOException("Kafka has not started:\n" + said);
    }

    /** One below those that the system hands out, so that no client takes it during a restart. */
    public static int freePort() {
        while (true) {
            try (ServerSocket probe = new ServerSocket(
                    ThreadLocalRandom.current().nextInt(20_000, 30_000), 1, InetAddress.getLoopbackAddress())) {
                return probe.getLocalPort();
            } catch (IOException taken) {
                // Another is tried.
            }
        }
    }
}

package io.sluice.kafkabench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.broker.internal.runtime.Folders;
import io.sluice.kafkalocal.KafkaClients;
import io.sluice.kafkalocal.LocalKafka;
import io.sluice.workload.internal.Workload;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Fills a topic with {@code alerts} events, and has each contender read all of it, in turns. */
public final class KafkaBench {
    static final String TOPIC = "events";
    static final int PARTITIONS = 2;

    private static final int ROUNDS = 3;

    /** One run over all the events. Returns how many it did in a second. */
    interface Contender {
        double rate() throws Exception;
    }

    final String address;
    final Workload workload;
    final int count;
    final List<byte[]> events;

    private KafkaBench(String address, int filters, int count) {
        this.address = address;
        this.count = count;
        this.workload = new Workload("alerts", filters, 1, Map.of());
        this.events = IntStream.range(0, 200_000)
                .mapToObj(i -> workload.event(i).getBytes(UTF_8))
                .toList();
    }

    /** The arguments are {@code bridge} or {@code streams}, and then, if not one and four million, the filters and the events. */
    public static void main(String[] arguments) throws Exception {
        if (arguments.length == 0 || !arguments[0].matches("bridge|streams")) {
            System.err.println("give bridge or streams, and then perhaps the numbers of filters and of events");
            System.exit(2);
        }
        Path folder = Files.createTempDirectory("kafka-bench");
        int port = LocalKafka.freePort();
        Process server = LocalKafka.start(port, folder.resolve("kafka"));
        KafkaBench bench = new KafkaBench(
                "127.0.0.1:" + port,
                arguments.length > 1 ? Integer.parseInt(arguments[1]) : 1_000_000,
                arguments.length > 2 ? Integer.parseInt(arguments[2]) : 4_000_000);
        try (KafkaClients kafka = new KafkaClients(bench.address)) {
            kafka.createTopic(TOPIC, PARTITIONS, Map.of());
            for (int i = 0; i < bench.count; i++) {
                Future<?> unused = kafka.producer.send(new ProducerRecord<>(TOPIC, bench.event(i)));
            }
            kafka.producer.flush();
            if (arguments[0].equals("bridge")) {
                new BridgeBench(bench).run(folder.resolve("sluice"));
            } else {
                new StreamsBench(bench, folder).run(kafka);
            }
        } finally {
            server.destroyForcibly().waitFor();
            Folders.delete(folder);
        }
    }

    byte[] event(int number) {
        return events.get(number % events.size());
    }

    double rateSince(long startNanos) {
        return count * 1e9 / (System.nanoTime() - startNanos);
    }

    /** Prints each one's median, after a round of warming up. */
    static void compare(Map<String, Contender> contenders) throws Exception {
        Map<String, List<Double>> rates = new LinkedHashMap<>();
        for (int round = 0; round <= ROUNDS; round++) {
            for (Map.Entry<String, Contender> each : contenders.entrySet()) {
                rates.computeIfAbsent(each.getKey(), name -> new ArrayList<>())
                        .add(each.getValue().rate());
            }
        }
        rates.forEach((name, all) -> {
            List<Double> sorted = all.stream().skip(1).sorted().toList();
            System.out.printf(
                    Locale.ROOT,
                    "%-40s %,11.0f events/s (%,.0f to %,.0f)%n",
                    name,
                    sorted.get(ROUNDS / 2),
                    sorted.get(0),
                    sorted.get(ROUNDS - 1));
        });
    }

    /** In MiB, after a collection. */
    static long heap() {
        System.gc();
        return (Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory()) >> 20;
    }
}

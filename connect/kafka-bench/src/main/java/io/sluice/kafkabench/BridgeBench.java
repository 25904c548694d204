package io.sluice.kafkabench;

import io.sluice.broker.Broker;
import io.sluice.client.BridgeDefinition;
import io.sluice.client.Message;
import io.sluice.client.QueueDefinition;
import io.sluice.client.SetFilter;
import io.sluice.client.SluiceAdmin;
import io.sluice.client.SluiceClient;
import io.sluice.client.SubscribeOptions;
import io.sluice.client.Subscription;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** A bridge from Kafka, beside a plain consumer and a native publisher. The broker and its subscriber are in this process. */
final class BridgeBench {
    private final KafkaBench bench;
    private final LongAdder delivered = new LongAdder();
    private long deliveredInARun = -1;
    private int bridges;

    BridgeBench(KafkaBench bench) {
        this.bench = bench;
    }

    void run(Path data) throws Exception {
        long heapBefore = KafkaBench.heap();
        try (Broker broker =
                        Broker.builder().port(0).maxConnections(100).data(data).start();
                SluiceClient subscriber = SluiceClient.connect(broker.address());
                SluiceClient client = SluiceClient.connect(broker.address())) {
            SluiceAdmin admin = client.admin();
            admin.loadFilters(
                    "alerts",
                    IntStream.range(0, bench.workload.subscriptions())
                            .mapToObj(i -> SetFilter.of("alert-" + i, bench.workload.filter(i)))
                            .iterator());
            Subscription live =
                    subscriber.subscribe(SubscribeOptions.live().set("alerts"), event -> delivered.increment());
            Map<String, KafkaBench.Contender> contenders = new LinkedHashMap<>();
            contenders.put("a plain Kafka consumer", this::consume);
            contenders.put("a native publisher", () -> checked(subscriber, publish(client)));
            contenders.put("the bridge", () -> checked(subscriber, bridge(admin)));
            KafkaBench.compare(contenders);
            live.unsubscribe();
            KafkaBench.compare(Map.of("the bridge, into a queue", () -> {
                admin.createQueue("matched", QueueDefinition.empty().set("alerts"));
                double rate = bridge(admin);
                check(admin.queue("matched").events());
                admin.deleteQueue("matched");
                return rate;
            }));
            System.out.println("the broker's heap: " + (KafkaBench.heap() - heapBefore) + " MiB; events that matched: "
                    + deliveredInARun);
        }
    }

    private double consume() {
        try (KafkaConsumer<byte[], byte[]> consumer = new KafkaConsumer<>(
                Map.of("bootstrap.servers", bench.address, "auto.offset.reset", "earliest", "max.poll.records", 4096),
                new ByteArrayDeserializer(),
                new ByteArrayDeserializer())) {
            long start = System.nanoTime();
            consumer.assign(IntStream.range(0, KafkaBench.PARTITIONS)
                    .mapToObj(i -> new TopicPartition(KafkaBench.TOPIC, i))
                    .toList());
            for (long read = 0; read < bench.count; ) {
                read += consumer.poll(Duration.ofSeconds(1)).count();
            }
            return bench.rateSince(start);
        }
    }

    private double publish(SluiceClient client) {
        long start = System.nanoTime();
        for (int i = 0; i < bench.count; i++) {
            client.send(Message.of(KafkaBench.TOPIC, bench.event(i)));
        }
        client.flush();
        return bench.rateSince(start);
    }

    private double bridge(SluiceAdmin admin) throws InterruptedException {
        String name = "bridge-" + ++bridges;
        admin.createBridge(name, BridgeDefinition.from("kafka://" + bench.address + "/" + KafkaBench.TOPIC));
        long start = System.nanoTime();
        while (admin.bridge(name).forwarded() < bench.count) {
            Thread.sleep(25);
        }
        double rate = bench.rateSince(start);
        admin.deleteBridge(name);
        return rate;
    }

    /** Every run must have given the subscriber as many events. */
    private double checked(SluiceClient subscriber, double rate) {
        // It ends behind the events that are on their way.
        subscriber.subscribe("none", "", event -> {}).unsubscribe();
        check(delivered.sumThenReset());
        return rate;
    }

    private void check(long events) {
        if (deliveredInARun >= 0 && events != deliveredInARun) {
            throw new IllegalStateException("one run matched " + deliveredInARun + " events, and another " + events);
        }
        deliveredInARun = events;
    }
}

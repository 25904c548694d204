package io.sluice.kafkabench;

import io.sluice.kafkalocal.KafkaClients;
import io.sluice.kafkastreams.FilterTopic;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.LongConsumer;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Produced;

/** A topology that matches, beside one that only copies. Each has one thread, and {@code exactly_once_v2}. */
final class StreamsBench {
    private final KafkaBench bench;
    private final Path folder;
    private int runs;

    StreamsBench(KafkaBench bench, Path folder) {
        this.bench = bench;
        this.folder = folder;
    }

    void run(KafkaClients kafka) throws Exception {
        kafka.createTopic("filters", 1, Map.of("cleanup.policy", "compact"));
        kafka.createTopic("output", KafkaBench.PARTITIONS, Map.of());
        for (int i = 0; i < bench.workload.subscriptions(); i++) {
            Future<?> unused = kafka.send("filters", "alert-" + i, bench.workload.filter(i));
        }
        kafka.producer.flush();
        Map<String, Long> heaps = new TreeMap<>();
        Map<String, KafkaBench.Contender> contenders = new LinkedHashMap<>();
        contenders.put("a topology that copies", () -> rate(false, heap -> heaps.put("copying", heap)));
        contenders.put("one that matches", () -> rate(true, heap -> heaps.put("matching", heap)));
        KafkaBench.compare(contenders);
        System.out.println("heap in MiB: " + heaps);
    }

    /** The first tenth of the events is not timed, since the first of them has the filters indexed. */
    private double rate(boolean matches, LongConsumer onHeap) {
        long heapBefore = KafkaBench.heap();
        StreamsBuilder builder = new StreamsBuilder();
        int untimed = bench.count / 10;
        long[] seenAndStart = {0, 0};
        CompletableFuture<Double> rate = new CompletableFuture<>();
        KStream<byte[], byte[]> events = builder.stream(
                        KafkaBench.TOPIC, Consumed.with(Serdes.ByteArray(), Serdes.ByteArray()))
                .peek((key, value) -> {
                    if (++seenAndStart[0] == untimed) {
                        seenAndStart[1] = System.nanoTime();
                    } else if (seenAndStart[0] == bench.count) {
                        rate.complete(bench.rateSince(seenAndStart[1]) * (bench.count - untimed) / bench.count);
                    }
                });
        (matches ? FilterTopic.read(builder, "filters").match(events) : events)
                .to("output", Produced.with(Serdes.ByteArray(), Serdes.ByteArray()));
        Properties settings = new Properties();
        settings.putAll(Map.of(
                "bootstrap.servers",
                bench.address,
                "application.id",
                "bench-" + ++runs,
                "processing.guarantee",
                "exactly_once_v2",
                "state.dir",
                folder.resolve("state").toString()));
        try (KafkaStreams streams = new KafkaStreams(builder.build(), settings)) {
            streams.setUncaughtExceptionHandler(error -> {
                rate.completeExceptionally(error);
                return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
            });
            streams.start();
            double result = rate.join();
            onHeap.accept(KafkaBench.heap() - heapBefore);
            return result;
        }
    }
}

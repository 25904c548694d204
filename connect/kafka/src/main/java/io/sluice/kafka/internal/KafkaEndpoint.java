package io.sluice.kafka.internal;

import io.sluice.broker.internal.bridge.BridgeSpec;
import io.sluice.broker.internal.bridge.Endpoint;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.core.Filter;
import io.sluice.core.FilterSyntaxException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/** A Kafka topic, and the settings of the clients that reach it. */
final class KafkaEndpoint implements Endpoint {
    /** The bridge depends on its own values for these. A provider could have the broker read any of its files into a message. */
    private static final Pattern FIXED = Pattern.compile(
            "bootstrap\\.servers|(key|value)\\.(de)?serializer|enable\\.(auto\\.commit|idempotence)|acks|transactional\\.id|config\\.providers.*");

    private static final Map<String, String> CONSUMER_DEFAULTS = Map.of(
            "auto.offset.reset",
            "earliest",
            "isolation.level",
            "read_committed",
            "max.poll.records",
            "4096",
            "fetch.max.bytes",
            "4194304",
            "receive.buffer.bytes",
            "-1",
            "fetch.max.wait.ms",
            "100",
            "allow.auto.create.topics",
            "false");
    private static final Map<String, String> PRODUCER_DEFAULTS =
            Map.of("batch.size", "131072", "linger.ms", "2", "max.block.ms", "10000", "buffer.memory", "16777216");

    private final BridgeSpec spec;
    private final String id;

    KafkaEndpoint(BridgeSpec spec, String id) {
        this.spec = spec;
        this.id = id;
        if (!spec.path().matches("[\\w.-]{1,249}")) {
            throw wrong(
                    "the URL ends with a Kafka topic, whose name has letters, digits, dots, hyphens and underscores");
        }
        if (spec.isPull() && !spec.set().isEmpty()) {
            throw wrong("Kafka has no filter sets; bring all its events, and subscribe to them through the set");
        }
        for (String key : spec.settings().keySet()) {
            if (FIXED.matcher(key).matches()) {
                throw wrong("the setting " + key + " cannot be given");
            }
        }
    }

    @Override
    public Source openSource(Sink sink) {
        Filter filter = filter();
        Map<String, Object> settings = settingsWith(CONSUMER_DEFAULTS);
        settings.putIfAbsent("group.id", "sluice-" + id.replace(':', '-'));
        settings.put("enable.auto.commit", false);
        return open(topic -> new KafkaSource(
                topic.described(),
                new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer()),
                filter,
                sink.positions()));
    }

    @Override
    public Sink openSink(DeadLetters deadLetters) {
        Map<String, Object> settings = settingsWith(PRODUCER_DEFAULTS);
        // Said outright, so that a setting which conflicts with it is refused, and does not turn it off.
        settings.put("enable.idempotence", true);
        return open(topic -> {
            boolean isMissing = !topic.exists();
            KafkaProducer<byte[], byte[]> producer =
                    new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
            try {
                if (isMissing) {
                    askToCreate(producer);
                }
                return new KafkaSink(topic.described(), producer, deadLetters);
            } catch (RuntimeException e) {
                producer.close(Duration.ZERO);
                throw e;
            }
        });
    }

    /** A producer's question makes the topic, if Kafka is set to allow that. */
    private void askToCreate(KafkaProducer<?, ?> producer) {
        try {
            producer.partitionsFor(spec.path());
        } catch (TimeoutException e) {
            // It is then reported as missing.
        }
    }

    private <T> T open(Function<Topic, T> client) {
        Topic topic = KafkaErrors.translating(() -> new Topic(settingsWith(Map.of()), spec.path()));
        try {
            return KafkaErrors.translating(() -> client.apply(topic));
        } catch (RuntimeException e) {
            topic.close();
            throw e;
        }
    }

    private @Nullable Filter filter() {
        try {
            return spec.filter().isBlank() ? null : Filter.parse(spec.filter());
        } catch (FilterSyntaxException e) {
            throw wrong(String.valueOf(e.getMessage()));
        }
    }

    private Map<String, Object> settingsWith(Map<String, String> defaults) {
        Map<String, Object> settings = new HashMap<>(defaults);
        settings.putAll(spec.settings());
        settings.put("bootstrap.servers", spec.servers());
        return settings;
    }

    private static SluiceException wrong(String reason) {
        return new SluiceException(Code.BAD_REQUEST, false, reason);
    }
}

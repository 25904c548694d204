package io.sluice.kafka.internal;

import io.sluice.broker.internal.bridge.BridgedEvent;
import io.sluice.broker.internal.bridge.Endpoint;
import io.sluice.broker.internal.bridge.Position;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.InvalidTimestampException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;

/** Writes to a topic. Kafka cannot say how far an earlier run had got, so a batch that was cut off is written again. */
final class KafkaSink implements Endpoint.Sink {
    private final Topic topic;
    private final Producer<byte[], byte[]> producer;
    private final Endpoint.DeadLetters deadLetters;

    /** It closes the topic and the producer. */
    KafkaSink(Topic topic, Producer<byte[], byte[]> producer, Endpoint.DeadLetters deadLetters) {
        this.topic = topic;
        this.producer = producer;
        this.deadLetters = deadLetters;
    }

    @Override
    public String id() {
        return topic.id();
    }

    @Override
    public Map<String, Position> positions() {
        return Map.of();
    }

    @Override
    public CompletableFuture<?> write(String partition, Position after, List<BridgedEvent> events) {
        List<CompletableFuture<@Nullable Exception>> outcomes = new ArrayList<>();
        for (BridgedEvent event : events) {
            CompletableFuture<@Nullable Exception> sent = send(event);
            if (sent.getNow(null) instanceof RetriableException failure) {
                // The rest would overtake it.
                throw KafkaErrors.translate(failure);
            }
            outcomes.add(sent);
        }
        // Not on the producer's thread, which a second send may wait for.
        return CompletableFuture.allOf(outcomes.toArray(CompletableFuture<?>[]::new))
                .thenRunAsync(() -> {
                    for (int i = 0; i < events.size(); i++) {
                        Exception failure = outcomes.get(i).join();
                        if (failure != null) {
                            settle(events.get(i), failure);
                        }
                    }
                });
    }

    @Override
    public void close() {
        try (topic) {
            producer.close(Duration.ZERO);
        }
    }

    private CompletableFuture<@Nullable Exception> send(BridgedEvent event) {
        CompletableFuture<@Nullable Exception> sent = new CompletableFuture<>();
        Future<?> unused = KafkaErrors.translating(
                () -> producer.send(Records.toRecord(event, topic.name), (stored, failure) -> sent.complete(failure)));
        return sent;
    }

    /** Kafka refuses a record's neighbours along with it, with a plain {@link KafkaException}, so each is sent again alone. */
    private void settle(BridgedEvent event, Exception first) {
        Exception failure = isAboutTheRecord(first) || first.getClass() == KafkaException.class
                ? send(event).join()
                : first;
        if (failure != null && !isAboutTheRecord(failure)) {
            throw KafkaErrors.translate(failure);
        }
        if (failure != null) {
            try {
                deadLetters.add(event, "Kafka: " + failure.getMessage()).join();
            } catch (CompletionException refusal) {
                // Not as a want of room, which would say that none of the batch had arrived.
                throw KafkaErrors.translate(refusal);
            }
        }
    }

    private static boolean isAboutTheRecord(Exception failure) {
        return failure instanceof RecordTooLargeException
                || failure instanceof InvalidTimestampException
                || failure instanceof InvalidRecordException;
    }
}

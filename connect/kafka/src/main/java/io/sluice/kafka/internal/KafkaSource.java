package io.sluice.kafka.internal;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.bridge.Batch;
import io.sluice.broker.internal.bridge.BridgedEvent;
import io.sluice.broker.internal.bridge.Endpoint;
import io.sluice.broker.internal.bridge.Position;
import io.sluice.core.Filter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Reads all the partitions of a topic, from the positions that the broker has stored. It joins no group. It commits its
 * offsets to one only so that Kafka's tools can show its lag, and as the start for a partition that has no position.
 */
final class KafkaSource implements Endpoint.Source {
    private static final Duration IDLE_WAIT = Duration.ofMillis(500);

    /** The client reads its socket only inside a poll, and a large answer arrives in pieces. */
    private static final Duration BUSY_WAIT = Duration.ofMillis(2);

    private static final Duration TIMEOUT = Duration.ofSeconds(8);
    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(1);

    /** Only the client's message tells this failure from others, and names the partition. */
    private static final Pattern WRONG_CHECKSUM =
            Pattern.compile("Record batch for partition \\S+-([0-9]+) at offset [0-9]+ is invalid");

    private final Topic topic;
    private final Consumer<byte[], byte[]> consumer;
    private final @Nullable Filter filter;
    private final Map<String, Position> stored;
    private final Records records = new Records();
    private final Map<String, TopicPartition> assigned = new HashMap<>();
    private final Map<TopicPartition, OffsetAndMetadata> acknowledged = new HashMap<>();
    private boolean owesCommit;

    /** It closes the topic and the consumer. */
    KafkaSource(Topic topic, Consumer<byte[], byte[]> consumer, @Nullable Filter filter, Map<String, Position> stored) {
        this.topic = topic;
        this.consumer = consumer;
        this.filter = filter;
        this.stored = Map.copyOf(stored);
    }

    @Override
    public List<Batch> poll(boolean isIdle) {
        return KafkaErrors.translating(() -> {
            assignNewPartitions();
            ConsumerRecords<byte[], byte[]> polled;
            try {
                polled = consumer.poll(isIdle ? IDLE_WAIT : BUSY_WAIT);
            } catch (KafkaException e) {
                return List.of(skipDamagedRecord(e));
            }
            List<Batch> batches = new ArrayList<>();
            polled.nextOffsets()
                    .forEach((partition, next) -> batches.add(new Batch(
                            nameOf(partition), eventsOf(polled.records(partition)), new Position(0, next.offset()))));
            return batches;
        });
    }

    @Override
    public void acknowledge(String partition, Position position) {
        acknowledged.put(partitionOf(partition), new OffsetAndMetadata(position.offset()));
        owesCommit = true;
    }

    @Override
    public void pause(String partition, boolean isPaused) {
        if (isPaused) {
            consumer.pause(List.of(partitionOf(partition)));
        } else {
            consumer.resume(List.of(partitionOf(partition)));
        }
    }

    @Override
    public long lag() {
        return KafkaErrors.translating(() -> {
            Map<TopicPartition, Long> ends = topic.described().ends();
            assignNewPartitions();
            if (owesCommit) {
                consumer.commitAsync(Map.copyOf(acknowledged), null);
                owesCommit = false;
            }
            return acknowledged.entrySet().stream()
                    .mapToLong(each -> Math.max(
                            0,
                            ends.getOrDefault(each.getKey(), 0L)
                                    - each.getValue().offset()))
                    .sum();
        });
    }

    @Override
    public void close() {
        try (topic) {
            try {
                if (owesCommit) {
                    consumer.commitSync(acknowledged, CLOSE_TIMEOUT);
                }
            } finally {
                consumer.close(CloseOptions.timeout(Duration.ZERO));
            }
        } catch (KafkaException e) {
            // The broker has the positions.
        }
    }

    private void assignNewPartitions() {
        List<TopicPartition> all = topic.partitions();
        if (all.size() > assigned.size()) {
            consumer.assign(all);
            List<TopicPartition> added = all.subList(assigned.size(), all.size());
            if (!assigned.isEmpty()) {
                consumer.seekToBeginning(added);
            }
            for (TopicPartition partition : added) {
                Position position = stored.get(nameOf(partition));
                if (position != null) {
                    consumer.seek(partition, position.offset());
                }
                assigned.put(nameOf(partition), partition);
            }
            added.forEach(partition ->
                    acknowledged.put(partition, new OffsetAndMetadata(consumer.position(partition, TIMEOUT))));
            if (!added.stream().map(this::nameOf).allMatch(stored::containsKey)) {
                // Or "the latest" would mean a later record each time that it is opened before its first.
                consumer.commitSync(acknowledged, TIMEOUT);
            }
        }
    }

    /** Throws the failure again unless it is a wrong checksum. That covers a batch, whose records then come here one by one. */
    private Batch skipDamagedRecord(KafkaException failure) {
        String reason = String.valueOf(KafkaErrors.translate(failure).getMessage());
        Matcher damage = WRONG_CHECKSUM.matcher(reason);
        if (!damage.find()) {
            throw failure;
        }
        TopicPartition partition = new TopicPartition(topic.name, Integer.parseInt(damage.group(1)));
        Position next = new Position(0, consumer.position(partition, TIMEOUT) + 1);
        consumer.seek(partition, next.offset());
        return new Batch(nameOf(partition), List.of(BridgedEvent.damaged(next, topic.name, reason)), next);
    }

    private List<BridgedEvent> eventsOf(List<ConsumerRecord<byte[], byte[]>> polled) {
        List<BridgedEvent> events = new ArrayList<>(polled.size());
        for (ConsumerRecord<byte[], byte[]> record : polled) {
            BridgedEvent event = records.toEvent(record, topic.id());
            if (filter == null || filter.matches(event.toEvent())) {
                events.add(event);
            }
        }
        return events;
    }

    /** With the topic's id, so that a topic which is made anew starts from its beginning. */
    private String nameOf(TopicPartition partition) {
        return topic.id() + "/" + partition.partition();
    }

    private TopicPartition partitionOf(String name) {
        return requireNonNull(assigned.get(name));
    }
}

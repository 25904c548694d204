package io.sluice.kafka.internal;

import static java.util.Objects.requireNonNull;

import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/** What Kafka says of a topic. Its consumers and producers try again in silence, so this is also what notices that it is away. */
final class Topic implements AutoCloseable {
    private static final int TIMEOUT_MILLIS = 8000;

    final String name;

    private final Admin admin;
    private String id = "";
    private int partitions;

    Topic(Map<String, Object> settings, String name) {
        this.name = name;
        this.admin = Admin.create(settings);
    }

    /** A topic that is deleted and made again has another. */
    String id() {
        return id;
    }

    List<TopicPartition> partitions() {
        return IntStream.range(0, partitions)
                .mapToObj(number -> new TopicPartition(name, number))
                .toList();
    }

    /** Asks Kafka again, and returns this. */
    Topic described() {
        TopicDescription now = await(requireNonNull(
                admin.describeTopics(List.of(name), new DescribeTopicsOptions().timeoutMs(TIMEOUT_MILLIS))
                        .topicNameValues()
                        .get(name)));
        if (!id.isEmpty() && !id.equals(now.topicId().toString())) {
            throw new SluiceException(Code.CONFLICT, true, "the Kafka topic '" + name + "' has been made anew");
        }
        id = now.topicId().toString();
        partitions = now.partitions().size();
        return this;
    }

    boolean exists() {
        try {
            return described().partitions > 0;
        } catch (SluiceException e) {
            if (e.code() != Code.NOT_FOUND) {
                throw e;
            }
            return false;
        }
    }

    /** The offsets after the last committed records. */
    Map<TopicPartition, Long> ends() {
        ListOffsetsOptions options = new ListOffsetsOptions(IsolationLevel.READ_COMMITTED).timeoutMs(TIMEOUT_MILLIS);
        return await(admin.listOffsets(
                                partitions().stream()
                                        .collect(Collectors.toMap(each -> each, each -> OffsetSpec.latest())),
                                options)
                        .all())
                .entrySet()
                .stream()
                .collect(Collectors.toMap(
                        Map.Entry::getKey, end -> end.getValue().offset()));
    }

    @Override
    public void close() {
        admin.close(Duration.ZERO);
    }

    private <T> T await(KafkaFuture<T> answer) {
        try {
            return answer.get();
        } catch (ExecutionException e) {
            throw e.getCause() instanceof UnknownTopicOrPartitionException
                    ? new SluiceException(Code.NOT_FOUND, true, "Kafka has no topic '" + name + "'")
                    : KafkaErrors.translate(e);
        } catch (InterruptedException e) {
            throw new InterruptException(e);
        }
    }
}

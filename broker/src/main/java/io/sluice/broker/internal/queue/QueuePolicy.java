package io.sluice.broker.internal.queue;

import io.sluice.core.internal.syntax.TopicPattern;
import java.time.Duration;
import java.util.List;

/**
 * What is kept and for how long. {@code Broker.Builder} explains each setting.
 *
 * @param maxTries the maximum deliveries of an event in a group
 * @param repeatWindow the deduplication window
 */
public record QueuePolicy(
        List<History> histories,
        List<KeepLast> keepLast,
        long maxBacklogBytes,
        Duration ackTimeout,
        int maxTries,
        Duration repeatWindow) {
    public record History(TopicPattern pattern, Duration maxAge, long maxBytes) {}

    public record KeepLast(TopicPattern pattern, String keyField) {}
}

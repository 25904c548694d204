package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.broker.internal.store.QueueSettings;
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
    // A queue's back-off unless it has its own. The first pause is short, since most failures pass at once.
    private static final long FIRST_RETRY_MILLIS = 250;
    private static final long LONGEST_RETRY_MILLIS = 60_000;

    // The same for a webhook. Its 15 pauses add up to 67 minutes.
    private static final long WEBHOOK_FIRST_RETRY_MILLIS = 1000;
    private static final long WEBHOOK_LONGEST_RETRY_MILLIS = 600_000;
    private static final int WEBHOOK_TRIES = 16;

    public record History(TopicPattern pattern, Duration maxAge, long maxBytes) {}

    public record KeepLast(TopicPattern pattern, String keyField) {}

    /** The queue's settings with the defaults filled in. A number that is still 0 means that there is no such limit. */
    public QueueSettings effectiveFor(QueueDefinition queue) {
        return effectiveFor(queue, queue.settings().dropsOldest());
    }

    /** For a queue whose user may have it drop its oldest events whatever its own setting. */
    QueueSettings effectiveFor(QueueDefinition queue, boolean dropsOldest) {
        QueueSettings own = queue.settings();
        return new QueueSettings(
                maxBacklogOf(queue),
                dropsOldest,
                own.expireMillis(),
                ackTimeoutMillisOf(queue),
                firstRetryOf(own),
                longestRetryOf(own),
                maxTriesOf(queue),
                own.webhook());
    }

    long maxBacklogOf(QueueDefinition queue) {
        return orElse(queue.settings().maxBacklogBytes(), maxBacklogBytes);
    }

    /** Is 0 for none, as for a durable subscription that has set none: no other consumer could take its events. */
    long ackTimeoutMillisOf(QueueDefinition queue) {
        return orElse(
                queue.settings().ackTimeoutMillis(),
                queue.kind() == QueueDefinition.Kind.GROUP ? Math.max(1, ackTimeout.toMillis()) : 0);
    }

    /** Is 0 for no limit. */
    int maxTriesOf(QueueDefinition queue) {
        int usual = queue.settings().webhook() != null
                ? WEBHOOK_TRIES
                : queue.kind() == QueueDefinition.Kind.GROUP ? maxTries : 0;
        return (int) orElse(queue.settings().maxTries(), usual);
    }

    /** The pause before the next try of an event that had failed that often before this failure. */
    static long backOffMillis(QueueSettings settings, int earlierFailures) {
        return (long) Math.min(
                (double) longestRetryOf(settings), Math.scalb((double) firstRetryOf(settings), earlierFailures));
    }

    private static long firstRetryOf(QueueSettings own) {
        return orElse(own.firstRetryMillis(), own.webhook() == null ? FIRST_RETRY_MILLIS : WEBHOOK_FIRST_RETRY_MILLIS);
    }

    private static long longestRetryOf(QueueSettings own) {
        long usual = own.webhook() == null ? LONGEST_RETRY_MILLIS : WEBHOOK_LONGEST_RETRY_MILLIS;
        return orElse(own.longestRetryMillis(), Math.max(firstRetryOf(own), usual));
    }

    private static long orElse(long own, long usual) {
        return own != 0 ? own : usual;
    }
}

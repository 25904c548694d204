package io.sluice.broker.internal.store;

import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import org.jspecify.annotations.Nullable;

/**
 * A queue's own limits and retry policy. A number that is 0 stands for the default.
 *
 * @param dropsOldest when it is full, it makes room by dropping its oldest events, and refuses none
 * @param expireMillis the age at which an event is dropped; by default, never
 * @param firstRetryMillis the pause after a consumer first gives an event back, which doubles each time
 * @param longestRetryMillis where the doubling stops
 * @param maxTries the deliveries after which an event becomes a dead letter
 */
public record QueueSettings(
        long maxBacklogBytes,
        boolean dropsOldest,
        long expireMillis,
        long ackTimeoutMillis,
        long firstRetryMillis,
        long longestRetryMillis,
        int maxTries,
        @Nullable Webhook webhook) {
    public static final QueueSettings DEFAULT = new QueueSettings(0, false, 0, 0, 0, 0, 0, null);

    static QueueSettings read(RecordReader in) {
        QueueSettings settings = new QueueSettings(
                in.number(),
                in.flag(),
                in.number(),
                in.number(),
                in.number(),
                in.number(),
                in.intNumber(),
                in.flag() ? new Webhook(in.text(), in.text()) : null);
        return settings.equals(DEFAULT) ? DEFAULT : settings;
    }

    RecordWriter writeTo(RecordWriter out) {
        out.number(maxBacklogBytes)
                .flag(dropsOldest)
                .number(expireMillis)
                .number(ackTimeoutMillis)
                .number(firstRetryMillis)
                .number(longestRetryMillis)
                .number(maxTries)
                .flag(webhook != null);
        return webhook == null ? out : out.text(webhook.url()).text(webhook.secret());
    }
}

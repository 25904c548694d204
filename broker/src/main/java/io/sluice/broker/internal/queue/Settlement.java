package io.sluice.broker.internal.queue;

/**
 * One consumer's answer to one event.
 *
 * @param reason for a failure: what the dead letter will say if this was the last try
 * @param minPauseMillis for a failure: the least time until the next try, even if the back-off is shorter.
 *     The consumer gets no other event meanwhile.
 */
public record Settlement(
        QueueConsumer consumer, long offset, Disposition disposition, String reason, long minPauseMillis) {
    public Settlement {
        minPauseMillis = Math.min(minPauseMillis, QueueAdmin.MAX_DURATION.toMillis());
    }

    public Settlement(QueueConsumer consumer, long offset, Disposition disposition) {
        this(consumer, offset, disposition, DeadLetter.REJECTED, 0);
    }
}

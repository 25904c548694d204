package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.store.QueueSettings;
import java.util.concurrent.TimeUnit;

/** What becomes of one queue's events when consumers fail with them: another try, at once or after a pause, or a dead letter. */
final class Retries {
    private final DurableQueue queue;
    private final InFlightTable table;
    private final DeadLetterPublisher deadLetters;
    private final QueuePolicy policy;
    private final Clock clock;
    private final Runnable writeSoon;

    /** {@code writeSoon} has the table's changes written with the next commit. */
    Retries(
            DurableQueue queue,
            InFlightTable table,
            DeadLetterPublisher deadLetters,
            QueuePolicy policy,
            Clock clock,
            Runnable writeSoon) {
        this.queue = queue;
        this.table = table;
        this.deadLetters = deadLetters;
        this.policy = policy;
        this.clock = clock;
        this.writeSoon = writeSoon;
    }

    /** For an event that a consumer has given back. It comes again after its back-off, or after the longer pause. */
    void onRejected(InFlight record, Settlement settlement) {
        QueueSettings settings = queue.definition().settings();
        // JMS applications expect it back at once, and so in its order.
        boolean backsOff = !settlement.consumer().options.isAmqp() || settings.firstRetryMillis() != 0;
        fail(
                record,
                settlement.reason(),
                Math.max(
                        settlement.minPauseMillis(),
                        backsOff ? QueuePolicy.backOffMillis(settings, record.reference.failures()) : 0));
    }

    /** For an event that a consumer has said is beyond help. */
    void onDiscarded(InFlight record, String reason) {
        queue.lastFailure = reason;
        table.countFailure(record, 0);
        writeSoon.run();
        deadLetter(record, reason);
    }

    /** For an event whose consumer has died or has timed out. Another consumer may be sound, so there is no pause. */
    void onLost(InFlight record, QueueConsumer consumer, String reason) {
        // An AMQP client is told the count, so it is kept even where it leads to nothing.
        if (policy.maxTriesOf(queue.definition()) == 0 && !consumer.options.isAmqp()) {
            table.move(record, InFlight.State.AVAILABLE);
        } else {
            fail(record, reason, 0);
        }
    }

    /** For an event that has just been read from the store, where its failures and its back-off were kept. */
    void onRead(InFlight record) {
        if (hasFailedTooOften(record)) {
            deadLetter(record, DeadLetter.NO_TRIES_LEFT);
        } else if (record.reference.retryAtMillis() != 0 && record.reference.failures() > 0) {
            // The wall clock may have been set back since.
            long longest = policy.effectiveFor(queue.definition()).longestRetryMillis();
            delay(record, Math.min(longest, record.reference.retryAtMillis() - clock.currentTimeMillis()));
        }
    }

    /** Makes the events available whose back-off is over, and says whether there were any. */
    boolean releaseDue(long now) {
        boolean hasReleased = false;
        for (InFlight due = table.nextDue(); due != null && now - due.dueAt >= 0; due = table.nextDue()) {
            table.move(due, InFlight.State.AVAILABLE);
            hasReleased = true;
        }
        return hasReleased;
    }

    boolean isLastTry(InFlight record) {
        return record.reference.failures() > 0
                && record.reference.failures() == policy.maxTriesOf(queue.definition()) - 1;
    }

    private void fail(InFlight record, String reason, long pauseMillis) {
        queue.lastFailure = reason;
        table.countFailure(record, pauseMillis == 0 ? 0 : clock.currentTimeMillis() + pauseMillis);
        writeSoon.run();
        if (hasFailedTooOften(record)) {
            deadLetter(record, reason);
        } else {
            delay(record, pauseMillis);
        }
    }

    private void delay(InFlight record, long millis) {
        record.dueAt = clock.nanoTime() + TimeUnit.MILLISECONDS.toNanos(millis);
        table.move(record, millis > 0 ? InFlight.State.DELAYED : InFlight.State.AVAILABLE);
    }

    private void deadLetter(InFlight record, String reason) {
        table.move(record, InFlight.State.DEAD_LETTERING);
        deadLetters.add(queue, record.reference, reason, transaction -> {
            table.move(record, InFlight.State.SETTLED);
            writeSoon.run();
            table.writeChanges();
            transaction.onFailure(() -> table.move(record, InFlight.State.DEAD_LETTERING));
        });
    }

    private boolean hasFailedTooOften(InFlight record) {
        return record.reference.failures() > 0
                && policy.maxTriesOf(queue.definition()) > 0
                && record.reference.failures() >= policy.maxTriesOf(queue.definition());
    }
}

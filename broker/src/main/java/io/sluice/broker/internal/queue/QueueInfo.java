package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.store.QueueSettings;

/**
 * A queue as an operator sees it. Its webhook's secret is in here, and must not be shown.
 *
 * @param id no other queue has it while this one exists
 * @param effective its settings with the defaults filled in; a number that is still 0 means that there is no such limit
 * @param events the depth, with those that consumers have
 * @param oldestMillis when its oldest event was stored, or 0 if it has none
 * @param matches the events that it has taken, since the broker started
 * @param refusals the publishes that were refused because it was full, since the broker started
 * @param deadLetters those that wait for a redrive
 * @param isBackfilling whether it is still being given events from the history
 * @param isFull whether it is still too full for the last event that it refused
 */
public record QueueInfo(
        long id,
        String name,
        String owner,
        QueueSpec spec,
        QueueSettings effective,
        long events,
        long bytes,
        long oldestMillis,
        long matches,
        long refusals,
        long deadLetters,
        boolean isBackfilling,
        boolean isFull,
        Activity activity) {
    /**
     * What its consumers are doing.
     *
     * @param inFlight the events that they have not answered
     * @param delayed those that wait for the end of their back-off
     * @param lastFailure why a delivery last failed, or empty
     */
    public record Activity(int consumers, int inFlight, int delayed, String lastFailure) {}
}

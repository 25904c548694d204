package io.sluice.broker.internal.admin;

import io.sluice.broker.internal.routing.SubscriptionInfo;
import io.sluice.broker.internal.security.User;
import java.util.List;
import java.util.Map;

/**
 * What the status and the metrics tell one user, beside the counters.
 *
 * @param fullQueues all that refuse publishers, including those that the viewer may not see
 */
record Snapshot(
        User viewer,
        Gauges gauges,
        SubscriptionStats subscriptions,
        SetStats sets,
        List<SubscriptionInfo> fullQueues,
        ClientFigures clients) {
    record ClientFigures(Map<String, Long> sessions, Map<String, Long> limitRefusals, int waitingLogins) {}

    /** The most queues or sets that one list names, which bounds the labels of a metric. */
    static final int MAX_NAMES = 20;

    List<SubscriptionInfo> largestBacklogs() {
        return subscriptions.largestBacklogs(viewer);
    }

    List<SubscriptionInfo> visibleFullQueues() {
        return fullQueues.stream()
                .filter(queue -> queue.isVisibleTo(viewer))
                .limit(MAX_NAMES)
                .toList();
    }
}

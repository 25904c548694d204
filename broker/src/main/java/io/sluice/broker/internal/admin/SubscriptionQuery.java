package io.sluice.broker.internal.admin;

import io.sluice.broker.internal.routing.Binding;
import io.sluice.broker.internal.routing.SubscriptionInfo;

/**
 * Which subscriptions to list.
 *
 * @param from the first id to look at
 * @param needsAttention only those that have matched nothing, are tried on every event, or have a backlog
 */
public record SubscriptionQuery(int from, int limit, Search search, boolean needsAttention, Order order) {
    /** In any order but the ids', a listing gives the top ones, and no next page. */
    public enum Order {
        ID,
        MATCHES,
        BACKLOG
    }

    boolean takes(int id, Binding binding, SubscriptionInfo info) {
        boolean isReplayable =
                info.kind() == SubscriptionInfo.Kind.HISTORY || info.kind() == SubscriptionInfo.Kind.LAST_VALUES;
        // A device may wait long for a command, and a fleet of those would hide all else.
        boolean isPlainSession = binding.sharesBacklog() && info.filter().isEmpty();
        return (!needsAttention
                        || (!isReplayable
                                && !isPlainSession
                                && (info.matches() == 0 || !binding.isIndexed() || info.backlogEvents() > 0)))
                && (search.isIn(info.filter(), info.set(), info.name(), info.topicPattern(), info.user(), info.client())
                        || search.text().equals(info.kind().label)
                        || search.text().equals(Integer.toString(id)));
    }
}

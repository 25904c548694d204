package io.sluice.broker.internal.routing;

import io.sluice.broker.internal.security.User;
import java.util.Locale;

/**
 * A subscription as an operator sees it.
 *
 * @param name of a stored one, or empty
 * @param user whose it is, or empty
 * @param client the protocol and address of a live one, or empty
 * @param set the filter set that it reads in place of a filter, or empty
 * @param matches since it was made, or since the broker started
 * @param consumers the connections that are taking its events
 */
public record SubscriptionInfo(
        Kind kind,
        String name,
        String user,
        String client,
        String topicPattern,
        String filter,
        String set,
        long matches,
        int consumers,
        long backlogEvents,
        long backlogBytes) {
    public enum Kind {
        LIVE,
        DURABLE,
        GROUP,
        HISTORY,
        LAST_VALUES;

        public final String label = name().toLowerCase(Locale.ROOT);
    }

    /** A stored one is seen by those who may use it. */
    public boolean isVisibleTo(User viewer) {
        return kind == Kind.LIVE ? viewer.isAdmin() || viewer.name().equals(user) : viewer.mayUse(user, topicPattern);
    }
}

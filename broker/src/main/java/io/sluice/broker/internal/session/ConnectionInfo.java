package io.sluice.broker.internal.session;

import io.sluice.broker.internal.security.User;

/**
 * A connection as an operator sees it.
 *
 * @param user empty before its login, and on an open broker
 * @param clientId the name that an MQTT or STOMP client has given itself, or empty
 * @param bufferedBytes what waits for the client
 * @param inputBytes what the client has sent that is still to be routed
 */
public record ConnectionInfo(
        long id,
        String protocol,
        String address,
        String user,
        String clientId,
        boolean hasTls,
        long ageMillis,
        int subscriptions,
        long published,
        long delivered,
        double publishedPerSecond,
        double deliveredPerSecond,
        long bufferedBytes,
        long inputBytes) {

    /** To an admin, and to its own user. */
    public boolean isVisibleTo(User viewer) {
        return viewer.isAdmin() || (!user.isEmpty() && user.equals(viewer.name()));
    }
}

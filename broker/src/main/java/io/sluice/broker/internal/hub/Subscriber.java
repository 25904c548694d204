package io.sluice.broker.internal.hub;

import io.sluice.core.internal.match.Registration;

/** Where the matches of one filter go. */
public final class Subscriber extends Registration {
    final Outbox outbox;

    /** What the connection calls the subscription. */
    final int id;

    public Subscriber(Outbox outbox, int id) {
        this.outbox = outbox;
        this.id = id;
    }
}

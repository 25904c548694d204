package io.sluice.broker.internal.routing;

import io.sluice.broker.internal.delivery.DeliveryBatch;
import io.sluice.broker.internal.delivery.Outbox;
import io.sluice.broker.internal.security.User;
import org.jspecify.annotations.Nullable;

/** The receiving side of one connection: where its events go, and whose rights they must be within. */
public final class Subscriber {
    /** The connection's protocol and address. */
    public final String client;

    final Outbox outbox;

    // Tickets on the commit path: of the last entry that will add to this outbox, and of the last change of its
    // subscriptions. Only the pipeline's collector uses them.
    long lastTicket;
    long changeTicket;

    /** The batch that {@link LiveDelivery} is filling. */
    @Nullable
    DeliveryBatch filling;

    /** How many events its last batch had, as a guess at the size of the next. */
    int lastEventCount;

    private volatile User user = User.NOBODY;

    public Subscriber(String client, Outbox outbox) {
        this.client = client;
        this.outbox = outbox;
    }

    public User user() {
        return user;
    }

    public void setUser(User loggedIn) {
        user = loggedIn;
    }

    public boolean isClosed() {
        return outbox.isClosed();
    }

    /** Sends stored events or a notice. Neither holds a publisher up. */
    public void send(Outbox.Item item) {
        outbox.add(item);
    }

    /** As {@link Outbox#hasRoomForStored}. */
    public boolean hasRoomForStored(Runnable whenRoom) {
        return outbox.hasRoomForStored(whenRoom);
    }

    /** As {@link Outbox#isMemoryShort}. */
    public boolean isMemoryShort() {
        return outbox.isMemoryShort();
    }

    /** Forgets a callback that was given to {@link #hasRoomForStored}. */
    public void stopWaiting(Runnable whenRoom) {
        outbox.stopWaiting(whenRoom);
    }
}

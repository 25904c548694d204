package io.sluice.broker.internal.simulation;

import static io.sluice.broker.internal.simulation.Violation.require;

import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.delivery.Outbox;
import io.sluice.broker.internal.delivery.OutboxCursor;
import io.sluice.broker.internal.delivery.OverflowPolicy;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.server.BrokerCore;
import io.sluice.broker.internal.session.Answers;
import io.sluice.broker.internal.session.ClientSession;
import io.sluice.client.SluiceException;
import java.util.ArrayList;
import java.util.List;

/** A client's connection without its socket: a real session, and the reading of its outbox that a protocol would do. */
final class SimulatedConnection implements Outbox.Owner {
    /** Hears what the broker sends under one id. */
    interface Listener {
        /** The rejection is null for a request that is confirmed. */
        void onAnswer(SluiceException rejection);

        default void onDelivery(SentEvent event, Delivery delivery) {
            throw new Violation(event + " is delivered under an id that is no subscription's");
        }

        default void onCompleted() {
            throw new Violation("a subscription that has no end is completed");
        }

        default void onEnded(SluiceException reason) {
            throw new Violation("a subscription is ended without cause: " + reason);
        }
    }

    /** Hears what concerns the whole connection. */
    interface Owner {
        void onGap(Outbox.HistoryGap gap);

        /** All that the broker has sent so far has been read. */
        void onDrained();

        void onTooSlow();
    }

    static final int REQUEST_BYTES = 40;

    private static final int STALLED_SOCKET_BYTES = 512;

    final ClientSession session;
    final BrokerCore core;

    private final World world;
    private final String name;
    private final Owner owner;
    private final SimulatedExecutor loop;
    private final Outbox outbox;
    private final OutboxCursor cursor;
    private final List<Listener> listeners = new ArrayList<>();
    private final boolean shedsEvents;
    private int unansweredRequests;
    private long droppedEvents;
    private boolean isStalled;
    private boolean hasStalled;

    SimulatedConnection(World world, SimulatedBroker broker, String name, boolean shedsEvents, Owner owner) {
        this.world = world;
        this.name = name;
        this.owner = owner;
        this.shedsEvents = shedsEvents;
        this.core = broker.core;
        this.loop = broker.anyEventLoop();
        this.outbox = broker.core.sessions.newOutbox(loop, this);
        this.cursor = new OutboxCursor(outbox);
        cursor.leaveRepliesAsProperties();
        this.session = broker.core.sessions.newSession(name, outbox, loop, this::flush);
        session.setUser(User.ANYONE);
        if (shedsEvents) {
            outbox.dropWhenFull(new OverflowPolicy(null));
        }
    }

    /** Returns a new id, whose answers and events go to the listener. */
    int newId(Listener listener) {
        listeners.add(listener);
        return listeners.size() - 1;
    }

    /** The session, for one request that will be answered through the outbox. */
    ClientSession request() {
        unansweredRequests++;
        return session;
    }

    /** How many events the broker says that it has dropped for this connection. */
    long droppedEvents() {
        return droppedEvents;
    }

    void flush() {
        session.flush();
    }

    void stall() {
        isStalled = true;
        hasStalled = true;
    }

    void resume() {
        if (isStalled) {
            isStalled = false;
            loop.execute(this::onOutput);
        }
    }

    void close(boolean hasFailed) {
        outbox.close();
        session.close(hasFailed);
    }

    void checkAtRest() {
        require(unansweredRequests == 0, "a request of %s is never answered", name);
        require(!session.isCongested() && session.publishingBytes() == 0, "%s stays congested", name);
    }

    @Override
    public void onOutput() {
        if (session.isClosed()) {
            return;
        }
        if (isStalled) {
            outbox.afterWrite(true, STALLED_SOCKET_BYTES);
            return;
        }
        boolean hasMore = true;
        for (int left = world.dice().oneOf(1, 4, 100); left > 0 && hasMore; left--) {
            hasMore = readOne();
        }
        outbox.afterWrite(false, 0);
        flush();
        if (hasMore) {
            loop.execute(this::onOutput);
        } else {
            owner.onDrained();
        }
    }

    @Override
    public void onTooSlow(String reason) {
        require(hasStalled, "%s never stalled, and is dropped as %s", name, reason);
        world.trace().reach(Coverage.SLOW_SUBSCRIBER_DROPPED);
        if (!session.isClosed()) {
            owner.onTooSlow();
        }
    }

    @Override
    public String toString() {
        return name;
    }

    private boolean readOne() {
        Outbox.Item item = cursor.nextItem();
        if (cursor.hasDelivery()) {
            deliver(cursor.nextDelivery());
        } else if (item != null) {
            session.onRead(item);
            onNotice(item);
        }
        return item != null;
    }

    private void deliver(Delivery delivery) {
        SentEvent event = world.model().onDelivery(delivery);
        for (int i = 0; i < delivery.idCount(); i++) {
            world.trace().log("%s #%s receives %s, flags %s", name, delivery.id(i), event, delivery.flags());
            listeners.get(delivery.id(i)).onDelivery(event, delivery);
        }
    }

    private void onNotice(Outbox.Item notice) {
        if (notice instanceof Answers answers) {
            for (int i = 0; i < answers.size(); i++) {
                world.trace().log("%s #%s is answered, rejection %s", name, answers.id(i), answers.rejection(i));
                unansweredRequests--;
                listeners.get(answers.id(i)).onAnswer(answers.rejection(i));
            }
            return;
        }
        world.trace().log("%s is told %s", name, notice);
        if (notice instanceof Outbox.Ended ended) {
            listeners.get(ended.id()).onEnded(ended.reason());
        } else if (notice instanceof Outbox.Completed completed) {
            listeners.get(completed.id()).onCompleted();
        } else if (notice instanceof Outbox.Dropped dropped) {
            require(shedsEvents, "events are dropped for %s, which did not ask for that", name);
            world.trace().reach(Coverage.EVENTS_SHED);
            droppedEvents += dropped.events();
        } else {
            owner.onGap((Outbox.HistoryGap) notice);
        }
    }
}

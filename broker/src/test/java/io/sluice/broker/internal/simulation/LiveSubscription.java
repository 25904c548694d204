package io.sluice.broker.internal.simulation;

import static io.sluice.broker.internal.simulation.Violation.require;

import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.delivery.Outbox;
import io.sluice.broker.internal.event.OffsetAndFlags;
import io.sluice.broker.internal.queue.QueueOptions;
import io.sluice.broker.internal.session.SubscriptionSpec;
import io.sluice.client.SluiceException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Checks an ordinary subscription, which may begin with a replay or with the retained messages: each event once, in order. */
final class LiveSubscription implements SimulatedConnection.Listener {
    private enum State {
        SUBSCRIBING,
        ACTIVE,
        UNSUBSCRIBING,
        OVER
    }

    private final World world;
    private final Model model;
    private final SimulatedConnection connection;
    private final Selector selector;

    /** Null unless it begins with a replay. */
    private final ReplayChecks replay;

    private final boolean wantsRetained;
    private final int id;
    private final Set<SentEvent> received = new HashSet<>();
    private final Map<Object, Long> lastSequences = new HashMap<>();
    private State state = State.SUBSCRIBING;
    private long confirmedAt;
    private long lastOffset;
    private long missed;

    // Places in the model's list of acknowledged events: how far it has been checked, and how far it will be.
    private int checked;
    private int owed = Integer.MAX_VALUE;

    /** Sends the request. */
    LiveSubscription(
            World world,
            SimulatedConnection connection,
            Selector selector,
            ReplayChecks replay,
            boolean wantsRetained) {
        this.world = world;
        this.model = world.model();
        this.connection = connection;
        this.selector = selector;
        this.replay = replay;
        this.wantsRetained = wantsRetained;
        this.id = connection.newId(this);
        SubscriptionSpec spec = new SubscriptionSpec(
                id,
                selector.pattern(),
                selector.filter(),
                replay == null ? null : replay.start,
                QueueOptions.DEFAULT,
                wantsRetained);
        world.trace().log("%s subscribes: %s", connection, spec);
        connection.request().subscribe(spec, SimulatedConnection.REQUEST_BYTES);
    }

    boolean isOver() {
        return state == State.OVER;
    }

    boolean canResume() {
        return state == State.ACTIVE && replay != null && replay.canResume();
    }

    LiveSubscription resumeOn(SimulatedConnection next) {
        return new LiveSubscription(world, next, selector, replay.resumed(), false);
    }

    void unsubscribe() {
        if (state == State.ACTIVE) {
            world.trace().log("%s #%s unsubscribes", connection, id);
            state = State.UNSUBSCRIBING;
            owed = model.acknowledged.size();
            connection.request().unsubscribe(id, SimulatedConnection.REQUEST_BYTES);
        }
    }

    void onGap(Outbox.HistoryGap gap) {
        require(replay != null && isConfirmed(), "a subscription that replays nothing is told of a gap");
        replay.onGap(gap);
    }

    @Override
    public void onAnswer(SluiceException rejection) {
        if (state == State.UNSUBSCRIBING) {
            require(rejection == null, "unsubscribing fails: %s", rejection);
            checkNothingLiveIsMissed();
            state = State.OVER;
        } else if (rejection == null) {
            state = State.ACTIVE;
            confirmedAt = world.clock().moment();
            checked = model.acknowledged.size();
        } else {
            state = State.OVER;
            if (replay == null || rejection.code() != SluiceException.Code.NOT_FOUND || replay.hasSource()) {
                model.answers.onRejection(rejection);
            }
        }
    }

    @Override
    public void onDelivery(SentEvent event, Delivery delivery) {
        require(isConfirmed(), "%s reaches a subscription that is %s", event, state);
        require(selector.matches(event.content), "%s does not match %s", event, selector);
        require(received.add(event), "%s reaches a subscription twice", event);
        if (delivery.has(OffsetAndFlags.RETAINED_MESSAGE)) {
            world.trace().reach(Coverage.RETAINED_MESSAGE_READ);
            require(
                    wantsRetained && event.stored.referenceIn(StoredQueue.RETAINED_MESSAGES) != null,
                    "%s is sent as a retained message",
                    event);
        } else if (replay != null && replay.covers(event)) {
            replay.onDelivery(event.stored, delivery);
        } else {
            world.trace().reach(Coverage.LIVE_DELIVERY);
            require(!delivery.isFromStore(), "%s is replayed, and is in no history", event);
            checkOrder(event);
        }
    }

    /** An event is in the outboxes before its publisher is told, so this holds whenever the outbox has been read. */
    void checkNothingLiveIsMissed() {
        for (; isConfirmed() && checked < Math.min(owed, model.acknowledged.size()); checked++) {
            SentEvent event = model.acknowledged.get(checked);
            if (event.sentAt > confirmedAt
                    && selector.matches(event.content)
                    && !received.contains(event)
                    && (replay == null || !replay.covers(event))) {
                require(++missed <= connection.droppedEvents(), "%s never reaches %s #%s", event, connection, id);
            }
        }
    }

    void checkAtRest() {
        checkNothingLiveIsMissed();
        if (state != State.ACTIVE) {
            return;
        }
        if (replay != null) {
            replay.checkNothingIsMissed(received);
        }
        StoredQueue retained = wantsRetained ? model.mirror.find(StoredQueue.RETAINED_MESSAGES) : null;
        if (retained != null) {
            for (Reference kept : retained.references.values()) {
                require(
                        received.contains(kept.stored.event) || !selector.matches(kept.content()),
                        "%s never reaches %s #%s",
                        kept,
                        connection,
                        id);
            }
        }
    }

    private boolean isConfirmed() {
        return state == State.ACTIVE || state == State.UNSUBSCRIBING;
    }

    private void checkOrder(SentEvent event) {
        Long before = event.stream == null ? null : lastSequences.put(event.stream, event.sequence);
        require(before == null || before < event.sequence, "%s is out of its publisher's order", event);
        if (event.stored != null) {
            require(event.stored.offset > lastOffset, "%s comes after offset %s", event, lastOffset);
            lastOffset = event.stored.offset;
        }
    }
}

package io.sluice.broker.internal.simulation;

import static io.sluice.broker.internal.simulation.Violation.require;

import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.delivery.Outbox;
import io.sluice.broker.internal.event.OffsetAndFlags;
import io.sluice.broker.internal.queue.QueueOptions;
import io.sluice.broker.internal.queue.ReplayEnd;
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
    private final boolean wantsPayloads;

    /** Where its replay stops, or null. */
    private final ReplayEnd end;

    private final long askedAt;
    private final int id;
    private final Set<SentEvent> received = new HashSet<>();
    private final Map<Object, Long> lastSequences = new HashMap<>();
    private State state = State.SUBSCRIBING;
    // For a replay with an end: the last offset that it must reach, and the last that it may.
    private long leastEnd = Long.MAX_VALUE;
    private long greatestEnd = Long.MAX_VALUE;
    private boolean isCompleted;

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
            ReplayEnd end,
            boolean wantsRetained) {
        this.world = world;
        this.model = world.model();
        this.connection = connection;
        this.selector = selector;
        this.replay = replay;
        this.wantsRetained = wantsRetained;
        this.wantsPayloads = world.dice().oneIn(2);
        this.end = end;
        this.askedAt = world.clock().moment();
        if (end != null) {
            leastEnd = end instanceof ReplayEnd.AtOffset last ? last.offset() : model.lastOffset();
        }
        this.id = connection.newId(this);
        SubscriptionSpec spec = new SubscriptionSpec(
                id,
                selector.pattern(),
                selector.filter(),
                replay == null ? null : replay.start,
                QueueOptions.DEFAULT,
                wantsRetained);
        spec = selector.applyTo(end == null ? spec : spec.until(end), wantsPayloads);
        world.trace().log("%s subscribes: %s", connection, spec);
        connection.request().subscribe(spec, SimulatedConnection.REQUEST_BYTES);
    }

    boolean isOver() {
        return state == State.OVER;
    }

    boolean canResume() {
        return state == State.ACTIVE && replay != null && end == null && replay.canResume();
    }

    LiveSubscription resumeOn(SimulatedConnection next) {
        return new LiveSubscription(world, next, selector, replay.resumed(), null, false);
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
            greatestEnd = end instanceof ReplayEnd.Now ? model.lastOffset() : leastEnd;
        } else {
            state = State.OVER;
            boolean mayLackSource = (replay != null && !replay.hasSource())
                    || (selector.set() != null && model.sets.mayHaveBeenAbsent(selector.set(), askedAt));
            if (rejection.code() != SluiceException.Code.NOT_FOUND || !mayLackSource) {
                model.answers.onRejection(rejection);
            }
        }
    }

    @Override
    public void onCompleted() {
        require(end != null && isConfirmed() && !isCompleted, "a subscription is completed that has no end to reach");
        // A refused commit uses offsets up.
        boolean mayHaveGaps = world.scenario().faults.contains(Fault.FAILED_WRITE)
                || world.scenario().faults.contains(Fault.FULL_DISK);
        require(model.lastOffset() >= leastEnd || mayHaveGaps, "a replay is completed before its end has been stored");
        world.trace().reach(Coverage.REPLAY_COMPLETED);
        replay.checkNothingIsMissed(this::isOwedFromStore);
        isCompleted = true;
        state = state == State.ACTIVE ? State.OVER : state;
    }

    @Override
    public void onDelivery(SentEvent event, Delivery delivery) {
        require(isConfirmed(), "%s reaches a subscription that is %s", event, state);
        require(selector.matches(event.content), "%s does not match %s", event, selector);
        require(received.add(event), "%s reaches a subscription twice", event);
        require(
                end == null || (!isCompleted && delivery.isFromStore() && delivery.offset() <= greatestEnd),
                "%s is beyond the end of its replay",
                event);
        Map<String, String> shown = SetModel.shownIn(delivery);
        if (selector.set() != null) {
            world.trace().reach(delivery.isFromStore() ? Coverage.SET_READ_BY_REPLAY : Coverage.SET_READ_LIVE);
            long since = delivery.isFromStore() ? askedAt : event.matchedSince();
            model.sets.checkMatches(selector.set(), event, since, shown, wantsPayloads);
        } else {
            require(shown == null, "%s has matches, and comes through no set", event);
        }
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
        for (; isConfirmed() && end == null && checked < Math.min(owed, model.acknowledged.size()); checked++) {
            SentEvent event = model.acknowledged.get(checked);
            if (event.sentAt > confirmedAt
                    && isOwed(event, event.matchedSince())
                    && (replay == null || !replay.covers(event))) {
                require(++missed <= connection.droppedEvents(), "%s never reaches %s #%s", event, connection, id);
            }
        }
    }

    void checkAtRest() {
        checkNothingLiveIsMissed();
        // A replay that waits for its end looks again only when time has passed.
        if (state != State.ACTIVE
                || (end != null && model.lastStoredAtMillis == world.clock().elapsedMillis())) {
            return;
        }
        if (replay != null) {
            require(model.lastOffset() < leastEnd, "a replay does not stop at its end");
            replay.checkNothingIsMissed(this::isOwedFromStore);
        }
        StoredQueue retained = wantsRetained ? model.mirror.find(StoredQueue.RETAINED_MESSAGES) : null;
        if (retained != null) {
            for (Reference kept : retained.references.values()) {
                require(!isOwedFromStore(kept.stored.event), "%s never reaches %s #%s", kept, connection, id);
            }
        }
    }

    private boolean isOwed(SentEvent event, long matchedSince) {
        return !received.contains(event)
                && selector.matches(event.content)
                && (selector.set() == null || model.sets.mustMatch(selector.set(), event.content, matchedSince));
    }

    /** It may have come either way: live, or read from the store. */
    private boolean isOwedFromStore(SentEvent event) {
        boolean mayComeLive = event.stored.references.get(0).addedAt > askedAt;
        return event.stored.offset <= leastEnd
                && isOwed(event, mayComeLive ? Math.min(askedAt, event.matchedSince()) : askedAt);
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

package io.sluice.broker.internal.simulation;

import static io.sluice.broker.internal.simulation.Violation.require;

import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.queue.Disposition;
import io.sluice.broker.internal.queue.QueueConsumer;
import io.sluice.broker.internal.queue.QueueOptions;
import io.sluice.broker.internal.queue.Settlement;
import io.sluice.broker.internal.session.JoinSpec;
import io.sluice.broker.internal.session.SubscriptionSpec;
import io.sluice.client.SluiceException;
import io.sluice.client.internal.Storage;
import io.sluice.client.internal.Wire;
import io.sluice.core.internal.read.EventBatch;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** A client's side of one subscription to a durable subscription or a group: its requests, and their answers. */
final class QueueSubscription implements SimulatedConnection.Listener {
    private final World world;
    private final SimulatedConnection connection;
    private final Storage.Queue queue;
    private final QueueOptions options;
    private final boolean acceptsAtOnce;
    private final int id;

    /** Null while the broker has not confirmed it, and after the broker has ended it. */
    private Attachment attachment;

    /** What the unanswered request to subscribe asks for, or null. */
    private Selector asked;

    private long askedAt;
    private boolean isJoining;
    private MatchList.Detail detail = MatchList.Detail.NONE;
    private long resultsSent;
    private boolean isUnsubscribing;

    QueueSubscription(
            World world,
            SimulatedConnection connection,
            Storage.Queue queue,
            QueueOptions options,
            boolean acceptsAtOnce) {
        this.world = world;
        this.connection = connection;
        this.queue = queue;
        this.options = options;
        this.acceptsAtOnce = acceptsAtOnce;
        this.id = connection.newId(this);
    }

    Attachment attachment() {
        return attachment;
    }

    boolean isGroup() {
        return queue.isGroup();
    }

    /** The session may forget the consumer before the client has read that it has ended. */
    boolean hasConsumer() {
        return connection.session.consumer(id) != null;
    }

    boolean isManaged() {
        return Scenario.isManaged(queue.name());
    }

    boolean isAwaitingAnswer() {
        return asked != null || isJoining || isUnsubscribing;
    }

    boolean isOver() {
        return attachment == null && !isAwaitingAnswer();
    }

    /** Whether nothing can have detached the consumer since that attachment began. */
    boolean isStillAttachedAs(Attachment earlier) {
        QueueConsumer consumer = connection.session.consumer(id);
        return earlier.equals(attachment) && !isAwaitingAnswer() && consumer != null && consumer.isAttached();
    }

    /** Asks for the queue as it is. */
    void join() {
        world.trace().log("%s #%s joins %s", connection, id, queue);
        isJoining = true;
        askedAt = world.clock().moment();
        boolean wantsPayloads = world.dice().oneIn(2);
        detail = wantsPayloads ? MatchList.Detail.PAYLOADS : MatchList.Detail.IDS;
        connection
                .request()
                .join(
                        new JoinSpec(id, queue.name(), queue.window(), wantsPayloads, false),
                        SimulatedConnection.REQUEST_BYTES);
    }

    /** Whether it reads a set, so that it would become another consumer with a plain filter, and the reverse. */
    boolean readsSet() {
        return detail != MatchList.Detail.NONE;
    }

    /** On an attached subscription, changes its filter. */
    void subscribe(Selector selector) {
        world.trace().log("%s #%s subscribes to %s, %s, %s", connection, id, queue, selector, options);
        asked = selector;
        detail = selector.set() == null ? MatchList.Detail.NONE : MatchList.Detail.PAYLOADS;
        askedAt = world.clock().moment();
        connection
                .request()
                .subscribe(
                        selector.applyTo(
                                new SubscriptionSpec(id, selector.pattern(), selector.filter(), queue, options, false),
                                true),
                        SimulatedConnection.REQUEST_BYTES);
    }

    void unsubscribe() {
        world.trace().log("%s #%s unsubscribes", connection, id);
        isUnsubscribing = true;
        attachment.leave(false);
        connection.request().unsubscribe(id, SimulatedConnection.REQUEST_BYTES);
    }

    void settle(Reference reference, Disposition disposition) {
        world.trace().log("%s #%s settles %s as %s", connection, id, reference, disposition);
        attachment.onSettled(reference, disposition);
        connection.session.settle(connection.session.consumer(id), reference.offset(), disposition);
    }

    /** Accepts the event and publishes that many results, in one commit. If that is refused, gives the event back. */
    void step(Reference reference, int results) {
        Model model = world.model();
        WorkerStep step = new WorkerStep(reference, model.run());
        EventBatch events = new EventBatch();
        for (int i = 0; i < results; i++) {
            SentEvent result = model.newEvent(number -> Content.any(world, number, false), this, ++resultsSent);
            result.step = step;
            result.batch = step.results;
            step.results.add(result);
            result.content.toMessage().addTo(events);
        }
        world.trace().log("%s #%s steps from %s to %s", connection, id, reference, step.results);
        reference.steps.add(step);
        attachment.onStepAsked(reference);
        Settlement acceptance =
                new Settlement(connection.session.consumer(id), reference.offset(), Disposition.ACCEPTED);
        connection.session.acceptAndPublish(List.of(acceptance), events, refusal -> {
            world.trace().log("the step from %s is answered, refusal %s", reference, refusal);
            step.onAnswer(world, refusal);
            if (refusal == null || connection.session.isClosed() || attachment == null || isUnsubscribing) {
                return;
            }
            if (attachment.held().contains(reference)) {
                settle(reference, Disposition.FAILED);
            } else {
                reference.nacks++;
                connection.session.settle(acceptance.consumer(), reference.offset(), Disposition.FAILED);
            }
        });
    }

    void onDisconnected(Client.Ending ending) {
        if (attachment != null) {
            attachment.leave(ending == Client.Ending.LOST);
        }
        if (ending == Client.Ending.LOST && !isOver()) {
            // Until the broker has detached the consumer, it may send it more events, and each loses a try.
            QueueActivity activity = world.model().activityOf(queue.name());
            activity.losses++;
            connection.session.afterEarlierWork(() -> activity.lossesHandled++);
        }
    }

    @Override
    public void onAnswer(SluiceException rejection) {
        Selector selector = asked;
        asked = null;
        if (isUnsubscribing) {
            require(rejection == null, "unsubscribing fails: %s", rejection);
            isUnsubscribing = false;
            attachment = null;
        } else if (isJoining) {
            onJoinAnswered(rejection);
        } else if (rejection != null && rejection.code() == SluiceException.Code.NOT_FOUND && selector.set() != null) {
            require(world.model().sets.mayHaveBeenAbsent(selector.set(), askedAt), "a set that exists is not found");
        } else if (rejection == null) {
            checkDefined(selector);
            world.trace().reachIf(attachment != null, Coverage.FILTER_CHANGED);
            attachment =
                    attachment != null ? attachment : new Attachment(world, queue, options.hasAckTimeout(), askedAt);
        } else if (isGroup()) {
            world.model().answers.onRejection(rejection, SluiceException.Code.CONFLICT);
        } else {
            world.model().answers.onRejection(rejection);
        }
    }

    @Override
    public void onDelivery(SentEvent event, Delivery delivery) {
        require(attachment != null, "%s is sent to a consumer that is not attached", event);
        Reference reference = attachment.onDelivery(event, delivery.has(Wire.REDELIVERED));
        Map<String, String> kept = detail == MatchList.Detail.NONE ? null : reference.matches;
        Map<String, String> shown = SetModel.shownIn(delivery);
        require(
                Objects.equals(
                        shown, kept != null && detail == MatchList.Detail.IDS ? SetModel.withoutPayloads(kept) : kept),
                "%s is shown with the matches %s, and has %s",
                reference,
                shown,
                kept);
        world.trace().reachIf(shown != null, Coverage.SET_READ_BY_QUEUE);
        if (acceptsAtOnce) {
            settle(reference, Disposition.ACCEPTED);
        }
    }

    @Override
    public void onEnded(SluiceException reason) {
        boolean isTakeover = reason.code() == SluiceException.Code.CONFLICT && !isGroup();
        world.trace().reachIf(isTakeover, Coverage.TAKEOVER);
        require(
                attachment != null
                        && (isTakeover
                                || world.model().activityOf(queue.name()).deletionAskedInRun
                                        == world.model().run()),
                "a consumer is ended without cause: %s",
                reason);
        attachment.leave(false);
        attachment = null;
    }

    private void onJoinAnswered(SluiceException rejection) {
        isJoining = false;
        if (rejection == null) {
            attachment = new Attachment(world, queue, true, askedAt);
        } else {
            StoredQueue stored = world.model().mirror.find(queue.name());
            if (rejection.code() != SluiceException.Code.NOT_FOUND || (stored != null && stored.definedAt < askedAt)) {
                world.model().answers.onRejection(rejection);
            }
        }
    }

    /** Another client may have changed or deleted the queue since. */
    private void checkDefined(Selector selector) {
        require(
                world.model().mirror.mayHaveBeenDefined(queue.name(), selector, askedAt),
                "%s is confirmed with %s, which the store does not have",
                queue,
                selector);
    }
}

package io.sluice.broker.internal.simulation;

import static io.sluice.broker.internal.simulation.Violation.require;

import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.queue.Disposition;
import io.sluice.broker.internal.queue.QueueConsumer;
import io.sluice.broker.internal.queue.QueueOptions;
import io.sluice.broker.internal.session.SubscriptionSpec;
import io.sluice.client.SluiceException;
import io.sluice.client.internal.Storage;
import io.sluice.client.internal.Wire;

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

    boolean isAwaitingAnswer() {
        return asked != null || isUnsubscribing;
    }

    boolean isOver() {
        return attachment == null && !isAwaitingAnswer();
    }

    /** Whether nothing can have detached the consumer since that attachment began. */
    boolean isStillAttachedAs(Attachment earlier) {
        QueueConsumer consumer = connection.session.consumer(id);
        return earlier.equals(attachment) && !isAwaitingAnswer() && consumer != null && consumer.isAttached();
    }

    /** On an attached subscription, changes its filter. */
    void subscribe(Selector selector) {
        world.trace().log("%s #%s subscribes to %s, %s, %s", connection, id, queue, selector, options);
        asked = selector;
        askedAt = world.clock().moment();
        connection
                .request()
                .subscribe(
                        new SubscriptionSpec(id, selector.pattern(), selector.filter(), queue, options, false),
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

    /** Another client may have changed or deleted the queue since. */
    private void checkDefined(Selector selector) {
        require(
                world.model().mirror.queues().stream()
                        .filter(stored -> stored.name.equals(queue.name()))
                        .anyMatch(stored -> stored.definedAt > askedAt
                                || (!stored.isDeleted() && stored.selector().equals(selector))),
                "%s is confirmed with %s, which the store does not have",
                queue,
                selector);
    }
}

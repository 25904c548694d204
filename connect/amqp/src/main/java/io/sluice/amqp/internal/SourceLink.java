package io.sluice.amqp.internal;

import io.sluice.broker.internal.queue.QueueAdmin;
import io.sluice.broker.internal.queue.QueueInfo;
import io.sluice.broker.internal.session.CompletionCallback;
import org.apache.qpid.protonj2.engine.Sender;
import org.apache.qpid.protonj2.types.messaging.Source;
import org.apache.qpid.protonj2.types.messaging.TerminusDurability;
import org.apache.qpid.protonj2.types.messaging.TerminusExpiryPolicy;
import org.jspecify.annotations.Nullable;

/** A link on which the client is to receive. It reads the source, and starts the right kind of {@link OutboundLink}. */
final class SourceLink implements ClientLink {
    private final AmqpConnection connection;
    private final Sender sender;
    private final QueueAdmin queues;
    private final SharedNames names;
    private @Nullable OutboundLink link;

    /** The temporary destination that ends with this link, or null. */
    private @Nullable String temporary;

    /** For a link with no source: the subscription that closing it deletes. */
    private @Nullable String unsubscribes;

    SourceLink(AmqpConnection connection, Sender sender, QueueAdmin queues, SharedNames names) {
        this.connection = connection;
        this.sender = sender;
        this.queues = queues;
        this.names = names;
    }

    @Override
    public void attach() {
        Source source = sender.getRemoteSource();
        if (source == null) {
            findSubscription();
        } else if (source.isDynamic()) {
            connection.temporaries.create(sender, source.getCapabilities(), made -> {
                temporary = made.name();
                connection.refusingOnFailure(sender, () -> start(made.name()));
            });
        } else if (source.getAddress() == null) {
            throw Errors.badRequest("a link that receives needs an address: a topic, or /queue/NAME");
        } else {
            start(source.getAddress());
        }
    }

    @Override
    public void detach(boolean isClosing, CompletionCallback whenDone) {
        String made = temporary;
        CompletionCallback last = made == null ? whenDone : unused -> connection.temporaries.delete(made, whenDone);
        if (link != null) {
            connection.remove(link);
            link.stop(isClosing, last);
        } else if (unsubscribes != null && isClosing) {
            connection.deleteQueue(unsubscribes, last);
        } else {
            last.accept(null);
        }
    }

    private void start(String address) {
        SourceSpec spec = SourceSpec.of(sender, address, connection.temporaries);
        boolean isStored = !spec.address().isTemporary() && (spec.isDurable() || spec.isShared());
        OutboundLink started = connection.add(id -> spec.isBrowser()
                ? new BrowserLink(connection, sender, spec, id, queues)
                : spec.address().isQueue()
                        ? new QueueLink(connection, sender, spec, id)
                        : isStored
                                ? new SubscriptionLink(connection, sender, spec, id, names)
                                : new TopicLink(connection, sender, spec, id));
        link = started;
        connection.afterOutcome(started::start, refusal -> {
            if (refusal == null) {
                started.open();
            } else {
                connection.refuse(sender, refusal);
            }
        });
    }

    /** JMS's unsubscribe attaches with only the subscription's name, and then closes the link. */
    private void findSubscription() {
        boolean isGlobal = Address.has(sender.getRemoteDesiredCapabilities(), "global");
        String name = SubscriptionLink.queueOf(sender.getName(), connection.containerId(), isGlobal, isGlobal);
        connection.afterOutcome(
                outcome -> connection.onResult(queues.get(connection.user(), name), (found, refusal) -> {
                    if (found != null) {
                        connection.refusingOnFailure(sender, () -> offerToDelete(found));
                    }
                    outcome.accept(refusal);
                }),
                refusal -> {
                    if (refusal != null) {
                        connection.refuse(sender, refusal);
                    }
                });
    }

    private void offerToDelete(QueueInfo found) {
        SubscriptionLink.checkMayDelete(found);
        unsubscribes = found.name();
        sender.setSource(new Source()
                .setAddress(found.spec().topicPattern())
                .setDurable(TerminusDurability.UNSETTLED_STATE)
                .setExpiryPolicy(TerminusExpiryPolicy.NEVER));
        sender.setOfferedCapabilities(AmqpConnection.SHARED_SUBSCRIPTIONS);
        sender.open();
    }
}

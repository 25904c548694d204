package io.sluice.amqp.internal;

import io.sluice.broker.internal.event.FilterText;
import io.sluice.broker.internal.queue.QueueInfo;
import io.sluice.broker.internal.queue.QueueOptions;
import io.sluice.broker.internal.queue.QueueSpec;
import io.sluice.broker.internal.session.CompletionCallback;
import io.sluice.broker.internal.session.SubscriptionSpec;
import io.sluice.broker.internal.store.QueueAttributes;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Storage;
import java.util.Objects;
import org.apache.qpid.protonj2.engine.Sender;

/** A consumer of a durable or a shared subscription, which is a queue that is named after the link. */
final class SubscriptionLink extends QueueLink {
    private static final QueueOptions OWNED = new QueueOptions(false, false, QueueAttributes.SCHEDULED, null, true);

    private final SharedNames names;
    private final String queue;

    SubscriptionLink(AmqpConnection connection, Sender sender, SourceSpec spec, int id, SharedNames names) {
        super(connection, sender, spec, id);
        this.names = names;
        this.queue = (spec.isDurable() ? "" : SharedNames.TRANSIENT)
                + queueOf(
                        sender.getName(),
                        connection.containerId(),
                        spec.isShared(),
                        Address.has(spec.source().getCapabilities(), "global"));
        if (!spec.isDurable()) {
            names.join(queue);
        }
    }

    /** As in STOMP, a name is the client id's. Qpid JMS makes the names of shared links differ after a bar. */
    static String queueOf(String link, String containerId, boolean isShared, boolean isGlobal) {
        String name = (isGlobal ? "shared" : containerId) + "."
                + (isShared && link.contains("|") ? link.substring(0, link.indexOf('|')) : link);
        SluiceException fault = Storage.nameFault(name);
        if (fault != null) {
            throw Errors.badRequest("the subscription's queue would be '" + name + "', but " + fault.getMessage());
        }
        return name;
    }

    /** Throws {@link SluiceException} unless it is a subscription that has no consumer. */
    static void checkMayDelete(QueueInfo found) {
        if (found.spec().topicPattern().equals(found.name()) && !found.spec().isExclusive()) {
            throw new SluiceException(Code.CONFLICT, false, "the name '" + found.name() + "' is in use by a queue");
        }
        if (found.activity().consumers() > 0) {
            throw new SluiceException(
                    Code.CONFLICT,
                    false,
                    "the subscription '" + found.name() + "' has a consumer, and so cannot be changed or deleted");
        }
    }

    @Override
    void start(CompletionCallback outcome) {
        SubscriptionSpec wanted =
                spec.subscription(id, new Storage.Queue(spec.isShared(), queue, Storage.MAX_WINDOW), OWNED);
        connection.lookUp(queue, found -> {
            if (found == null || !differs(found.spec(), wanted)) {
                connection.subscribe(wanted, outcome);
                return;
            }
            try {
                // In JMS another topic or selector starts the subscription afresh.
                if (found.spec().isExclusive() == spec.isShared()) {
                    throw new SluiceException(
                            Code.CONFLICT,
                            false,
                            "the subscription '" + queue + "' exists, and is "
                                    + (spec.isShared() ? "not shared" : "shared"));
                }
                checkMayDelete(found);
                connection.deleteQueue(queue, refusal -> {
                    if (refusal == null) {
                        connection.subscribe(wanted, outcome);
                    } else {
                        outcome.accept(refusal);
                    }
                });
            } catch (SluiceException refusal) {
                outcome.accept(refusal);
            }
        });
    }

    @Override
    void stop(boolean isClosing, CompletionCallback whenDone) {
        if (!isClosing || !spec.isDurable()) {
            super.stop(isClosing, whenDone);
            return;
        }
        // Closing the link, as opposed to detaching it, is AMQP's way to unsubscribe.
        super.stop(
                true,
                unused -> connection.lookUp(queue, found -> {
                    if (found == null || found.activity().consumers() > 0) {
                        whenDone.accept(null);
                    } else {
                        connection.deleteQueue(queue, whenDone);
                    }
                }));
    }

    @Override
    void end() {
        if (!isEnded() && !spec.isDurable()) {
            names.leave(queue);
        }
        super.end();
    }

    private static boolean differs(QueueSpec stored, SubscriptionSpec wanted) {
        String test = wanted.addedTest();
        return !stored.topicPattern().equals(wanted.topicPattern())
                || !Objects.equals(stored.set(), wanted.set())
                || !stored.filter().equals(test == null ? wanted.filter() : FilterText.and(test, wanted.filter()));
    }
}

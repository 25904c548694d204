package io.sluice.amqp.internal;

import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.queue.Disposition;
import io.sluice.broker.internal.queue.QueueConsumer;
import io.sluice.broker.internal.queue.QueueOptions;
import io.sluice.broker.internal.session.CompletionCallback;
import io.sluice.broker.internal.session.JoinSpec;
import io.sluice.broker.internal.session.View;
import io.sluice.broker.internal.store.QueueAttributes;
import io.sluice.client.internal.Storage;
import org.apache.qpid.protonj2.engine.Sender;
import org.jspecify.annotations.Nullable;

/** A consumer of a queue. The store sends it only what the client has given credit for, and the rest stays for the others. */
class QueueLink extends OutboundLink {
    /** As in STOMP, a consumer may keep a message for as long as it is connected. */
    static final QueueOptions COMMON = new QueueOptions(true, false, QueueAttributes.SCHEDULED, null, true);

    /** How many events the store has sent it. */
    private long received;

    QueueLink(AmqpConnection connection, Sender sender, SourceSpec spec, int id) {
        super(connection, sender, spec, id);
    }

    /** Null once the link has ended. */
    final @Nullable QueueConsumer consumer() {
        return isEnded() ? null : connection.session().consumer(id);
    }

    @Override
    void start(CompletionCallback outcome) {
        String name = spec.address().name();
        if (spec.set() != null) {
            connection.subscribe(
                    spec.subscription(id, new Storage.Queue(true, name, Storage.MAX_WINDOW), COMMON), outcome);
            return;
        }
        JoinSpec join = new JoinSpec(id, name, Storage.MAX_WINDOW, false, false, View.WHOLE, COMMON, null);
        connection.lookUp(name, found -> connection.queues.consume(join, spec.filter(), found, outcome));
    }

    @Override
    final void onCredit() {
        if (sender.isDraining()) {
            // Wait for this client's earlier sends, so that the drain finds them in the queue.
            connection.afterAnswers(this::grant);
        } else {
            grant();
        }
    }

    @Override
    final void deliver(Delivery delivery) {
        received++;
        super.deliver(delivery);
    }

    @Override
    final long onSent(OutgoingMessage message) {
        return message.offset;
    }

    @Override
    final void onSkipped(OutgoingMessage message, boolean hasExpired) {
        settle(message.offset, hasExpired ? Disposition.DISCARDED : Disposition.ACCEPTED);
        grant();
    }

    @Override
    final void settle(long key, Disposition disposition) {
        connection.session().settle(consumer(), key, disposition);
    }

    private void grant() {
        if (!isEnded()) {
            connection.session().grant(consumer(), received + unusedCredit(), sender.isDraining());
        }
    }
}

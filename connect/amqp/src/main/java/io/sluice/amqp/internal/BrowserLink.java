package io.sluice.amqp.internal;

import io.sluice.broker.internal.queue.Disposition;
import io.sluice.broker.internal.queue.QueueAdmin;
import io.sluice.broker.internal.session.CompletionCallback;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.Parser;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.qpid.protonj2.engine.Sender;
import org.jspecify.annotations.Nullable;

/** Shows a queue's messages without taking them. It reads a page whenever the client has credit for more than it holds. */
final class BrowserLink extends OutboundLink {
    private static final int MAX_PAGE = 256;

    private final QueueAdmin queues;
    private final Expr filter;
    private long cursor;
    private boolean isReading;
    private int unsent;

    BrowserLink(AmqpConnection connection, Sender sender, SourceSpec spec, int id, QueueAdmin queues) {
        super(connection, sender, spec, id);
        this.queues = queues;
        this.filter = Parser.parse(spec.filter());
    }

    @Override
    void start(CompletionCallback outcome) {
        if (spec.set() != null || spec.address().isTemporary()) {
            throw Errors.unsupported("browsing of a temporary queue, or through a filter set");
        }
        connection.onResult(
                queues.get(connection.user(), spec.address().name()),
                (found, refusal) ->
                        outcome.accept(refusal == null || refusal.code() == Code.NOT_FOUND ? null : refusal));
    }

    @Override
    void stop(boolean isClosing, CompletionCallback whenDone) {
        whenDone.accept(null);
    }

    @Override
    void onCredit() {
        if (!isReading && unsent == 0 && unusedCredit() > 0) {
            isReading = true;
            // Wait for this client's earlier sends, so that the page has them.
            connection.afterAnswers(() -> connection.onResult(
                    queues.browse(
                            connection.user(),
                            spec.address().name(),
                            filter,
                            cursor,
                            Math.max(1, Math.min(MAX_PAGE, unusedCredit()))),
                    this::onPage));
        }
    }

    @Override
    long onSent(OutgoingMessage message) {
        onSkipped(message, false);
        return 0;
    }

    @Override
    void onSkipped(OutgoingMessage message, boolean hasExpired) {
        unsent--;
        onCredit();
    }

    @Override
    void settle(long key, Disposition disposition) {}

    private void onPage(@Nullable List<QueueAdmin.Peeked> page, @Nullable SluiceException refusal) {
        isReading = false;
        if (isEnded()) {
            return;
        }
        if (refusal != null && refusal.code() != Code.NOT_FOUND) {
            connection.refuse(sender, refusal);
        } else if (page == null || page.isEmpty()) {
            onSourceDrained();
        } else {
            for (QueueAdmin.Peeked each : page) {
                cursor = each.reference().offset() + 1;
                if (each.reference().deliverAtMillis() <= connection.clock.currentTimeMillis()) {
                    unsent++;
                    add(messageOf(each));
                }
            }
            onCredit();
        }
    }

    private OutgoingMessage messageOf(QueueAdmin.Peeked stored) {
        EventBatch events = stored.events();
        OutgoingMessage message = new OutgoingMessage(
                events,
                stored.event(),
                () -> ByteBuffer.wrap(events.data(), events.bodyAt(stored.event()), events.bodyLength(stored.event())),
                stored.reference().offset(),
                stored.matches(),
                true,
                connection.codec);
        message.failures = stored.failures();
        return message;
    }
}

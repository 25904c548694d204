package io.sluice.amqp.internal;

import io.sluice.broker.internal.queue.Disposition;
import io.sluice.broker.internal.queue.QueueOptions;
import io.sluice.broker.internal.session.CompletionCallback;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.apache.qpid.protonj2.engine.Sender;

/** A subscription that is not stored. The link itself keeps what is unanswered or delayed, so that a rollback gets it again. */
final class TopicLink extends OutboundLink {
    /** A message that has failed this often is dropped. Nothing stored could become its dead letter. */
    private static final int MAX_TRIES = 10;

    private final Map<Long, OutgoingMessage> unanswered = new HashMap<>();
    private final Map<OutgoingMessage, Future<?>> delayed = new HashMap<>();

    TopicLink(AmqpConnection connection, Sender sender, SourceSpec spec, int id) {
        super(connection, sender, spec, id);
    }

    @Override
    void start(CompletionCallback outcome) {
        connection.subscribe(spec.subscription(id, null, QueueOptions.DEFAULT), outcome);
    }

    @Override
    void onCredit() {
        if (sender.isDraining()) {
            connection.afterAnswers(this::onSourceDrained);
        }
    }

    @Override
    void add(OutgoingMessage message) {
        long delay = message.deliverAtMillis - connection.clock.currentTimeMillis();
        if (delay <= 0) {
            super.add(message);
            return;
        }
        connection.countBuffered(message.bytes());
        delayed.put(message, connection.schedule(delay, () -> {
            if (delayed.remove(message) != null) {
                connection.countBuffered(-message.bytes());
                add(message);
            }
        }));
    }

    @Override
    long onSent(OutgoingMessage message) {
        unanswered.put(message.sequence, message);
        connection.countBuffered(message.bytes());
        return message.sequence;
    }

    @Override
    void settle(long key, Disposition disposition) {
        OutgoingMessage message = unanswered.remove(key);
        if (message != null) {
            connection.countBuffered(-message.bytes());
            if (disposition == Disposition.RELEASED
                    || (disposition == Disposition.FAILED && ++message.failures < MAX_TRIES)) {
                add(message);
            }
        }
    }

    @Override
    void end() {
        super.end();
        delayed.values().forEach(timer -> timer.cancel(false));
        Stream.concat(unanswered.values().stream(), delayed.keySet().stream())
                .forEach(message -> connection.countBuffered(-message.bytes()));
        unanswered.clear();
        delayed.clear();
    }
}

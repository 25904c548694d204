package io.sluice.broker.internal.protocol;

import io.sluice.broker.internal.limits.Footprint;
import io.sluice.broker.internal.queue.QueueInfo;
import io.sluice.broker.internal.session.ClientSession;
import io.sluice.broker.internal.session.CompletionCallback;
import io.sluice.broker.internal.session.JoinSpec;
import io.sluice.broker.internal.store.QueueAttributes;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.ReplyTo;
import java.util.HashSet;
import java.util.Iterator;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One connection's use of queues that are made on first use, as STOMP's and AMQP's are. */
public final class NamedQueues {
    private static final int MAX_KNOWN = 1024;

    /** An entry of a hash set. */
    private static final int ENTRY_BYTES = 48;

    private final ProtocolConnection connection;
    private final QueueAttributes attributes;
    private final ClientSession session;

    /** The queues that it has declared since any queue was last deleted. */
    private final Set<String> known = new HashSet<>();

    private long knownAsOf;
    private long knownBytes;

    /** The queues that it makes get those attributes. */
    public NamedQueues(ProtocolConnection connection, ClientSession session, QueueAttributes attributes) {
        this.connection = connection;
        this.session = session;
        this.attributes = attributes;
    }

    public boolean isKnown(String name) {
        return session.queueDeletions() == knownAsOf && known.contains(name);
    }

    /** Before a send. The outcome is asked for only if there is anything to do. */
    public void declareIfUnknown(String name, Supplier<CompletionCallback> outcome) {
        if (isKnown(name)) {
            return;
        }
        long deletions = session.queueDeletions();
        if (deletions != knownAsOf || known.size() == MAX_KNOWN || !connection.memory.hasRoom()) {
            knownAsOf = deletions;
            forget();
        }
        long bytes = ENTRY_BYTES + Footprint.bytesOf(name);
        known.add(name);
        knownBytes += bytes;
        connection.memory.add(bytes);
        connection.declareQueue(name, attributes, outcome.get());
    }

    /** Declares the queues one at a time, so that the limits on waiting requests hold within a transaction too. */
    public void declareThen(Iterator<String> names, Supplier<CompletionCallback> outcome, Runnable next) {
        if (names.hasNext()) {
            declareIfUnknown(names.next(), outcome);
            connection.continueLater(() -> declareThen(names, outcome, next));
        } else {
            next.run();
        }
    }

    /**
     * Consumes a queue, and makes it first unless it has been found.
     *
     * @param spec without a selector, which is added unless it is blank
     */
    public void consume(JoinSpec spec, String selector, @Nullable QueueInfo found, CompletionCallback outcome) {
        @Nullable SluiceException[] refusal = {null};
        if (found == null
                && !ReplyTo.isTemporary(spec.queue())
                && connection.user().mayUse("", spec.queue())) {
            connection.declareQueue(spec.queue(), attributes, failure -> refusal[0] = failure);
        } else if (found == null && !ReplyTo.isTemporary(spec.queue())) {
            refusal[0] = connection
                    .user()
                    .forbidden("use the queue '" + spec.queue() + "', which takes the right to subscribe to all of it");
        }
        String pattern = found == null ? spec.queue() : found.spec().topicPattern();
        connection.join(
                selector.isBlank()
                        ? spec
                        : new JoinSpec(
                                spec.id(),
                                spec.queue(),
                                spec.window(),
                                spec.wantsPayloads(),
                                false,
                                spec.view(),
                                spec.options(),
                                new JoinSpec.Selector(pattern, selector)),
                failure -> outcome.accept(
                        failure != null && failure.code() == Code.NOT_FOUND && refusal[0] != null
                                ? refusal[0]
                                : failure));
    }

    /** For when a queue could not be declared, or the connection has ended. */
    public void forget() {
        known.clear();
        connection.memory.add(-knownBytes);
        knownBytes = 0;
    }
}

package io.sluice.amqp.internal;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.queue.Disposition;
import io.sluice.broker.internal.session.CompletionCallback;
import io.sluice.client.internal.Wire;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import org.apache.qpid.protonj2.buffer.ProtonBuffer;
import org.apache.qpid.protonj2.engine.OutgoingDelivery;
import org.apache.qpid.protonj2.engine.Sender;
import org.apache.qpid.protonj2.engine.impl.ProtonDeliveryTagGenerator;
import org.apache.qpid.protonj2.types.messaging.Modified;
import org.apache.qpid.protonj2.types.messaging.Outcome;
import org.apache.qpid.protonj2.types.messaging.Rejected;
import org.apache.qpid.protonj2.types.messaging.Released;
import org.apache.qpid.protonj2.types.messaging.Target;
import org.apache.qpid.protonj2.types.transactions.TransactionalState;
import org.apache.qpid.protonj2.types.transport.DeliveryState;
import org.apache.qpid.protonj2.types.transport.SenderSettleMode;
import org.jspecify.annotations.Nullable;

/** A link on which the broker sends messages. It keeps those that wait for credit, and writes them as the socket takes them. */
abstract class OutboundLink {
    private static final int CHUNK_BYTES = 64 << 10;

    private static final Comparator<OutgoingMessage> IN_ORDER = Comparator.comparingLong(message -> message.sequence);

    final AmqpConnection connection;
    final Sender sender;
    final SourceSpec spec;

    /** The id of its subscription in the {@link ClientSession}. */
    final int id;

    private final PriorityQueue<OutgoingMessage> waiting = new PriorityQueue<>(1, IN_ORDER);
    private long lastSequence;
    private boolean isEnded;

    /** Whether all that the source had when the client asked for a drain has been added. */
    private boolean mayFinishDrain;

    // The message that is being written, its header, and how many of its bytes have gone.
    private @Nullable OutgoingMessage current;
    private byte[] header = {};
    private long written;

    OutboundLink(AmqpConnection connection, Sender sender, SourceSpec spec, int id) {
        this.connection = connection;
        this.sender = sender;
        this.spec = spec;
        this.id = id;
    }

    /** Subscribes, and tells the outcome. */
    abstract void start(CompletionCallback outcome);

    /** The client has changed the credit. If it drains, {@link #onSourceDrained} must follow. */
    abstract void onCredit();

    /** Returns the key by which the client's answer to the message is to be {@linkplain #settle settled}. */
    abstract long onSent(OutgoingMessage message);

    abstract void settle(long key, Disposition disposition);

    /** Ends the subscription, and then tells the callback. */
    void stop(boolean isClosing, CompletionCallback whenDone) {
        connection.unsubscribe(id, whenDone);
    }

    /** For a message that is not sent, because it has expired or is the client's own. */
    void onSkipped(OutgoingMessage message, boolean hasExpired) {}

    /** Answers the attach. */
    final void open() {
        sender.creditStateUpdateHandler(connection.later(unused -> onFlow()));
        sender.deliveryStateUpdatedHandler(connection.later(this::onAnswer));
        sender.setDeliveryTagGenerator(ProtonDeliveryTagGenerator.BUILTIN.SEQUENTIAL.createGenerator());
        sender.setSource(spec.source());
        if (sender.getRemoteTarget() instanceof Target target) {
            sender.setTarget(target);
        }
        sender.setSenderSettleMode(isPresettled() ? SenderSettleMode.SETTLED : SenderSettleMode.UNSETTLED);
        sender.setOfferedCapabilities(AmqpConnection.SHARED_SUBSCRIPTIONS);
        sender.open();
        onFlow();
    }

    void end() {
        isEnded = true;
        waiting.forEach(message -> connection.countBuffered(-message.bytes()));
        waiting.clear();
        connection.countBuffered(current == null ? 0 : -current.bytes());
        current = null;
    }

    final boolean isEnded() {
        return isEnded;
    }

    void deliver(Delivery delivery) {
        OutgoingMessage message = new OutgoingMessage(
                delivery.events(),
                delivery.event(),
                delivery::body,
                delivery.offset(),
                delivery.matches(),
                spec.address().isQueue(),
                connection.codec);
        message.failures = Math.max(delivery.failures(), delivery.has(Wire.REDELIVERED) ? 1 : 0);
        add(message);
    }

    /** A message that has been here before takes its old place. */
    void add(OutgoingMessage message) {
        message.sequence = message.sequence != 0 ? message.sequence : ++lastSequence;
        waiting.add(message);
        connection.countBuffered(message.bytes());
        connection.wantsToWrite(this);
    }

    /** How many more messages the client would take than wait here. */
    final int unusedCredit() {
        return (int) Math.max(
                0,
                Math.min(Integer.MAX_VALUE, Integer.toUnsignedLong(sender.getCredit()))
                        - waiting.size()
                        - (current == null ? 0 : 1));
    }

    final void onSourceDrained() {
        mayFinishDrain = true;
        connection.wantsToWrite(this);
    }

    /** Writes a message, or a part of a long one. Returns whether it may have more to write. */
    final boolean write() {
        if (isEnded) {
            return false;
        }
        // The engine still calls a link sendable after a drain has used up its credit.
        boolean maySend = sender.isSendable() && (current != null || sender.getCredit() != 0);
        if (maySend && (current != null || !waiting.isEmpty())) {
            if (current != null || begin(waiting.remove())) {
                writeChunk(requireNonNull(current));
            }
            return true;
        }
        if (mayFinishDrain && current == null && (waiting.isEmpty() || sender.getCredit() == 0)) {
            mayFinishDrain = false;
            if (sender.isDraining()) {
                sender.drained();
            }
        }
        return false;
    }

    final boolean isBlockedBySession() {
        return !isEnded && !sender.isSendable() && (current != null || (!waiting.isEmpty() && sender.getCredit() != 0));
    }

    private boolean isPresettled() {
        return sender.getRemoteSenderSettleMode() == SenderSettleMode.SETTLED;
    }

    private void onFlow() {
        if (!isEnded) {
            mayFinishDrain = false;
            onCredit();
            connection.wantsToWrite(this);
        }
    }

    /** Returns false if the message is not to be sent. */
    private boolean begin(OutgoingMessage message) {
        boolean hasExpired =
                message.expiresAtMillis != 0 && message.expiresAtMillis <= connection.clock.currentTimeMillis();
        if (hasExpired || (spec.isNoLocal() && message.origin == connection.origin())) {
            connection.countBuffered(-message.bytes());
            onSkipped(message, hasExpired);
            return false;
        }
        current = message;
        header = message.encodeHeader(connection.codec);
        written = 0;
        OutgoingDelivery delivery = sender.next();
        if (isPresettled()) {
            delivery.settle();
        }
        return true;
    }

    private void writeChunk(OutgoingMessage message) {
        List<ByteBuffer> parts = new ArrayList<>(message.parts());
        parts.add(0, ByteBuffer.wrap(header));
        long left = parts.stream().mapToLong(ByteBuffer::remaining).sum() - written;
        ProtonBuffer chunk = Codec.newBuffer((int) Math.min(left, CHUNK_BYTES));
        long skip = written;
        for (ByteBuffer part : parts) {
            int from = (int) Math.min(skip, part.remaining());
            skip -= from;
            chunk.writeBytes(
                    part.array(),
                    part.arrayOffset() + part.position() + from,
                    Math.min(part.remaining() - from, CHUNK_BYTES - chunk.getReadableBytes()));
        }
        int size = chunk.getReadableBytes();
        OutgoingDelivery delivery = sender.current();
        delivery.streamBytes(chunk, size == left);
        // The session's window may have closed in the middle.
        written += size - (chunk.isClosed() ? 0 : chunk.getReadableBytes());
        if (!delivery.isPartial()) {
            current = null;
            connection.countBuffered(-message.bytes());
            long key = onSent(message);
            if (isPresettled()) {
                settle(key, Disposition.ACCEPTED);
            } else {
                delivery.setLinkedResource(key);
            }
        }
    }

    private void onAnswer(OutgoingDelivery delivery) {
        DeliveryState state = delivery.getRemoteState();
        Object outcome = state instanceof TransactionalState inTransaction ? inTransaction.getOutcome() : state;
        if (isEnded
                || !(delivery.getLinkedResource() instanceof Long key)
                || !(outcome instanceof Outcome || delivery.isRemotelySettled())) {
            return;
        }
        delivery.setLinkedResource(null);
        if (delivery.isRemotelySettled()) {
            delivery.settle();
        } else {
            delivery.disposition(state, true);
        }
        if (state instanceof TransactionalState inTransaction) {
            connection.transactions.add(inTransaction.getTxnId(), this, key, dispositionOf(outcome));
        } else {
            settle(key, dispositionOf(outcome));
        }
    }

    /** A message that is settled with no outcome has been taken, unless the link's source names another. */
    private Disposition dispositionOf(@Nullable Object given) {
        Object outcome = given instanceof Outcome ? given : spec.source().getDefaultOutcome();
        if (outcome instanceof Modified modified) {
            return modified.isUndeliverableHere()
                    ? Disposition.DISCARDED
                    : modified.isDeliveryFailed() ? Disposition.FAILED : Disposition.RELEASED;
        }
        return outcome instanceof Rejected
                ? Disposition.DISCARDED
                : outcome instanceof Released ? Disposition.RELEASED : Disposition.ACCEPTED;
    }
}

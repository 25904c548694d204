package io.sluice.amqp.internal;

import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.session.CompletionCallback;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import java.io.ByteArrayOutputStream;
import org.apache.qpid.protonj2.buffer.ProtonBuffer;
import org.apache.qpid.protonj2.engine.IncomingDelivery;
import org.apache.qpid.protonj2.engine.Receiver;
import org.apache.qpid.protonj2.types.UnsignedLong;
import org.apache.qpid.protonj2.types.messaging.Accepted;
import org.apache.qpid.protonj2.types.messaging.Outcome;
import org.apache.qpid.protonj2.types.messaging.Rejected;
import org.apache.qpid.protonj2.types.messaging.Target;
import org.apache.qpid.protonj2.types.transactions.TransactionalState;
import org.apache.qpid.protonj2.types.transport.DeliveryState;
import org.apache.qpid.protonj2.types.transport.ReceiverSettleMode;
import org.jspecify.annotations.Nullable;

/** A link on which the client sends messages. */
final class InboundLink implements ClientLink {
    private static final int CREDIT = 1000;

    private final AmqpConnection connection;
    private final Receiver receiver;

    /** Null if each message has its own. */
    private @Nullable Address address;

    /** The temporary destination that ends with this link, or null. */
    private @Nullable String temporary;

    /** The frames so far of a message that has several. */
    private @Nullable ByteArrayOutputStream partial;

    InboundLink(AmqpConnection connection, Receiver receiver) {
        this.connection = connection;
        this.receiver = receiver;
    }

    @Override
    public void attach() {
        if (!(receiver.getRemoteTarget() instanceof Target target)) {
            throw Errors.badRequest("a link that sends needs a target");
        }
        receiver.deliveryReadHandler(connection.later(this::onFrame));
        receiver.deliveryAbortedHandler(connection.later(delivery -> {
            takePartial();
            delivery.settle();
        }));
        if (target.isDynamic()) {
            connection.temporaries.create(receiver, target.getCapabilities(), made -> {
                temporary = made.name();
                open(target.copy().setAddress(made.name()), made);
            });
        } else if (target.getAddress() == null || target.getAddress().isEmpty()) {
            open(target, null);
        } else {
            Address named =
                    Address.of(target.getAddress(), target.getCapabilities()).checked();
            connection.session().check(new InboundMessage(named.name(), new byte[0]));
            whenExists(named, refusal -> {
                if (refusal == null) {
                    open(target, named);
                } else {
                    connection.refuse(receiver, refusal);
                }
            });
        }
    }

    @Override
    public void detach(boolean isClosing, CompletionCallback whenDone) {
        takePartial();
        if (temporary != null) {
            connection.temporaries.delete(temporary, whenDone);
        } else {
            whenDone.accept(null);
        }
    }

    private void open(Target target, @Nullable Address named) {
        address = named;
        receiver.setSource(receiver.getRemoteSource()).setTarget(target);
        receiver.setSenderSettleMode(receiver.getRemoteSenderSettleMode())
                .setReceiverSettleMode(ReceiverSettleMode.FIRST);
        receiver.setMaxMessageSize(UnsignedLong.valueOf(connection.maxMessageBytes()));
        receiver.setOfferedCapabilities(AmqpConnection.DELAYED_DELIVERY);
        receiver.open().addCredit(CREDIT);
    }

    private void onFrame(IncomingDelivery delivery) {
        ProtonBuffer frame = delivery.readAll();
        byte[] bytes = frame == null ? new byte[0] : Codec.bytesOf(frame);
        if (!receiver.isLocallyOpen()) {
            return;
        }
        if (delivery.isPartial() || partial != null) {
            partial = partial != null ? partial : new ByteArrayOutputStream();
            partial.writeBytes(bytes);
            connection.countPartial(bytes.length);
            if (partial.size() > connection.maxMessageBytes()) {
                connection.refuse(
                        receiver,
                        new SluiceException(
                                Code.TOO_LARGE,
                                false,
                                "the message is longer than the limit of " + connection.maxMessageBytes()
                                        + " bytes (max-frame)"));
                return;
            } else if (delivery.isPartial()) {
                return;
            }
            bytes = takePartial();
        }
        if (receiver.getCredit() < CREDIT / 2) {
            receiver.addCredit(CREDIT - receiver.getCredit());
        }
        try {
            onMessage(delivery, bytes);
        } catch (SluiceException refusal) {
            answer(delivery, refusal);
        }
    }

    private byte[] takePartial() {
        byte[] bytes = partial == null ? new byte[0] : partial.toByteArray();
        connection.countPartial(-bytes.length);
        partial = null;
        return bytes;
    }

    private void onMessage(IncomingDelivery delivery, byte[] bytes) {
        if (delivery.getMessageFormat() != 0) {
            throw Errors.unsupported("message format " + delivery.getMessageFormat());
        }
        ReceivedMessage message = new ReceivedMessage(bytes, connection.codec);
        Address destination = address != null ? address : message.destination();
        InboundMessage event = connection
                .session()
                .check(message.toEvent(destination, connection.origin(), connection.clock.currentTimeMillis()));
        connection.session().checkRate(1);
        whenExists(destination, refusal -> {
            if (refusal != null) {
                answer(delivery, refusal);
            } else if (delivery.getRemoteState() instanceof TransactionalState state) {
                answer(delivery, connection.transactions.add(state.getTxnId(), event));
            } else {
                connection.session().publish(event, null, outcome -> answer(delivery, outcome));
            }
        });
    }

    /** A queue is made before anything is sent to it. Later frames wait for that, so that none is acknowledged and not kept. */
    private void whenExists(Address destination, CompletionCallback next) {
        if (destination.isTemporary()) {
            next.accept(connection.temporaries.refusalToSend(destination));
        } else if (destination.isQueue() && !connection.queues.isKnown(destination.name())) {
            connection.afterOutcome(
                    outcome -> connection.queues.declareIfUnknown(destination.name(), () -> outcome), refusal -> {
                        if (refusal != null) {
                            connection.queues.forget();
                        }
                        next.accept(refusal);
                    });
        } else {
            next.accept(null);
        }
    }

    private void answer(IncomingDelivery delivery, @Nullable SluiceException refusal) {
        if (!connection.isOpen(receiver)) {
            return;
        }
        Outcome outcome = refusal == null ? Accepted.getInstance() : new Rejected(Errors.conditionOf(refusal));
        if (delivery.getRemoteState() instanceof TransactionalState state) {
            if (refusal != null) {
                connection.transactions.doom(state.getTxnId(), refusal);
            }
            delivery.disposition(
                    new TransactionalState().setTxnId(state.getTxnId()).setOutcome(outcome), true);
        } else if (!delivery.isRemotelySettled()) {
            delivery.disposition((DeliveryState) outcome, true);
        } else if (refusal == null) {
            delivery.settle();
        } else {
            // Its sender does not wait for an answer, and can be told only in this way.
            connection.refuse(receiver, refusal);
        }
    }
}

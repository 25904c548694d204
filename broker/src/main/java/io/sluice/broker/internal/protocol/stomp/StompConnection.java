package io.sluice.broker.internal.protocol.stomp;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.protocol.ProtocolConnection;
import io.sluice.broker.internal.protocol.ResponseSlot;
import io.sluice.broker.internal.session.CompletionCallback;
import io.sluice.broker.internal.session.ConnectionServices;
import io.sluice.broker.internal.session.PendingConnection;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Credentials;
import io.sluice.client.internal.MalformedFrameException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One STOMP client. */
final class StompConnection extends ProtocolConnection {
    private static final Set<String> NOT_THE_EVENTS =
            Set.of("destination", "destination-type", "receipt", "transaction", "content-length");
    private static final int MIN_HEARTBEAT_MILLIS = 100;
    private static final int MAX_TRANSACTIONS = 64;
    private static final int MAX_KNOWN_QUEUES = 1024;
    private static final int FRAME_OVERHEAD_BYTES = 128;

    private static final class Transaction {
        final List<InboundMessage> messages = new ArrayList<>();
        final Set<String> queues = new HashSet<>();
        final List<Runnable> settlements = new ArrayList<>();
        long bytes;
    }

    private final Limits limits;
    private final Map<String, Transaction> transactions = new HashMap<>();
    private final Set<String> knownQueues = new HashSet<>();
    private long knownAsOf;
    private long transactionBytes;
    private Frame.Version version = Frame.Version.V1_0;
    private @Nullable StompSubscriptions own;
    private @Nullable String failedReceipt;
    private boolean hasSaidGoodbye;

    StompConnection(PendingConnection pending, ConnectionServices services, Limits limits) {
        super(StompProvider.NAME, pending, services);
        this.limits = limits;
    }

    @Override
    protected void receive(Object message) {
        try {
            if (message instanceof RuntimeException malformed) {
                throw malformed;
            }
            if (message instanceof Frame frame) {
                handle(frame);
            }
        } catch (MalformedFrameException | SluiceException e) {
            stopReading();
            SluiceException reason =
                    e instanceof MalformedFrameException malformed ? malformed.toFailure() : (SluiceException) e;
            // After the answers to the frames before it.
            afterAnswers(() ->
                    reserve().set(refusal(reason, message instanceof Frame frame ? frame.any("receipt") : null)));
        }
    }

    @Override
    protected void deliver(Delivery delivery) {
        // After the receipt for its DISCONNECT the client reads no more, and a queue must keep what it would have got.
        if (!hasSaidGoodbye) {
            requireNonNull(own).deliver(delivery);
        }
    }

    @Override
    protected boolean deliversCopies() {
        return true;
    }

    @Override
    protected @Nullable Object closeFrame(@Nullable SluiceException reason) {
        if (reason == null) {
            return null;
        }
        String text = (reason.getMessage() + "\n").replace('\0', '\uFFFD');
        return new Frame("ERROR")
                .with(
                        "message",
                        String.valueOf(reason.getMessage()).lines().findFirst().orElse(""))
                .with("receipt-id", failedReceipt)
                .with("version", reason.code() == Code.UNSUPPORTED ? "1.0,1.1,1.2" : null)
                .with("content-type", "text/plain;charset=utf-8")
                .with("content-length", Integer.toString(text.getBytes(UTF_8).length))
                .encode(version, text);
    }

    @Override
    protected int unfinishedBytes() {
        return super.unfinishedBytes() + (int) transactionBytes;
    }

    @Override
    protected boolean hasSaidGoodbye() {
        return hasSaidGoodbye;
    }

    @Override
    protected void onSessionClosed() {
        transactions.clear();
    }

    private void handle(Frame frame) {
        boolean connects = frame.command.equals("CONNECT") || frame.command.equals("STOMP");
        if (connects != (own == null)) {
            throw new MalformedFrameException("CONNECT must come first, and only once");
        }
        if (own == null) {
            connect(frame);
            return;
        }
        switch (frame.command) {
            case "SEND" -> send(frame);
            case "SUBSCRIBE" -> own.subscribe(frame, () -> receipt(frame));
            case "UNSUBSCRIBE" -> unsubscribe(own, frame);
            case "ACK", "NACK" -> {
                Runnable settlement = own.settlement(frame);
                if (frame.any("transaction") != null) {
                    transaction(frame, 0).settlements.add(settlement);
                } else {
                    settlement.run();
                }
                confirmInOrder(frame);
            }
            case "BEGIN" -> {
                if (transactions.size() == MAX_TRANSACTIONS
                        || transactions.putIfAbsent(frame.required("transaction"), new Transaction()) != null) {
                    throw new MalformedFrameException(
                            "that transaction has already begun, or " + MAX_TRANSACTIONS + " are open");
                }
                transaction(frame, frame.required("transaction").length());
                confirmInOrder(frame);
            }
            case "COMMIT" -> commit(frame, close(frame));
            case "ABORT" -> {
                close(frame);
                confirmInOrder(frame);
            }
            case "DISCONNECT" -> {
                hasSaidGoodbye = true;
                stopReading();
                confirmInOrder(frame);
                afterAnswers(() -> reserve().set(ending(null)));
            }
            default ->
                throw new MalformedFrameException("a client does not send the command "
                        + frame.command.substring(0, Math.min(20, frame.command.length())));
        }
    }

    private void connect(Frame frame) {
        Frame.Version agreed = StompDecoder.negotiate(frame);
        if (agreed == null) {
            throw new SluiceException(Code.UNSUPPORTED, false, "this broker speaks STOMP 1.0, 1.1 and 1.2");
        }
        Matcher beats = Pattern.compile("\\s*([0-9]{1,9})\\s*,\\s*([0-9]{1,9})\\s*")
                .matcher(frame.headers.getOrDefault("heart-beat", "0,0"));
        if (!beats.matches()) {
            throw new MalformedFrameException("heart-beat is two numbers of milliseconds, like 10000,10000");
        }
        version = agreed;
        int hearEvery = heartbeat(beats.group(1));
        int sendEvery = heartbeat(beats.group(2));
        logIn(
                new Credentials(frame.headers.getOrDefault("login", ""), frame.headers.getOrDefault("passcode", "")),
                () -> {
                    own = new StompSubscriptions(this, session, version, frame.any("client-id"));
                    send(new Frame("CONNECTED")
                            .with("version", version.number)
                            .with("server", "Sluice")
                            .with("session", channel.id().asShortText())
                            .with("heart-beat", sendEvery + "," + hearEvery)
                            .encode(version, ""));
                    startHeartbeats(hearEvery, sendEvery);
                });
    }

    private int heartbeat(String asked) {
        int millis = version == Frame.Version.V1_0 ? 0 : Integer.parseInt(asked);
        return millis == 0 ? 0 : Math.max(MIN_HEARTBEAT_MILLIS, millis);
    }

    /** It beats a little early, and waits twice as long as was agreed. */
    private void startHeartbeats(int hearEvery, int sendEvery) {
        if (hearEvery > 0 || sendEvery > 0) {
            long interval = sendEvery > 0 ? sendEvery * 3L / 4 : hearEvery / 2;
            long silentIntervals = hearEvery == 0 ? Long.MAX_VALUE : (2L * hearEvery + interval - 1) / interval;
            keepAlive(interval, silentIntervals, "the client has missed its heart-beats", () -> {
                if (sendEvery > 0 && channel.isWritable()) {
                    send(Unpooled.wrappedBuffer(new byte[] {'\n'}));
                }
            });
        }
    }

    private void send(Frame frame) {
        Destination destination = Destination.of(frame);
        InboundMessage message = new InboundMessage(destination.name(), frame.body);
        frame.headers.forEach((name, value) -> {
            if (!NOT_THE_EVENTS.contains(name)) {
                message.header(name, value);
            }
        });
        session.check(message);
        if (frame.any("transaction") != null) {
            Transaction transaction = transaction(frame, message.size());
            transaction.messages.add(message);
            if (destination.isQueue()) {
                transaction.queues.add(destination.name());
            }
            confirmInOrder(frame);
            return;
        }
        if (destination.isQueue()) {
            declareIfUnknown(destination.name(), frame);
        }
        session.publish(message, null, receipt(frame));
    }

    private void commit(Frame frame, Transaction transaction) {
        transaction.queues.forEach(queue -> declareIfUnknown(queue, frame));
        CompletionCallback receipt = receipt(frame);
        // Later frames wait, since one of them could end a subscription whose acknowledgements are still held here.
        pause(true);
        session.publishAtomically(transaction.messages, refusal -> {
            if (refusal == null) {
                transaction.settlements.forEach(Runnable::run);
            }
            pause(false);
            receipt.accept(refusal);
        });
    }

    private void declareIfUnknown(String name, Frame frame) {
        long deletions = session.queueDeletions();
        if (deletions != knownAsOf || knownQueues.size() == MAX_KNOWN_QUEUES) {
            knownAsOf = deletions;
            knownQueues.clear();
        }
        if (knownQueues.add(name)) {
            ResponseSlot slot = reserve();
            declareQueue(name, refusal -> slot.set(refusal == null ? null : refusal(refusal, frame.any("receipt"))));
        }
    }

    private void unsubscribe(StompSubscriptions subscribed, Frame frame) {
        String durable = subscribed.durableName(frame);
        if (durable != null) {
            subscribed.unsubscribe(frame, left -> {});
            deleteQueue(durable, receipt(frame));
        } else if (!subscribed.unsubscribe(frame, left -> sendReceipt(frame))) {
            confirmInOrder(frame);
        }
    }

    private Transaction transaction(Frame frame, long bytes) {
        Transaction transaction = transactions.get(frame.required("transaction"));
        if (transaction == null) {
            throw new MalformedFrameException("no transaction of that name has begun");
        }
        transaction.bytes += bytes + FRAME_OVERHEAD_BYTES;
        transactionBytes += bytes + FRAME_OVERHEAD_BYTES;
        if (transactionBytes > 2L * limits.maxFrameBytes()) {
            throw new SluiceException(
                    Code.TOO_LARGE,
                    false,
                    "the open transactions hold more than " + 2L * limits.maxFrameBytes()
                            + " bytes, which is twice max-frame");
        }
        return transaction;
    }

    private Transaction close(Frame frame) {
        Transaction transaction = transaction(frame, 0);
        transactions.remove(frame.required("transaction"));
        transactionBytes -= transaction.bytes;
        return transaction;
    }

    /** For a frame with no outcome of its own. A receipt stands for all the frames before it too. */
    private void confirmInOrder(Frame frame) {
        if (frame.any("receipt") != null) {
            ResponseSlot slot = reserve();
            session.afterEarlierWork(() -> execute(() -> {
                slot.set(receiptOf(frame));
                writeSoon();
            }));
        }
    }

    private CompletionCallback receipt(Frame frame) {
        String receipt = frame.any("receipt");
        // Even with no receipt it takes its place, so that its refusal comes before any later receipt.
        ResponseSlot slot = reserve();
        return refusal ->
                slot.set(refusal != null ? refusal(refusal, receipt) : receipt != null ? receiptOf(frame) : null);
    }

    private void sendReceipt(Frame frame) {
        if (frame.any("receipt") != null) {
            send(receiptOf(frame));
        }
    }

    private ByteBuf receiptOf(Frame frame) {
        return new Frame("RECEIPT").with("receipt-id", frame.any("receipt")).encode(version, "");
    }

    private Runnable refusal(SluiceException reason, @Nullable String receipt) {
        return () -> {
            failedReceipt = receipt;
            ending(reason).run();
        };
    }
}

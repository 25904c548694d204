package io.sluice.broker.internal.protocol.stomp;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.delivery.OverflowPolicy;
import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.limits.Footprint;
import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.limits.SubscriptionQuota;
import io.sluice.broker.internal.protocol.ClientText;
import io.sluice.broker.internal.protocol.NamedQueues;
import io.sluice.broker.internal.protocol.ProtocolConnection;
import io.sluice.broker.internal.protocol.ResponseSlot;
import io.sluice.broker.internal.queue.Disposition;
import io.sluice.broker.internal.queue.QueueAdmin;
import io.sluice.broker.internal.queue.Settlement;
import io.sluice.broker.internal.session.CompletionCallback;
import io.sluice.broker.internal.session.ConnectionServices;
import io.sluice.broker.internal.session.InputBuffer;
import io.sluice.broker.internal.session.PendingConnection;
import io.sluice.broker.internal.store.QueueAttributes;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Credentials;
import io.sluice.client.internal.MalformedFrameException;
import io.sluice.client.internal.ReplyTo;
import java.util.List;
import java.util.Set;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One STOMP client. */
final class StompConnection extends ProtocolConnection {
    private static final Set<String> FRAME_HEADERS =
            Set.of("destination", "destination-type", "receipt", "transaction", "content-length");
    private static final String DROP_OLDEST_HEADER = "sluice-drop-oldest";
    private static final int MIN_HEARTBEAT_MILLIS = 100;

    /** Each waiting response keeps its receipt, and writes it in one piece. */
    private static final int MAX_RECEIPT_CHARACTERS = 4096;

    /** A receipt up to this length is covered by what its frame is charged. */
    private static final int SHORT_RECEIPT_CHARACTERS = 64;

    /** A settlement that waits for its commit. */
    private static final int ENTRY_BYTES = 48;

    private final InputBuffer input;
    private final QueueAdmin queueAdmin;
    private final LongSupplier liveIds;
    private final Transactions transactions;

    private final NamedQueues queues;

    /** The memory of the CONNECT, SUBSCRIBE or COMMIT that later frames are waiting for. */
    private long pendingBytes;

    private Frame.Version version = Frame.Version.V1_0;
    private @Nullable StompSubscriptions subscriptions;
    private @Nullable String failedReceipt;
    private boolean hasSaidGoodbye;

    StompConnection(
            PendingConnection pending,
            InputBuffer input,
            ConnectionServices services,
            SubscriptionQuota.Account account,
            QueueAdmin queueAdmin,
            LongSupplier liveIds,
            Limits limits) {
        super(StompProvider.NAME, pending, input, services, account);
        this.input = input;
        this.queueAdmin = queueAdmin;
        this.liveIds = liveIds;
        this.transactions = new Transactions(limits);
        this.queues = new NamedQueues(this, session, QueueAttributes.NONE);
    }

    @Override
    protected void receive(Object message) {
        String receipt = null;
        try {
            if (message instanceof RuntimeException malformed) {
                throw malformed;
            }
            receipt = receiptOf((Frame) message);
            handle((Frame) message, receipt);
        } catch (MalformedFrameException | SluiceException e) {
            refuse(e, receipt);
        }
    }

    @Override
    protected void deliver(Delivery delivery) {
        // After the receipt for its DISCONNECT the client reads no more, and a queue must keep what it would have got.
        if (!hasSaidGoodbye && !hasInputEnded()) {
            requireNonNull(subscriptions).deliver(delivery);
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
    protected long unfinishedBytes() {
        return super.unfinishedBytes() + transactions.heapBytes() + pendingBytes;
    }

    @Override
    protected boolean hasSaidGoodbye() {
        return hasSaidGoodbye;
    }

    @Override
    protected void onSessionClosed() {
        transactions.clear();
        queues.forget();
    }

    /** Ends the connection, after the answers to the frames before the bad one. */
    private void refuse(RuntimeException cause, @Nullable String receipt) {
        stopReading();
        Runnable error = refusal(
                cause instanceof MalformedFrameException malformed ? malformed.toFailure() : (SluiceException) cause,
                receipt);
        afterAnswers(() -> reserve().set(error));
    }

    /** Runs the part of a frame's work that had to wait. */
    private void resume(@Nullable String receipt, Runnable rest) {
        try {
            rest.run();
        } catch (MalformedFrameException | SluiceException e) {
            refuse(e, receipt);
        }
    }

    private void handle(Frame frame, @Nullable String receipt) {
        if (frame.isConnect() != (subscriptions == null)) {
            throw new MalformedFrameException("CONNECT must come first, and only once");
        }
        if (subscriptions == null) {
            connect(frame);
            return;
        }
        switch (frame.command) {
            case "SEND" -> publish(subscriptions, frame, receipt);
            case "SUBSCRIBE" -> subscribe(subscriptions, frame, receipt);
            case "UNSUBSCRIBE" -> unsubscribe(subscriptions, frame, receipt);
            case "ACK", "NACK" -> {
                StompSubscriptions.Answer answer = subscriptions.answerIn(frame);
                if (frame.any("transaction") != null && answer.disposition() != Disposition.IN_PROGRESS) {
                    transactions.add(frame, answer);
                } else {
                    subscriptions.settle(answer);
                }
                confirmInOrder(receipt);
            }
            case "BEGIN" -> {
                transactions.begin(frame);
                confirmInOrder(receipt);
            }
            case "COMMIT" ->
                commit(subscriptions, transactions.close(frame), "true".equals(frame.any("sluice-once")), receipt);
            case "ABORT" -> {
                transactions.close(frame);
                confirmInOrder(receipt);
            }
            case "DISCONNECT" -> {
                hasSaidGoodbye = true;
                stopReading();
                confirmInOrder(receipt);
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
        pendingBytes = input.messageBytes();
        int hearEvery = heartbeat(beats.group(1));
        int sendEvery = heartbeat(beats.group(2));
        logIn(
                new Credentials(frame.headers.getOrDefault("login", ""), frame.headers.getOrDefault("passcode", "")),
                () -> {
                    pendingBytes = 0;
                    memory.reserve(Footprint.bytesOf(frame.headers.getOrDefault("client-id", "")));
                    subscriptions = new StompSubscriptions(
                            this, session, queues, memory, version, frame.any("client-id"), liveIds);
                    if (ClientText.flag(frame.any(DROP_OLDEST_HEADER), DROP_OLDEST_HEADER)) {
                        outbox.dropWhenFull(new OverflowPolicy(null));
                    }
                    announce(frame.headers.getOrDefault("client-id", ""));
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

    /** Sends heart-beats a little early, and waits for the client's twice as long as was agreed. */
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

    private void publish(StompSubscriptions subscribed, Frame frame, @Nullable String receipt) {
        Destination destination = subscribed.destinationOf(frame);
        InboundMessage message = new InboundMessage(destination.name(), frame.body);
        frame.headers.forEach((name, value) -> {
            if (name.equals(ReplyTo.HEADER) && Destination.isTemporary(value)) {
                message.header(name, subscribed.topicForReplies(value, () -> failureOnly(receipt)));
            } else if (!FRAME_HEADERS.contains(name)) {
                message.header(name, value);
            }
        });
        session.check(message);
        session.checkRate(1);
        if (frame.any("transaction") != null) {
            transactions.add(frame, message, destination);
            confirmInOrder(receipt);
            return;
        }
        if (destination.isQueue()) {
            queues.declareIfUnknown(destination.name(), () -> failureOnly(receipt));
        }
        session.publish(message, null, outcome(receipt));
    }

    /** A queue that has a definition of its own is joined as it is. Later frames wait until the store has said. */
    private void subscribe(StompSubscriptions subscribed, Frame frame, @Nullable String receipt) {
        if (!StompSubscriptions.mayJoin(frame)) {
            subscribed.subscribe(frame, null, () -> outcome(receipt));
            return;
        }
        Destination destination = Destination.of(frame);
        pendingBytes = input.messageBytes();
        // If the look-up fails, so does the subscription, unless it makes the queue.
        await(queueAdmin.get(user(), destination.name()), (queue, failure) -> {
            pendingBytes = 0;
            resume(receipt, () -> subscribed.subscribe(frame, queue, () -> outcome(receipt)));
        });
    }

    /** The ACKs and SENDs are one commit. The NACKs follow it. With {@code isOnce}, a late ACK refuses the SENDs. */
    private void commit(
            StompSubscriptions subscribed,
            Transactions.Transaction transaction,
            boolean isOnce,
            @Nullable String receipt) {
        boolean hasResults = !transaction.messages.isEmpty();
        List<Settlement> settlements = subscribed.resolve(transaction.answers, hasResults && isOnce);
        Predicate<Settlement> isInCommit = each -> hasResults && each.disposition() == Disposition.ACCEPTED;
        List<Settlement> acceptances = settlements.stream().filter(isInCommit).toList();
        List<Settlement> others =
                settlements.stream().filter(isInCommit.negate()).toList();
        pendingBytes = transaction.heapBytes();
        queues.declareThen(transaction.queues.iterator(), () -> failureOnly(receipt), () -> {
            CompletionCallback outcome = outcome(receipt);
            pendingBytes = (long) ENTRY_BYTES * settlements.size();
            // Later frames wait, since one of them could end a subscription whose acknowledgements are still held here.
            pause(true);
            CompletionCallback whenDone = refusal -> {
                if (refusal == null) {
                    others.forEach(session::settle);
                }
                pendingBytes = 0;
                pause(false);
                outcome.accept(refusal);
            };
            if (acceptances.isEmpty()) {
                session.publishAtomically(transaction.events(), whenDone);
            } else if (isOnce) {
                session.acceptAndPublish(acceptances, transaction.events(), whenDone);
            } else {
                session.acceptAndPublishEvenIfLate(acceptances, transaction.events(), whenDone);
            }
        });
    }

    /** For a step that a frame needs first, and that has no receipt of its own. */
    private CompletionCallback failureOnly(@Nullable String receipt) {
        ResponseSlot slot = reserveWith(receipt);
        return refusal -> slot.set(refusal == null ? null : refusal(refusal, receipt));
    }

    private void unsubscribe(StompSubscriptions subscribed, Frame frame, @Nullable String receipt) {
        String durable = subscribed.durableName(frame);
        if (durable != null) {
            subscribed.unsubscribe(frame);
            deleteQueue(durable, outcome(receipt));
        } else if (!subscribed.unsubscribe(frame)) {
            confirmInOrder(receipt);
        } else if (receipt != null) {
            afterAnswers(bytesOf(receipt), () -> send(receiptFrame(receipt)));
        }
    }

    /** For a frame with no outcome of its own. A receipt stands for all the frames before it too. */
    private void confirmInOrder(@Nullable String receipt) {
        if (receipt != null) {
            ResponseSlot slot = reserveWith(receipt);
            session.afterEarlierWork(() -> execute(() -> {
                slot.set(receiptFrame(receipt));
                writeSoon();
            }));
        }
    }

    /** Even with no receipt the frame takes its place, so that its refusal comes before any later receipt. */
    private CompletionCallback outcome(@Nullable String receipt) {
        ResponseSlot slot = reserveWith(receipt);
        return refusal ->
                slot.set(refusal != null ? refusal(refusal, receipt) : receipt != null ? receiptFrame(receipt) : null);
    }

    private ResponseSlot reserveWith(@Nullable String receipt) {
        return reserve(receipt == null ? 0 : bytesOf(receipt));
    }

    private ByteBuf receiptFrame(String receipt) {
        return new Frame("RECEIPT").with("receipt-id", receipt).encode(version, "");
    }

    private static int bytesOf(String receipt) {
        return receipt.length() <= SHORT_RECEIPT_CHARACTERS ? 0 : Character.BYTES * receipt.length();
    }

    private static @Nullable String receiptOf(Frame frame) {
        String receipt = frame.any("receipt");
        if (receipt != null && receipt.length() > MAX_RECEIPT_CHARACTERS) {
            throw new SluiceException(
                    Code.TOO_LARGE,
                    false,
                    "a receipt is longer than the limit of " + MAX_RECEIPT_CHARACTERS + " characters");
        }
        return receipt;
    }

    private Runnable refusal(SluiceException reason, @Nullable String receipt) {
        return () -> {
            failedReceipt = receipt;
            ending(reason).run();
        };
    }
}

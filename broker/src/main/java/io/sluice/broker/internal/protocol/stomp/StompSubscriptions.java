package io.sluice.broker.internal.protocol.stomp;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.limits.Footprint;
import io.sluice.broker.internal.protocol.ClientMemory;
import io.sluice.broker.internal.protocol.ClientText;
import io.sluice.broker.internal.protocol.MatchJson;
import io.sluice.broker.internal.protocol.NamedQueues;
import io.sluice.broker.internal.protocol.ProtocolConnection;
import io.sluice.broker.internal.queue.Disposition;
import io.sluice.broker.internal.queue.QueueConsumer;
import io.sluice.broker.internal.queue.QueueInfo;
import io.sluice.broker.internal.queue.Settlement;
import io.sluice.broker.internal.session.ClientSession;
import io.sluice.broker.internal.session.CompletionCallback;
import io.sluice.broker.internal.session.JoinSpec;
import io.sluice.broker.internal.session.SubscriptionSpec;
import io.sluice.broker.internal.session.View;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.MalformedFrameException;
import io.sluice.client.internal.ReplyTo;
import io.sluice.client.internal.Storage;
import io.sluice.client.internal.Wire;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A STOMP connection's subscriptions, their messages, and the acknowledgements of those. */
final class StompSubscriptions {
    /** As ActiveMQ's prefetch. */
    private static final int WINDOW = 1000;

    private static final String IN_PROGRESS_HEADER = "sluice-in-progress";

    /**
     * The header ack has the subscription and the offset. So that it is the same for everyone, the message-id of a stored
     * event has an e in place of the subscription. An event that is not stored has 0 and a number of its own in both.
     */
    private static final Pattern MESSAGE_ID = Pattern.compile("([0-9]{1,9}|e)-([0-9]{1,18})");

    /** No subscription has this id. */
    private static final int UNKNOWN = -1;

    /** Every MESSAGE repeats the id. In STOMP 1.0 it may be a destination, with its prefix. */
    private static final int MAX_ID_CHARACTERS = Wire.MAX_TOPIC_BYTES + 16;

    /** A subscription with its entries in the two tables, without its id's text. */
    private static final int SUBSCRIPTION_BYTES = 192;

    /** An event that has timed out stays among a subscription's unacknowledged ones, so their number needs a bound. */
    private static final int MAX_UNACKNOWLEDGED = 2 * Storage.MAX_WINDOW;

    /** An ACK or a NACK. The subscription is 0 for an event that the broker does not keep. */
    record Answer(int subscription, long offset, Disposition disposition) {}

    private enum AckMode {
        AUTO,
        /** An ACK also stands for the messages before it. */
        CLIENT,
        CLIENT_INDIVIDUAL
    }

    private static final class Subscription {
        final int id;
        final String name;
        final String prefix;

        /** For a temporary destination: what the client calls it. */
        @Nullable
        String alias;

        final AckMode ack;

        /** The offsets that are out, in the order of sending. Null for a subscription whose events are not stored. */
        final @Nullable Set<Long> unacknowledged;

        boolean isLeaving;

        Subscription(int id, String name, String prefix, AckMode ack, boolean isStored) {
            this.id = id;
            this.name = name;
            this.prefix = prefix;
            this.ack = ack;
            this.unacknowledged = isStored ? new LinkedHashSet<>() : null;
        }

        long bytes() {
            return SUBSCRIPTION_BYTES + Footprint.bytesOf(name);
        }
    }

    /** A temporary topic, and the id of the one subscription to it. Without a SUBSCRIBE, that has the destination as its name. */
    private record Temporary(String topic, int id) {}

    private final ProtocolConnection connection;
    private final ClientSession session;
    private final NamedQueues queues;
    private final ClientMemory memory;
    private final Frame.Version version;
    private final @Nullable String clientId;
    private final LongSupplier liveIds;
    private final Map<String, Subscription> byName = new HashMap<>();
    private final Map<Integer, Subscription> byId = new HashMap<>();

    /** By the client's name for each, such as {@code /temp-queue/replies}. */
    private final Map<String, Temporary> temporaries = new HashMap<>(0);

    private int lastId;

    StompSubscriptions(
            ProtocolConnection connection,
            ClientSession session,
            NamedQueues queues,
            ClientMemory memory,
            Frame.Version version,
            @Nullable String clientId,
            LongSupplier liveIds) {
        this.liveIds = liveIds;
        this.connection = connection;
        this.session = session;
        this.queues = queues;
        this.memory = memory;
        this.version = version;
        this.clientId = clientId;
    }

    /** Null unless the frame has one of ActiveMQ's or Artemis's headers for a durable subscription. */
    @Nullable
    String durableName(Frame frame) {
        String name = frame.any(
                "activemq.subscriptionName",
                "activemq.subcriptionName",
                "durable-subscription-name",
                "durable-subscriber-name");
        return name == null || clientId == null ? name : clientId + "." + name;
    }

    /** Whether a SUBSCRIBE names a queue, and no filter set that is to feed it. */
    static boolean mayJoin(Frame frame) {
        return !Destination.isTemporary(frame.required("destination"))
                && Destination.of(frame).isQueue()
                && frame.any(MatchJson.SET_HEADER) == null;
    }

    /**
     * The outcome is asked for only once the frame is known to be good, since it reserves a response.
     *
     * @param found the destination's queue, if the frame {@link #mayJoin} and there is one
     */
    void subscribe(Frame frame, @Nullable QueueInfo found, Supplier<CompletionCallback> outcome) {
        String name = nameIn(frame);
        AckMode ack = ackMode(frame.headers.getOrDefault("ack", "auto"));
        if (byName.containsKey(name)) {
            throw new MalformedFrameException("the subscription id " + ClientText.excerpt(name) + " is in use");
        }
        if (name.length() > MAX_ID_CHARACTERS) {
            throw new SluiceException(
                    Code.TOO_LARGE,
                    false,
                    "a subscription id is longer than the limit of " + MAX_ID_CHARACTERS + " characters");
        }
        if (Destination.isTemporary(frame.required("destination"))) {
            Subscription subscription =
                    subscribeToTemporary(frame.required("destination"), name, ack, selector(frame), outcome);
            byName.put(name, subscription);
            return;
        }
        Destination destination = Destination.of(frame);
        Storage.Queue storage = storage(frame, destination);
        View view = View.of(frame.any(View.SELECT));
        String set = frame.any(MatchJson.SET_HEADER);
        boolean wantsPayloads = ClientText.flag(frame.any(MatchJson.PAYLOADS_HEADER), MatchJson.PAYLOADS_HEADER);
        SubscriptionSpec spec = set == null
                ? destination.spec(++lastId, selector(frame), storage)
                : destination.spec(++lastId, selector(frame), storage, set, wantsPayloads);
        Subscription subscription = new Subscription(spec.id(), name, destination.prefix(), ack, storage != null);
        memory.reserve(subscription.bytes());
        byName.put(name, subscription);
        byId.put(subscription.id, subscription);
        if (mayJoin(frame) && !spec.filter().isBlank() && storage != null) {
            queues.consume(
                    new JoinSpec(
                            spec.id(),
                            storage.name(),
                            storage.window(),
                            wantsPayloads,
                            false,
                            view,
                            Destination.COMMON_QUEUE,
                            null),
                    spec.filter(),
                    found,
                    outcome.get());
        } else if (found != null && destination.differsFrom(found.spec()) && storage != null) {
            connection.join(
                    new JoinSpec(spec.id(), storage.name(), storage.window(), wantsPayloads, false, view),
                    outcome.get());
        } else {
            connection.subscribe(spec.with(view), outcome.get());
        }
    }

    /** Of a SEND. A temporary destination is this connection's own. */
    Destination destinationOf(Frame frame) {
        String written = frame.required("destination");
        if (!Destination.isTemporary(written)) {
            return Destination.of(frame);
        }
        Temporary temporary = temporaries.get(written);
        if (temporary == null) {
            throw new SluiceException(
                    Code.NOT_FOUND,
                    false,
                    "this connection has no " + ClientText.excerpt(written)
                            + "; send a reply to the request's reply-to header as it came");
        }
        return new Destination("", temporary.topic, false);
    }

    /** The topic that a temporary destination stands for. Its events are delivered from now on, with or without a SUBSCRIBE. */
    String topicForReplies(String written, Supplier<CompletionCallback> outcome) {
        Temporary temporary = temporaries.get(written);
        Subscription present = temporary == null ? null : byId.get(temporary.id);
        if (present == null || present.isLeaving) {
            subscribeToTemporary(written, written, AckMode.AUTO, "", outcome);
        }
        return requireNonNull(temporaries.get(written)).topic;
    }

    private Subscription subscribeToTemporary(
            String written, String name, AckMode ack, String selector, Supplier<CompletionCallback> outcome) {
        Temporary before = temporaries.get(written);
        Subscription replaced = before == null ? null : byId.get(before.id);
        boolean replaces = replaced != null && !replaced.isLeaving;
        if (replaces && requireNonNull(replaced).equals(byName.get(replaced.name))) {
            throw new SluiceException(
                    Code.CONFLICT, false, ClientText.excerpt(written) + " has a subscription already");
        }
        Temporary temporary = new Temporary(
                before == null ? ReplyTo.newTemporaryTopic() : before.topic,
                replaces ? requireNonNull(before).id : ++lastId);
        Subscription subscription = new Subscription(temporary.id, name, "", ack, false);
        subscription.alias = written;
        memory.reserve(subscription.bytes() + (before == null ? SUBSCRIPTION_BYTES + Footprint.bytesOf(written) : 0));
        memory.add(replaces ? -requireNonNull(replaced).bytes() : 0);
        temporaries.put(written, temporary);
        byId.put(temporary.id, subscription);
        connection.subscribe(new SubscriptionSpec(temporary.id, temporary.topic, selector, null), outcome.get());
        return subscription;
    }

    /** Says whether there was such a subscription. A durable one may be deleted without being named by its id. */
    boolean unsubscribe(Frame frame) {
        Subscription leaving = byName.remove(durableName(frame) == null ? nameIn(frame) : frame.any(nameHeader(frame)));
        if (leaving != null) {
            leaving.isLeaving = true;
            connection.unsubscribe(leaving.id, refusal -> {
                byId.remove(leaving.id);
                memory.add(-leaving.bytes());
            });
        }
        return leaving != null;
    }

    /** Reads an ACK or a NACK. */
    Answer answerIn(Frame frame) {
        String written = requireNonNullElse(frame.any("id", "message-id"), "");
        Matcher id = MESSAGE_ID.matcher(written);
        if (!id.matches()) {
            throw new MalformedFrameException(frame.command + " needs the "
                    + (version == Frame.Version.V1_2
                            ? "ack header of a message as its id"
                            : "message-id of a message"));
        }
        boolean isAck = frame.command.equals("ACK");
        boolean needsTime = ClientText.flag(frame.any(IN_PROGRESS_HEADER), IN_PROGRESS_HEADER);
        if (isAck && needsTime) {
            throw new MalformedFrameException(IN_PROGRESS_HEADER + " goes on a NACK, and not on an ACK");
        }
        long offset = Long.parseLong(id.group(2));
        return new Answer(
                id.group(1).equals("e") ? holderOf(offset, frame.any("subscription")) : Integer.parseInt(id.group(1)),
                offset,
                isAck ? Disposition.ACCEPTED : needsTime ? Disposition.IN_PROGRESS : Disposition.FAILED);
    }

    /** Does nothing for an event that is not out. */
    void settle(Answer answer) {
        resolve(answer, session::settle);
    }

    /**
     * What a transaction's answers stand for. Their events no longer count as out, so the connection must end unless it
     * carries all of them out.
     *
     * @param refusesIfLate if so, an ACK that comes too late throws {@link SluiceException}
     */
    List<Settlement> resolve(List<Answer> answers, boolean refusesIfLate) {
        for (Answer answer : answers) {
            if (refusesIfLate && answer.disposition() == Disposition.ACCEPTED && isLate(answer)) {
                throw new SluiceException(
                        Code.CONFLICT,
                        false,
                        "the message e-" + answer.offset()
                                + " has been settled already, or its subscription has ended, so the transaction is not committed");
            }
        }
        List<Settlement> settlements = new ArrayList<>();
        answers.forEach(answer -> resolve(answer, settlements::add));
        return settlements;
    }

    /** The delivery has one id. */
    void deliver(Delivery delivery) {
        Subscription subscription = byId.get(delivery.id(0));
        // What a leaving subscription is not sent goes back to its queue.
        if (subscription == null || (subscription.isLeaving && subscription.unacknowledged != null)) {
            return;
        }
        Set<Long> unacknowledged = subscription.unacknowledged;
        boolean isAuto = subscription.ack == AckMode.AUTO;
        String liveId = unacknowledged == null ? "0-" + liveIds.getAsLong() : null;
        String id = liveId != null && delivery.offset() == 0 ? liveId : "e-" + delivery.offset();
        String ack = isAuto ? null : liveId != null ? liveId : subscription.id + "-" + delivery.offset();
        connection.send(
                new MessageFrame(delivery, version, subscription.prefix, subscription.alias, subscription.name, id, ack)
                        .frame());
        if (unacknowledged != null && isAuto) {
            session.settle(session.consumer(subscription.id), delivery.offset(), Disposition.ACCEPTED);
        } else if (unacknowledged != null) {
            unacknowledged.add(delivery.offset());
            if (unacknowledged.size() > MAX_UNACKNOWLEDGED) {
                unacknowledged.remove(unacknowledged.iterator().next());
            }
        }
    }

    /** The subscription that an answer to a stored event is for. If the frame names none, it is the one that has the event out. */
    private int holderOf(long offset, @Nullable String name) {
        Subscription named = name == null ? null : byName.get(name);
        int holder = UNKNOWN;
        for (Subscription each : named != null ? List.of(named) : byId.values()) {
            if (each.unacknowledged == null || each.ack == AckMode.AUTO) {
                holder = 0;
            } else if (each.unacknowledged.contains(offset)) {
                return each.id;
            }
        }
        return holder;
    }

    private String nameIn(Frame frame) {
        return frame.required(nameHeader(frame));
    }

    /** STOMP 1.0 lets the destination stand for a missing id. */
    private String nameHeader(Frame frame) {
        return version == Frame.Version.V1_0 && frame.any("id") == null ? "destination" : "id";
    }

    /** With ack:auto, or for an event that is not stored, an answer means nothing and so is never late. */
    private boolean isLate(Answer answer) {
        Subscription subscription = byId.get(answer.subscription());
        boolean isVoid = answer.subscription() == 0 || (subscription != null && subscription.ack == AckMode.AUTO);
        return !isVoid && !isOut(answer);
    }

    private boolean isOut(Answer answer) {
        Subscription subscription = byId.get(answer.subscription());
        return subscription != null
                && subscription.unacknowledged != null
                && subscription.unacknowledged.contains(answer.offset())
                && session.consumer(subscription.id) != null;
    }

    private void resolve(Answer answer, Consumer<Settlement> action) {
        if (!isOut(answer)) {
            return;
        }
        Subscription subscription = requireNonNull(byId.get(answer.subscription()));
        Set<Long> unacknowledged = requireNonNull(subscription.unacknowledged);
        QueueConsumer consumer = requireNonNull(session.consumer(subscription.id));
        if (answer.disposition() == Disposition.IN_PROGRESS) {
            action.accept(new Settlement(consumer, answer.offset(), Disposition.IN_PROGRESS));
            return;
        }
        for (long settled = -1; settled != answer.offset(); ) {
            settled = subscription.ack == AckMode.CLIENT
                    ? unacknowledged.iterator().next()
                    : answer.offset();
            unacknowledged.remove(settled);
            action.accept(new Settlement(consumer, settled, answer.disposition()));
        }
    }

    private static AckMode ackMode(String written) {
        return switch (written) {
            case "auto" -> AckMode.AUTO;
            case "client" -> AckMode.CLIENT;
            case "client-individual" -> AckMode.CLIENT_INDIVIDUAL;
            default ->
                throw new MalformedFrameException(
                        "ack is auto, client or client-individual, not " + ClientText.excerpt(written));
        };
    }

    private Storage.@Nullable Queue storage(Frame frame, Destination destination) {
        String name = destination.isQueue() ? destination.name() : durableName(frame);
        if (name == null) {
            return null;
        }
        SluiceException fault = Storage.nameFault(name);
        if (fault != null) {
            throw fault;
        }
        String prefetch =
                requireNonNullElse(frame.any("activemq.prefetchSize", "prefetch-count"), Integer.toString(WINDOW));
        if (!prefetch.matches("[0-9]{1,9}")) {
            throw new MalformedFrameException("the prefetch size is not a number: " + ClientText.excerpt(prefetch));
        }
        return new Storage.Queue(
                destination.isQueue(), name, Math.max(1, Math.min(Storage.MAX_WINDOW, Integer.parseInt(prefetch))));
    }

    /** A header that is nearly the selector is refused, or its filter would be ignored. */
    private static String selector(Frame frame) {
        for (String name : frame.headers.keySet()) {
            if (!name.equals("selector") && name.strip().matches("(?i)selector|filter|\\$?where")) {
                throw new SluiceException(
                        Code.BAD_FILTER,
                        false,
                        "a filter goes in the header 'selector', not '" + ClientText.excerpt(name) + "'");
            }
        }
        return frame.headers.getOrDefault("selector", "");
    }
}

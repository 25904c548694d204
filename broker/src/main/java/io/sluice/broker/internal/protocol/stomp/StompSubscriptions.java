package io.sluice.broker.internal.protocol.stomp;

import static java.util.Objects.requireNonNullElse;

import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.protocol.ProtocolConnection;
import io.sluice.broker.internal.queue.Disposition;
import io.sluice.broker.internal.queue.QueueConsumer;
import io.sluice.broker.internal.session.ClientSession;
import io.sluice.broker.internal.session.CompletionCallback;
import io.sluice.broker.internal.session.SubscriptionSpec;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.MalformedFrameException;
import io.sluice.client.internal.Storage;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A STOMP connection's subscriptions, their messages, and the acknowledgements of those. */
final class StompSubscriptions {
    /** As ActiveMQ's prefetch. */
    private static final int WINDOW = 1000;

    private static final Pattern MESSAGE_ID = Pattern.compile("([0-9]{1,9})-([0-9]{1,18})");

    private static final class Subscription {
        final int id;
        final String escapedName;
        final String prefix;
        final String ack;
        final boolean isStored;

        /** In the order of sending. */
        final Set<Long> unacknowledged = new LinkedHashSet<>();

        boolean isLeaving;

        Subscription(int id, String escapedName, String prefix, String ack, boolean isStored) {
            this.id = id;
            this.escapedName = escapedName;
            this.prefix = prefix;
            this.ack = ack;
            this.isStored = isStored;
        }
    }

    private final ProtocolConnection connection;
    private final ClientSession session;
    private final Frame.Version version;
    private final @Nullable String clientId;
    private final Map<String, Subscription> byName = new HashMap<>();
    private final Map<Integer, Subscription> byId = new HashMap<>();
    private int lastId;
    private long liveMessages;

    StompSubscriptions(
            ProtocolConnection connection, ClientSession session, Frame.Version version, @Nullable String clientId) {
        this.connection = connection;
        this.session = session;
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

    /** The outcome is asked for only once the frame is known to be good, since it reserves a response. */
    void subscribe(Frame frame, Supplier<CompletionCallback> outcome) {
        Destination destination = Destination.of(frame);
        String name = nameIn(frame);
        String ack = frame.headers.getOrDefault("ack", "auto");
        if (!ack.matches("auto|client|client-individual")) {
            throw new MalformedFrameException("ack is auto, client or client-individual, not " + ack);
        }
        if (byName.containsKey(name)) {
            throw new MalformedFrameException("the subscription id " + name + " is in use");
        }
        Storage storage = storage(frame, destination);
        SubscriptionSpec spec = destination.spec(++lastId, selector(frame), storage);
        Subscription subscription =
                new Subscription(spec.id(), version.values.escape(name), destination.prefix(), ack, storage != null);
        byName.put(name, subscription);
        byId.put(subscription.id, subscription);
        connection.subscribe(spec, outcome.get());
    }

    /** Says whether there was such a subscription. */
    boolean unsubscribe(Frame frame, CompletionCallback outcome) {
        Subscription leaving =
                byName.remove(durableName(frame) == null ? nameIn(frame) : frame.any("id", "destination"));
        if (leaving != null) {
            leaving.isLeaving = true;
            connection.unsubscribe(leaving.id, refusal -> {
                byId.remove(leaving.id);
                outcome.accept(refusal);
            });
        }
        return leaving != null;
    }

    /** The step that carries out an ACK or a NACK. For an event that the broker does not keep, it does nothing. */
    Runnable settlement(Frame frame) {
        String written = requireNonNullElse(frame.any("id", "message-id"), "");
        Matcher id = MESSAGE_ID.matcher(written);
        if (!id.matches()) {
            throw new MalformedFrameException(frame.command + " needs the "
                    + (version == Frame.Version.V1_2
                            ? "ack header of a message as its id"
                            : "message-id of a message"));
        }
        return () -> settle(
                byId.get(Integer.parseInt(id.group(1))), Long.parseLong(id.group(2)), frame.command.equals("ACK"));
    }

    /** The delivery has one id. */
    void deliver(Delivery delivery) {
        Subscription subscription = byId.get(delivery.id(0));
        // What a leaving subscription is not sent goes back to its queue.
        if (subscription == null || (subscription.isLeaving && subscription.isStored)) {
            return;
        }
        boolean isAuto = subscription.ack.equals("auto");
        String id = subscription.isStored ? subscription.id + "-" + delivery.offset() : "0-" + ++liveMessages;
        connection.send(new MessageFrame(delivery, version, subscription.prefix, subscription.escapedName, id, !isAuto)
                .frame());
        if (subscription.isStored && isAuto) {
            session.settle(session.consumer(subscription.id), delivery.offset(), Disposition.ACCEPTED);
        } else if (subscription.isStored) {
            subscription.unacknowledged.add(delivery.offset());
        }
    }

    private String nameIn(Frame frame) {
        return frame.required(version == Frame.Version.V1_0 && frame.any("id") == null ? "destination" : "id");
    }

    private void settle(@Nullable Subscription subscription, long offset, boolean isAck) {
        if (subscription == null || !subscription.unacknowledged.contains(offset)) {
            return;
        }
        QueueConsumer consumer = session.consumer(subscription.id);
        for (long settled = -1; settled != offset; ) {
            settled = subscription.ack.equals("client")
                    ? subscription.unacknowledged.iterator().next()
                    : offset;
            subscription.unacknowledged.remove(settled);
            session.settle(consumer, settled, isAck ? Disposition.ACCEPTED : Disposition.FAILED);
        }
    }

    private @Nullable Storage storage(Frame frame, Destination destination) {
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
            throw new MalformedFrameException("the prefetch size is not a number: " + prefetch);
        }
        return new Storage.Queue(
                destination.isQueue(), name, Math.max(1, Math.min(Storage.MAX_WINDOW, Integer.parseInt(prefetch))));
    }

    /** A header that is nearly the selector is refused, or its filter would be ignored. */
    private static String selector(Frame frame) {
        for (String name : frame.headers.keySet()) {
            if (!name.equals("selector") && name.strip().matches("(?i)selector|filter|\\$?where")) {
                throw new SluiceException(
                        Code.BAD_FILTER, false, "a filter goes in the header 'selector', not '" + name + "'");
            }
        }
        return frame.headers.getOrDefault("selector", "");
    }
}

package io.sluice.broker.internal.protocol.mqtt;

import static java.util.Objects.requireNonNull;

import io.netty.handler.codec.mqtt.MqttProperties;
import io.netty.handler.codec.mqtt.MqttSubscribeMessage;
import io.netty.handler.codec.mqtt.MqttSubscriptionOption;
import io.netty.handler.codec.mqtt.MqttTopicSubscription;
import io.netty.handler.codec.mqtt.MqttUnsubscribeMessage;
import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.protocol.ProtocolConnection;
import io.sluice.broker.internal.queue.QueueOptions;
import io.sluice.broker.internal.session.ClientSession;
import io.sluice.broker.internal.session.CompletionCallback;
import io.sluice.broker.internal.session.JoinSpec;
import io.sluice.broker.internal.session.SubscriptionSpec;
import io.sluice.broker.internal.session.View;
import io.sluice.broker.internal.store.QueueAttributes;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Storage;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * An MQTT session's subscriptions on one connection.
 *
 * <p>A stored session has one queue from its first subscription of QoS 1 or 2 on, and its subscriptions are bindings of
 * that. One that reads a set or selects columns makes messages of its own, and so has a queue of its own. A shared one is a
 * queue group. The others are ordinary or join a managed queue, and are made again on each connection.
 */
final class MqttSubscriptions {
    /** The id of the consumer of the session's queue. Subscriptions have those from 1 on. */
    static final int QUEUE_ID = 0;

    private static final short NO_SUCH_SUBSCRIPTION = 0x11;
    private static final int FILTERS_PER_PART = 64;

    /** The memory of one reason code in an answer that waits. */
    private static final int CODE_BYTES = 8;

    /** Do not queue QoS 0 messages for an offline session, and drop those whose expiry interval has passed. */
    private static final QueueOptions OWN_QUEUE = new QueueOptions(false, true, new QueueAttributes(true, true, false));

    /** MQTT forbids sending a message again on the same connection, so there is no ack timeout [MQTT-4.4.0-1]. */
    private static final QueueOptions SHARED_QUEUE =
            new QueueOptions(true, false, new QueueAttributes(false, true, false));

    private final ProtocolConnection connection;
    private final ClientSession client;
    private final Session session;
    private final SessionWriter state;
    private final Packets packets;
    private final SessionQueues queues;

    /** A Mosquitto bridge gets no echo of what it publishes, and gets retain flags as they were published. */
    private final boolean isBridge;

    private final Map<String, Integer> ids = new HashMap<>();

    /** The session has what was last asked for. This has what the events that are being delivered were matched by. */
    private final Int2ObjectHashMap<Session.Subscription> inEffect = new Int2ObjectHashMap<>();

    private int lastId;
    private boolean isQueueOpen;

    /** Why the queue could not be opened when that was last tried, or null. */
    private @Nullable SluiceException queueRefusal;

    private int unfinishedBytes;

    MqttSubscriptions(
            ProtocolConnection connection,
            ClientSession client,
            Session session,
            SessionWriter state,
            Packets packets,
            SessionQueues queues,
            boolean isBridge) {
        this.isBridge = isBridge;
        this.connection = connection;
        this.client = client;
        this.session = session;
        this.state = state;
        this.packets = packets;
        this.queues = queues;
    }

    /** Those that an event is for. */
    List<Session.Subscription> of(Delivery delivery) {
        List<Session.Subscription> matched = new ArrayList<>(delivery.idCount());
        if (delivery.id(0) == QUEUE_ID) {
            requireNonNull(delivery.matches()).ids().forEach(id -> addIfWanted(session.binding(id), delivery, matched));
        } else {
            for (int i = 0; i < delivery.idCount(); i++) {
                addIfWanted(inEffect.get(delivery.id(i)), delivery, matched);
            }
        }
        return matched;
    }

    private static void addIfWanted(
            Session.@Nullable Subscription subscription, Delivery delivery, List<Session.Subscription> matched) {
        if (subscription != null && !subscription.filter().hides(delivery)) {
            matched.add(subscription);
        }
    }

    void resume() {
        if (session.hasQueue) {
            openQueue(connection::abort);
        }
        List<Session.Subscription> all = session.subscriptions();
        inParts(
                0,
                all.size(),
                0,
                i -> request(all.get(i), false, rejection -> {
                    if (rejection != null) {
                        onNotResumed(all.get(i), rejection);
                    }
                }));
    }

    /** Its queue must outlast a refusal that the next connection may not meet. */
    private void onNotResumed(Session.Subscription subscription, SluiceException rejection) {
        Code code = rejection.code();
        TopicFilter filter = subscription.filter();
        // Its set or its queue may come back. Until then the client must still be able to connect.
        boolean hasLostSource = (code == Code.NOT_FOUND || code == Code.CONFLICT)
                && (filter.isJoin() || !filter.set().isEmpty());
        if (code == Code.BAD_FILTER || code == Code.BAD_TOPIC) {
            undo(subscription, null);
        } else if (code == Code.FORBIDDEN || hasLostSource) {
            connection.warn("not resuming a subscription for", String.valueOf(rejection.getMessage()));
        } else {
            connection.abort(rejection);
        }
    }

    /** {@code packetBytes} is the memory of the decoded packet. */
    void subscribe(MqttSubscribeMessage message, int packetBytes) {
        List<MqttTopicSubscription> asked = message.payload().topicSubscriptions();
        MqttProperties properties = message.idAndPropertiesVariableHeader().properties();
        int identifier = (int) Packets.number(properties, MqttProperties.SUBSCRIPTION_IDENTIFIER, -1);
        Violation.check(
                !asked.isEmpty() && identifier != 0,
                Violation.PROTOCOL_ERROR,
                "a SUBSCRIBE has a topic filter, and its identifier is not 0");
        SubAck answer = new SubAck(message.variableHeader().messageId(), asked.size());
        TopicFilter.Common common;
        try {
            common = TopicFilter.Common.of(properties);
        } catch (SluiceException rejection) {
            connection.afterAnswers(asked.size() * CODE_BYTES, () -> answer.rejectAll(rejection));
            return;
        }
        inParts(0, asked.size(), packetBytes, i -> {
            MqttTopicSubscription one = asked.get(i);
            try {
                TopicFilter filter = TopicFilter.parse(one.topicFilter(), common);
                answer.codes[i] =
                        subscribe(one, filter, Math.max(0, identifier), rejection -> answer.set(i, rejection));
            } catch (SluiceException rejection) {
                answer.reject(i, rejection);
                connection.afterAnswers(() -> answer.set(i, null));
            }
        });
    }

    void unsubscribe(MqttUnsubscribeMessage message, int packetBytes) {
        List<String> topics = message.payload().topics();
        Violation.check(!topics.isEmpty(), Violation.PROTOCOL_ERROR, "an UNSUBSCRIBE has a topic filter");
        int packetId = message.variableHeader().messageId();
        List<Short> codes = new ArrayList<>();
        inParts(0, topics.size(), packetBytes, i -> {
            codes.add(unsubscribe(topics.get(i)) ? 0 : NO_SUCH_SUBSCRIPTION);
            if (codes.size() == topics.size()) {
                connection.afterAnswers(
                        codes.size() * CODE_BYTES,
                        () -> state.writeThenSend(session::head, packets.unsubAck(packetId, codes)));
            }
        });
    }

    /** The memory of a packet whose topic filters have been taken only in part. */
    int unfinishedBytes() {
        return unfinishedBytes;
    }

    /** Says whether there was such a subscription. */
    private boolean unsubscribe(String written) {
        Session.Subscription removed = session.removeSubscription(written);
        Integer id = ids.remove(written);
        if (removed != null && id != null) {
            state.write(() -> session.subscriptionChange(written));
            connection.unsubscribe(id, left -> inEffect.remove((int) id));
            client.afterEarlierWork(() -> queues.release(removed));
        }
        return removed != null;
    }

    /** Takes subscriptions a few at a time, so that the limits on waiting requests hold within a packet or a session too. */
    private void inParts(int from, int count, int packetBytes, IntConsumer take) {
        int end = Math.min(count, from + FILTERS_PER_PART);
        unfinishedBytes = end < count ? packetBytes : 0;
        for (int i = from; i < end; i++) {
            take.accept(i);
        }
        if (end < count) {
            connection.continueLater(() -> inParts(end, count, packetBytes, take));
        }
    }

    /** Returns the QoS that it grants. */
    private int subscribe(MqttTopicSubscription asked, TopicFilter filter, int identifier, CompletionCallback outcome) {
        MqttSubscriptionOption options = asked.option();
        boolean hasOlderOptions = !options.isNoLocal()
                && !options.isRetainAsPublished()
                && options.retainHandling().value() == 0;
        Violation.check(packets.isV5 || hasOlderOptions, Violation.MALFORMED, "a subscription's reserved bits are set");
        Violation.check(
                !filter.isInGroup() || !options.isNoLocal(),
                Violation.PROTOCOL_ERROR,
                "a shared subscription cannot be No Local");
        session.checkRoomFor(asked.topicFilter(), filter);
        // A group gives an unacknowledged event to another member, which QoS 2 forbids [MQTT-4.8.2-5].
        int qos = Math.min(options.qos().value(), filter.isInGroup() ? 1 : 2);
        if (session.isStored() && qos > 0 && filter.fitsSessionQueue()) {
            openQueue(refusal -> {});
        }
        Session.Subscription before = session.subscription(asked.topicFilter());
        boolean isStored = filter.isShared()
                || (session.isStored() && !filter.isJoin() && (qos > 0 || (isQueueOpen && filter.fitsSessionQueue())));
        boolean keepsName = before != null
                && !before.queue().isEmpty()
                && before.filter().fitsSessionQueue() == filter.fitsSessionQueue();
        boolean isForBridge = isBridge && !filter.isInGroup();
        int handling = options.retainHandling().value();
        replace(
                before,
                new Session.Subscription(
                        asked.topicFilter(),
                        filter,
                        qos,
                        options.isNoLocal() || isForBridge,
                        options.isRetainAsPublished() || isForBridge,
                        identifier,
                        before != null && keepsName
                                ? before.queue()
                                : isStored ? queues.acquire(filter, session.clientId) : ""),
                !filter.isInGroup() && (handling == 0 || (handling == 1 && before == null)),
                outcome);
        return qos;
    }

    /** Attaches to the session's queue, and moves its ordinary subscriptions there, so that one order holds for all. */
    private void openQueue(Consumer<SluiceException> ifRefused) {
        if (isQueueOpen) {
            return;
        }
        isQueueOpen = true;
        session.hasQueue = true;
        connection.open(QUEUE_ID, SessionQueues.queueOf(session), QueueAttributes.SESSION, refusal -> {
            queueRefusal = refusal;
            if (refusal != null) {
                isQueueOpen = false;
                ifRefused.accept(refusal);
            }
        });
        for (Session.Subscription live : session.subscriptions()) {
            if (live.queue().isEmpty() && live.filter().fitsSessionQueue()) {
                replace(live, live.storedAs(queues.acquire(live.filter(), session.clientId)), false, refusal -> {});
            }
        }
    }

    private void replace(
            Session.@Nullable Subscription before,
            Session.Subscription wanted,
            boolean wantsRetained,
            CompletionCallback outcome) {
        session.putSubscription(wanted);
        state.write(() -> session.subscriptionChange(wanted.written()));
        request(wanted, wantsRetained, rejection -> {
            if (rejection != null) {
                undo(wanted, before);
            } else if (before != null && !before.queue().equals(wanted.queue())) {
                queues.release(before);
            }
            outcome.accept(rejection != null && wanted.isBinding() && queueRefusal != null ? queueRefusal : rejection);
        });
    }

    private void request(Session.Subscription subscription, boolean wantsRetained, CompletionCallback outcome) {
        int id = ids.computeIfAbsent(subscription.written(), unused -> ++lastId);
        TopicFilter filter = subscription.filter();
        CompletionCallback whenAnswered = rejection -> {
            if (rejection == null) {
                inEffect.put(id, subscription);
            }
            outcome.accept(rejection);
        };
        if (filter.isJoin()) {
            connection.join(
                    new JoinSpec(id, filter.joined(), 0, filter.wantsPayloads(), false, View.of(filter.columns())),
                    whenAnswered);
            return;
        }
        Storage storage =
                subscription.queue().isEmpty() ? null : new Storage.Queue(filter.isShared(), subscription.queue(), 0);
        SubscriptionSpec spec = new SubscriptionSpec(
                        id, filter.pattern(), filter.selector(), storage, optionsOf(subscription), wantsRetained)
                .with(View.of(filter.columns()));
        connection.subscribe(
                filter.set().isEmpty() ? spec : spec.withSet(filter.set(), filter.wantsPayloads()), whenAnswered);
    }

    private QueueOptions optionsOf(Session.Subscription subscription) {
        if (subscription.isBinding()) {
            QueueAttributes attributes =
                    subscription.qos() == 0 ? QueueAttributes.ONLINE_BINDING : QueueAttributes.NONE;
            return new QueueOptions(false, true, attributes, SessionQueues.queueOf(session));
        }
        return subscription.filter().isShared() ? SHARED_QUEUE : OWN_QUEUE;
    }

    /** Unless a later request has replaced it already. */
    private void undo(Session.Subscription rejected, Session.@Nullable Subscription before) {
        if (rejected.equals(session.subscription(rejected.written()))) {
            session.removeSubscription(rejected.written());
            if (before != null) {
                session.putSubscription(before);
            } else {
                ids.remove(rejected.written());
            }
            if (before == null || !before.queue().equals(rejected.queue())) {
                queues.release(rejected);
            }
            if (before != null && !before.queue().equals(rejected.queue())) {
                // The store refuses only after the one before has made way.
                request(before, false, rejection -> {});
            }
            state.write(() -> session.subscriptionChange(rejected.written()));
        }
    }

    /** The answer to one SUBSCRIBE, which is sent when each of its topic filters has an outcome. */
    private final class SubAck {
        final int[] codes;
        private final int packetId;
        private int unanswered;
        private int firstRejected = Integer.MAX_VALUE;
        private @Nullable String firstReason;

        SubAck(int packetId, int filters) {
            this.packetId = packetId;
            this.codes = new int[filters];
            this.unanswered = filters;
        }

        void set(int filter, @Nullable SluiceException rejection) {
            if (rejection != null) {
                reject(filter, rejection);
            }
            if (--unanswered == 0) {
                send();
            }
        }

        void reject(int filter, SluiceException rejection) {
            codes[filter] =
                    rejection.code() == Code.BAD_TOPIC ? Violation.BAD_TOPIC_FILTER : Violation.codeOf(rejection);
            if (filter < firstRejected) {
                firstRejected = filter;
                firstReason = String.valueOf(rejection.getMessage());
            }
        }

        void rejectAll(SluiceException rejection) {
            for (int i = 0; i < codes.length; i++) {
                set(i, rejection);
            }
        }

        private void send() {
            if (firstReason != null && !packets.isV5) {
                // The packet has no room for the reason.
                connection.warn("refusing a subscription from", firstReason);
            }
            // The head is written only to wait for the changes before it.
            state.writeThenSend(session::head, packets.subAck(packetId, codes, firstReason));
        }
    }
}

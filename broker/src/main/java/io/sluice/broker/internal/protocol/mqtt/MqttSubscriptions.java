package io.sluice.broker.internal.protocol.mqtt;

import io.netty.handler.codec.mqtt.MqttProperties;
import io.netty.handler.codec.mqtt.MqttSubscribeMessage;
import io.netty.handler.codec.mqtt.MqttSubscriptionOption;
import io.netty.handler.codec.mqtt.MqttTopicSubscription;
import io.netty.handler.codec.mqtt.MqttUnsubscribeMessage;
import io.sluice.broker.internal.protocol.ProtocolConnection;
import io.sluice.broker.internal.queue.QueueOptions;
import io.sluice.broker.internal.session.ClientSession;
import io.sluice.broker.internal.session.CompletionCallback;
import io.sluice.broker.internal.session.JoinSpec;
import io.sluice.broker.internal.session.SubscriptionSpec;
import io.sluice.broker.internal.store.QueueAttributes;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Storage;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntConsumer;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * An MQTT session's subscriptions on one connection. A shared one is a queue group. In a stored session, one of QoS 1 or
 * 2 is a durable subscription. The others are ordinary or join a managed queue, and are made again on each connection.
 */
final class MqttSubscriptions {
    private static final short NO_SUCH_SUBSCRIPTION = 0x11;
    private static final int FILTERS_PER_PART = 64;

    /** The memory of one reason code in an answer that waits. */
    private static final int CODE_BYTES = 8;

    /** Do not queue QoS 0 messages for an offline session, and drop those whose expiry interval has passed. */
    private static final QueueOptions SESSION_QUEUE =
            new QueueOptions(false, true, new QueueAttributes(true, true, false));

    /** MQTT forbids sending a message again on the same connection, so there is no ack timeout [MQTT-4.4.0-1]. */
    private static final QueueOptions SHARED_QUEUE =
            new QueueOptions(true, false, new QueueAttributes(false, true, false));

    private final ProtocolConnection connection;
    private final ClientSession client;
    private final Session session;
    private final SessionWriter state;
    private final Packets packets;
    private final SessionQueues queues;
    private final Map<String, Integer> ids = new HashMap<>();

    /** The session has what was last asked for. This has what the events that are being delivered were matched by. */
    private final Int2ObjectHashMap<Session.Subscription> inEffect = new Int2ObjectHashMap<>();

    private int lastId;
    private int unfinishedBytes;

    MqttSubscriptions(
            ProtocolConnection connection,
            ClientSession client,
            Session session,
            SessionWriter state,
            Packets packets,
            SessionQueues queues) {
        this.connection = connection;
        this.client = client;
        this.session = session;
        this.state = state;
        this.packets = packets;
        this.queues = queues;
    }

    Session.@Nullable Subscription inEffect(int id) {
        return inEffect.get(id);
    }

    void resume() {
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
                !asked.isEmpty()
                        && identifier != 0
                        && properties
                                        .getProperties(MqttProperties.SUBSCRIPTION_IDENTIFIER)
                                        .size()
                                <= 1,
                Violation.PROTOCOL_ERROR,
                "a SUBSCRIBE has a topic filter, and at most one identifier, which is not 0");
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
        Session.Subscription before = session.subscription(asked.topicFilter());
        // A group gives an unacknowledged event to another member, which QoS 2 forbids [MQTT-4.8.2-5].
        int qos = Math.min(options.qos().value(), filter.isInGroup() ? 1 : 2);
        boolean needsQueue = filter.isShared() || (session.isStored() && qos > 0 && !filter.isJoin());
        String queue = before != null && !before.queue().isEmpty()
                ? before.queue()
                : needsQueue ? queues.acquire(filter, session.clientId) : "";
        Session.Subscription subscription = new Session.Subscription(
                asked.topicFilter(),
                filter,
                qos,
                options.isNoLocal(),
                options.isRetainAsPublished(),
                identifier,
                queue);
        session.putSubscription(subscription);
        state.write(() -> session.subscriptionChange(subscription.written()));
        int handling = options.retainHandling().value();
        request(
                subscription,
                !filter.isInGroup() && (handling == 0 || (handling == 1 && before == null)),
                rejection -> {
                    if (rejection != null) {
                        undo(subscription, before);
                    }
                    outcome.accept(rejection);
                });
        return qos;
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
            connection.join(new JoinSpec(id, filter.joined(), 0, filter.wantsPayloads(), false), whenAnswered);
            return;
        }
        Storage storage =
                subscription.queue().isEmpty() ? null : new Storage.Queue(filter.isShared(), subscription.queue(), 0);
        SubscriptionSpec spec = new SubscriptionSpec(
                id,
                filter.pattern(),
                filter.selector(),
                storage,
                filter.isShared() ? SHARED_QUEUE : SESSION_QUEUE,
                wantsRetained);
        connection.subscribe(
                filter.set().isEmpty() ? spec : spec.withSet(filter.set(), filter.wantsPayloads()), whenAnswered);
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
            if (before == null || before.queue().isEmpty()) {
                queues.release(rejected);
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

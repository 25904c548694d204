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
import io.sluice.broker.internal.session.SubscriptionSpec;
import io.sluice.broker.internal.store.QueueAttributes;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Storage;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * An MQTT session's subscriptions on one connection. A shared one is a queue group. In a stored session, one of QoS 1 or
 * 2 is a durable subscription. The others are ordinary, and are made again on each connection.
 */
final class MqttSubscriptions {
    private static final short NO_SUCH_SUBSCRIPTION = 0x11;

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
        for (Session.Subscription subscription : List.copyOf(session.subscriptions.values())) {
            request(subscription, false, rejection -> {
                if (rejection != null) {
                    onNotResumed(subscription, rejection);
                }
            });
        }
    }

    /** Its queue must outlast a refusal that the next connection may not meet. */
    private void onNotResumed(Session.Subscription subscription, SluiceException rejection) {
        switch (rejection.code()) {
            case BAD_FILTER, BAD_TOPIC -> undo(subscription, null);
            case FORBIDDEN ->
                connection.warn("not resuming a subscription for", String.valueOf(rejection.getMessage()));
            default -> connection.abort(rejection);
        }
    }

    void subscribe(MqttSubscribeMessage message) {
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
        int[] codes = new int[asked.size()];
        List<String> reasons = new ArrayList<>();
        int[] unanswered = {codes.length};
        for (int i = 0; i < codes.length; i++) {
            int place = i;
            MqttTopicSubscription one = asked.get(i);
            CompletionCallback outcome = rejection -> {
                if (rejection != null) {
                    codes[place] = rejection.code() == Code.BAD_TOPIC
                            ? Violation.BAD_TOPIC_FILTER
                            : Violation.codeOf(rejection);
                    reasons.add(String.valueOf(rejection.getMessage()));
                }
                if (--unanswered[0] == 0) {
                    acknowledge(message.variableHeader().messageId(), codes, reasons);
                }
            };
            try {
                codes[i] = subscribe(
                        one,
                        TopicFilter.parse(one.topicFilter(), TopicFilter.selectorOf(properties)),
                        Math.max(0, identifier),
                        outcome);
            } catch (SluiceException rejection) {
                connection.afterAnswers(() -> outcome.accept(rejection));
            }
        }
    }

    void unsubscribe(MqttUnsubscribeMessage message) {
        Violation.check(
                !message.payload().topics().isEmpty(), Violation.PROTOCOL_ERROR, "an UNSUBSCRIBE has a topic filter");
        List<Short> codes = new ArrayList<>();
        for (String written : message.payload().topics()) {
            Session.Subscription removed = session.subscriptions.remove(written);
            Integer id = ids.remove(written);
            codes.add(removed == null ? NO_SUCH_SUBSCRIPTION : 0);
            if (removed != null && id != null) {
                state.write(() -> session.subscriptionChange(written));
                connection.unsubscribe(id, left -> inEffect.remove((int) id));
                client.afterEarlierWork(() -> queues.release(removed));
            }
        }
        connection.afterAnswers(() -> state.writeThenSend(
                session::head, packets.unsubAck(message.variableHeader().messageId(), codes)));
    }

    /** Returns the QoS that it grants. */
    private int subscribe(MqttTopicSubscription asked, TopicFilter filter, int identifier, CompletionCallback outcome) {
        MqttSubscriptionOption options = asked.option();
        boolean hasOlderOptions = !options.isNoLocal()
                && !options.isRetainAsPublished()
                && options.retainHandling().value() == 0;
        Violation.check(packets.isV5 || hasOlderOptions, Violation.MALFORMED, "a subscription's reserved bits are set");
        Violation.check(
                !filter.isShared() || !options.isNoLocal(),
                Violation.PROTOCOL_ERROR,
                "a shared subscription cannot be No Local");
        Session.Subscription before = session.subscriptions.get(asked.topicFilter());
        // A group gives an unacknowledged event to another member, which QoS 2 forbids [MQTT-4.8.2-5].
        int qos = Math.min(options.qos().value(), filter.isShared() ? 1 : 2);
        String queue = before != null && !before.queue().isEmpty()
                ? before.queue()
                : filter.isShared() || (session.isStored && qos > 0) ? queues.acquire(filter, session.clientId) : "";
        Session.Subscription subscription = new Session.Subscription(
                asked.topicFilter(),
                filter,
                qos,
                options.isNoLocal(),
                options.isRetainAsPublished(),
                identifier,
                queue);
        session.subscriptions.put(subscription.written(), subscription);
        state.write(() -> session.subscriptionChange(subscription.written()));
        int handling = options.retainHandling().value();
        request(subscription, !filter.isShared() && (handling == 0 || (handling == 1 && before == null)), rejection -> {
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
        Storage storage =
                subscription.queue().isEmpty() ? null : new Storage.Queue(filter.isShared(), subscription.queue(), 0);
        connection.subscribe(
                new SubscriptionSpec(
                        id,
                        filter.pattern(),
                        filter.selector(),
                        storage,
                        filter.isShared() ? SHARED_QUEUE : SESSION_QUEUE,
                        wantsRetained),
                rejection -> {
                    if (rejection == null) {
                        inEffect.put(id, subscription);
                    }
                    outcome.accept(rejection);
                });
    }

    /** Unless a later request has replaced it already. */
    private void undo(Session.Subscription rejected, Session.@Nullable Subscription before) {
        if (session.subscriptions.remove(rejected.written(), rejected)) {
            if (before != null) {
                session.subscriptions.put(before.written(), before);
            } else {
                ids.remove(rejected.written());
            }
            if (before == null || before.queue().isEmpty()) {
                queues.release(rejected);
            }
            state.write(() -> session.subscriptionChange(rejected.written()));
        }
    }

    private void acknowledge(int packetId, int[] codes, List<String> reasons) {
        if (!reasons.isEmpty() && !packets.isV5) {
            // The packet has no room for the reason.
            connection.warn("refusing a subscription from", reasons.get(0));
        }
        // The head is written only to wait for the changes before it.
        state.writeThenSend(session::head, packets.subAck(packetId, codes, reasons.isEmpty() ? null : reasons.get(0)));
    }
}

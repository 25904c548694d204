package io.sluice.broker.internal.protocol.mqtt;

import io.netty.buffer.ByteBufUtil;
import io.netty.handler.codec.mqtt.MqttMessageType;
import io.netty.handler.codec.mqtt.MqttProperties;
import io.netty.handler.codec.mqtt.MqttPublishMessage;
import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.protocol.ProtocolConnection;
import io.sluice.broker.internal.protocol.ResponseSlot;
import io.sluice.broker.internal.session.ClientSession;
import io.sluice.broker.internal.session.CompletionCallback;
import io.sluice.client.SluiceException;
import java.util.HashMap;
import java.util.Map;

/** The events that an MQTT client publishes. */
final class Inbound {
    static final int RECEIVE_MAXIMUM = 1024;
    static final int TOPIC_ALIASES = 16;

    private final ProtocolConnection connection;
    private final ClientSession client;
    private final Session session;
    private final SessionWriter state;
    private final Packets packets;

    private final CompletionCallback endIfRefused;
    private final Map<Long, String> aliases = new HashMap<>();

    Inbound(
            ProtocolConnection connection,
            ClientSession client,
            Session session,
            SessionWriter state,
            Packets packets) {
        this.connection = connection;
        this.client = client;
        this.session = session;
        this.state = state;
        this.packets = packets;

        this.endIfRefused = refusal -> {
            if (refusal != null) {
                connection.reserve().set(connection.ending(refusal));
            }
        };
    }

    void publish(MqttPublishMessage message) {
        int qos = message.fixedHeader().qosLevel().value();
        int packetId = message.variableHeader().packetId();
        MqttProperties properties = message.variableHeader().properties();
        Violation.check(
                qos > 0 || !message.fixedHeader().isDup(),
                Violation.MALFORMED,
                "a PUBLISH of QoS 0 is never a duplicate");
        Violation.check(
                properties.getProperty(MqttProperties.SUBSCRIPTION_IDENTIFIER) == null,
                Violation.PROTOCOL_ERROR,
                "a client's PUBLISH has no subscription identifier");
        InboundMessage event = packets.toMessage(
                topic(message),
                ByteBufUtil.getBytes(message.payload()),
                properties,
                qos,
                message.fixedHeader().isRetain(),
                session.publisherId);
        if (qos == 2 && session.received.contains(packetId)) {
            connection.send(packets.reply(MqttMessageType.PUBREC, packetId, 0, null));
            return;
        }
        Violation.check(
                qos < 2 || !packets.isV5 || session.received.size() < RECEIVE_MAXIMUM,
                Violation.RECEIVE_MAXIMUM_EXCEEDED,
                "more than " + RECEIVE_MAXIMUM + " events of QoS 2 are unreleased");
        if (qos == 2) {
            session.received.add(packetId);
        }
        CompletionCallback outcome = qos == 0 ? endIfRefused : answer(qos, packetId);
        try {
            client.publish(
                    client.check(event),
                    qos == 2 && session.isStored ? session.receivedChange(packetId) : null,
                    outcome);
        } catch (SluiceException refusal) {
            outcome.accept(refusal);
            connection.writeSoon();
        }
    }

    void release(int packetId) {
        boolean wasKnown = session.received.remove(packetId);
        state.writeThenSend(
                () -> session.receivedChange(packetId),
                packets.reply(MqttMessageType.PUBCOMP, packetId, wasKnown ? 0 : Violation.UNKNOWN_PACKET_ID, null));
    }

    /** Where a packet cannot say that an event was refused, the connection ends, so that nothing is dropped in silence. */
    private CompletionCallback answer(int qos, int packetId) {
        ResponseSlot slot = connection.reserve();
        MqttMessageType type = qos == 1 ? MqttMessageType.PUBACK : MqttMessageType.PUBREC;
        return refusal -> {
            if (refusal == null) {
                slot.set(packets.reply(type, packetId, 0, null));
                return;
            }
            if (qos == 2) {
                session.received.remove(packetId);
            }
            slot.set(
                    packets.isV5
                            ? packets.reply(type, packetId, Violation.codeOf(refusal), refusal.getMessage())
                            : connection.ending(refusal));
        };
    }

    private String topic(MqttPublishMessage message) {
        String given = message.variableHeader().topicName();
        long alias = Packets.number(message.variableHeader().properties(), MqttProperties.TOPIC_ALIAS, -1);
        Violation.check(
                alias != 0 && alias <= TOPIC_ALIASES,
                Violation.BAD_TOPIC_ALIAS,
                "a topic alias is from 1 to " + TOPIC_ALIASES);
        if (alias > 0 && !given.isEmpty()) {
            aliases.put(alias, given);
        }
        String topic = given.isEmpty() ? aliases.getOrDefault(alias, "") : given;
        Violation.check(!topic.isEmpty(), Violation.PROTOCOL_ERROR, "a PUBLISH has neither a topic nor a known alias");
        return topic;
    }
}

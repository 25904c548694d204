package io.sluice.broker.internal.protocol.mqtt;

import io.netty.buffer.ByteBufUtil;
import io.netty.handler.codec.mqtt.MqttMessageType;
import io.netty.handler.codec.mqtt.MqttProperties;
import io.netty.handler.codec.mqtt.MqttPublishMessage;
import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.limits.Footprint;
import io.sluice.broker.internal.protocol.ClientMemory;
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

    /** A refusal with its reason. */
    private static final int REFUSAL_BYTES = 1024;

    private final ProtocolConnection connection;
    private final ClientSession client;
    private final Session session;
    private final SessionWriter state;
    private final Packets packets;
    private final ClientMemory memory;

    private final CompletionCallback endIfRefused;
    private final Map<Long, String> aliases = new HashMap<>();

    Inbound(
            ProtocolConnection connection,
            ClientSession client,
            Session session,
            SessionWriter state,
            Packets packets,
            ClientMemory memory) {
        this.memory = memory;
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
        if (qos == 2 && session.hasReceived(packetId)) {
            connection.send(packets.reply(MqttMessageType.PUBREC, packetId, 0, null));
            return;
        }
        Violation.check(
                qos < 2 || !packets.isV5 || session.receivedCount() < RECEIVE_MAXIMUM,
                Violation.RECEIVE_MAXIMUM_EXCEEDED,
                "more than " + RECEIVE_MAXIMUM + " events of QoS 2 are unreleased");
        try {
            client.check(event);
            client.checkRate(1);
            if (qos == 2) {
                session.checkRoomToReceive();
                session.addReceived(packetId);
            }
        } catch (SluiceException refusal) {
            connection.reserve(REFUSAL_BYTES).set(refusal(qos, packetId, refusal));
            connection.writeSoon();
            return;
        }
        client.publish(
                event,
                qos == 2 && session.isStored() ? session.receivedChange(packetId) : null,
                qos == 0 ? endIfRefused : answer(qos, packetId));
    }

    void release(int packetId) {
        boolean wasKnown = session.removeReceived(packetId);
        state.writeThenSend(
                () -> session.receivedChange(packetId),
                packets.reply(MqttMessageType.PUBCOMP, packetId, wasKnown ? 0 : Violation.UNKNOWN_PACKET_ID, null));
    }

    private CompletionCallback answer(int qos, int packetId) {
        ResponseSlot slot = connection.reserve();
        return refusal -> {
            if (refusal != null && qos == 2) {
                session.removeReceived(packetId);
            }
            slot.set(
                    refusal == null
                            ? packets.reply(answerType(qos), packetId, 0, null)
                            : refusal(qos, packetId, refusal));
        };
    }

    /** Where a packet cannot say that an event was refused, the connection ends, so that nothing is dropped in silence. */
    private Object refusal(int qos, int packetId, SluiceException cause) {
        return qos > 0 && packets.isV5
                ? packets.reply(answerType(qos), packetId, Violation.codeOf(cause), cause.getMessage())
                : connection.ending(cause);
    }

    private static MqttMessageType answerType(int qos) {
        return qos == 1 ? MqttMessageType.PUBACK : MqttMessageType.PUBREC;
    }

    private String topic(MqttPublishMessage message) {
        String given = message.variableHeader().topicName();
        long alias = Packets.number(message.variableHeader().properties(), MqttProperties.TOPIC_ALIAS, -1);
        Violation.check(
                alias != 0 && alias <= TOPIC_ALIASES,
                Violation.BAD_TOPIC_ALIAS,
                "a topic alias is from 1 to " + TOPIC_ALIASES);
        if (alias > 0 && !given.isEmpty()) {
            memory.reserve(Footprint.bytesOf(given) - Footprint.bytesOf(aliases.getOrDefault(alias, "")));
            aliases.put(alias, given);
        }
        String topic = given.isEmpty() ? aliases.getOrDefault(alias, "") : given;
        Violation.check(!topic.isEmpty(), Violation.PROTOCOL_ERROR, "a PUBLISH has neither a topic nor a known alias");
        return topic;
    }
}

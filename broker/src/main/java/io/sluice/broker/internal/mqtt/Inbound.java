package io.sluice.broker.internal.mqtt;

import io.netty.buffer.ByteBufUtil;
import io.netty.handler.codec.mqtt.MqttMessageType;
import io.netty.handler.codec.mqtt.MqttProperties;
import io.netty.handler.codec.mqtt.MqttPublishMessage;
import io.sluice.broker.internal.adapter.Draft;
import io.sluice.broker.internal.adapter.Outcome;
import io.sluice.broker.internal.adapter.Publisher;
import io.sluice.broker.internal.adapter.Reply;
import io.sluice.client.SluiceException;
import java.util.HashMap;
import java.util.Map;

/** The events that an MQTT client publishes. */
final class Inbound {
    static final int RECEIVE_MAXIMUM = 1024;
    static final int TOPIC_ALIASES = 16;

    private final Link link;
    private final MqttConnection connection;
    private final Session session;
    private final Publisher publisher;
    private final Outcome endIfRefused;
    private final Map<Long, String> aliases = new HashMap<>();

    Inbound(Link link, Publisher publisher) {
        this.link = link;
        this.connection = link.connection();
        this.session = link.session();
        this.publisher = publisher;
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
        Draft draft = Packets.draft(
                topic(message),
                ByteBufUtil.getBytes(message.payload()),
                properties,
                qos,
                message.fixedHeader().isRetain(),
                session.publisherId);
        if (qos == 2 && session.received.contains(packetId)) {
            connection.send(link.packets().reply(MqttMessageType.PUBREC, packetId, 0, null));
            return;
        }
        Violation.check(
                qos < 2 || !link.packets().isV5 || session.received.size() < RECEIVE_MAXIMUM,
                Violation.RECEIVE_MAXIMUM_EXCEEDED,
                "more than " + RECEIVE_MAXIMUM + " events of QoS 2 are unreleased");
        if (qos == 2) {
            session.received.add(packetId);
        }
        Outcome outcome = qos == 0 ? endIfRefused : answer(qos, packetId);
        try {
            publisher.publish(
                    publisher.check(draft),
                    qos == 2 && session.isStored ? session.receivedNote(packetId) : null,
                    outcome);
        } catch (SluiceException refusal) {
            outcome.accept(refusal);
            connection.writeSoon();
        }
    }

    void release(int packetId) {
        boolean wasKnown = session.received.remove(packetId);
        link.sendAfter(
                () -> session.receivedNote(packetId),
                link.packets()
                        .reply(MqttMessageType.PUBCOMP, packetId, wasKnown ? 0 : Violation.UNKNOWN_PACKET_ID, null));
    }

    /** Where a packet cannot say that an event was refused, the connection ends, so that nothing is dropped in silence. */
    private Outcome answer(int qos, int packetId) {
        Reply reply = connection.reserve();
        MqttMessageType type = qos == 1 ? MqttMessageType.PUBACK : MqttMessageType.PUBREC;
        return refusal -> {
            if (refusal == null) {
                reply.set(link.packets().reply(type, packetId, 0, null));
                return;
            }
            if (qos == 2) {
                session.received.remove(packetId);
            }
            reply.set(
                    link.packets().isV5
                            ? link.packets().reply(type, packetId, Violation.codeOf(refusal), refusal.getMessage())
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

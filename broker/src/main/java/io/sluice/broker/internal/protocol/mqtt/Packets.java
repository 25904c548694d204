package io.sluice.broker.internal.protocol.mqtt;

import io.netty.buffer.ByteBufUtil;
import io.netty.handler.codec.mqtt.MqttConnAckMessage;
import io.netty.handler.codec.mqtt.MqttConnAckVariableHeader;
import io.netty.handler.codec.mqtt.MqttConnectReturnCode;
import io.netty.handler.codec.mqtt.MqttFixedHeader;
import io.netty.handler.codec.mqtt.MqttMessage;
import io.netty.handler.codec.mqtt.MqttMessageIdAndPropertiesVariableHeader;
import io.netty.handler.codec.mqtt.MqttMessageType;
import io.netty.handler.codec.mqtt.MqttProperties;
import io.netty.handler.codec.mqtt.MqttPubReplyMessageVariableHeader;
import io.netty.handler.codec.mqtt.MqttQoS;
import io.netty.handler.codec.mqtt.MqttReasonCodeAndPropertiesVariableHeader;
import io.netty.handler.codec.mqtt.MqttSubAckMessage;
import io.netty.handler.codec.mqtt.MqttSubAckPayload;
import io.netty.handler.codec.mqtt.MqttUnsubAckMessage;
import io.netty.handler.codec.mqtt.MqttUnsubAckPayload;
import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.event.MessageProperties;
import io.sluice.broker.internal.protocol.OutboundFrame;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.core.internal.util.Ints;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Makes the broker's packets for one client, within what its CONNECT allows. */
final class Packets {
    private static final int MAX_REASON_CHARACTERS = 500;

    final boolean isV5;

    private final long maxPacketBytes;
    private final boolean wantsReasons;
    private final Clock clock;

    Packets(boolean isV5, MqttProperties connect, Clock clock) {
        this.clock = clock;
        this.isV5 = isV5;
        this.maxPacketBytes = number(connect, MqttProperties.MAXIMUM_PACKET_SIZE, 268_435_455);
        this.wantsReasons = number(connect, MqttProperties.REQUEST_PROBLEM_INFORMATION, 1) == 1;
    }

    static long number(MqttProperties properties, int id, long absent) {
        MqttProperties.MqttProperty<?> property = properties.getProperty(id);
        return property == null ? absent : Integer.toUnsignedLong((Integer) property.value());
    }

    static @Nullable String text(MqttProperties properties, int id) {
        MqttProperties.MqttProperty<?> property = properties.getProperty(id);
        return property == null ? null : (String) property.value();
    }

    static List<MqttProperties.StringPair> userProperties(MqttProperties properties) {
        return properties.isEmpty()
                ? List.of()
                : properties.getProperties(MqttProperties.USER_PROPERTY).stream()
                        .map(property -> (MqttProperties.StringPair) property.value())
                        .toList();
    }

    /** The event of a PUBLISH or a will. */
    InboundMessage toMessage(
            String topic, byte[] body, MqttProperties properties, int qos, boolean retain, long publisher) {
        InboundMessage message = new InboundMessage(topic, body);
        if (properties.isEmpty()) {
            return message.properties(new MessageProperties(qos, retain, false, 0, publisher, null, null, null));
        }
        userProperties(properties).forEach(pair -> message.header(pair.key, pair.value));
        long lifetime = number(properties, MqttProperties.PUBLICATION_EXPIRY_INTERVAL, -1);
        long format = number(properties, MqttProperties.PAYLOAD_FORMAT_INDICATOR, 0);
        String responseTopic = text(properties, MqttProperties.RESPONSE_TOPIC);
        MqttProperties.MqttProperty<?> correlation = properties.getProperty(MqttProperties.CORRELATION_DATA);
        Violation.check(format <= 1, Violation.PROTOCOL_ERROR, "the payload format is 0 or 1");
        Violation.check(
                responseTopic == null || responseTopic.matches("[^+#]+"),
                Violation.PROTOCOL_ERROR,
                "a response topic has no wildcards");
        return message.properties(new MessageProperties(
                qos,
                retain,
                format == 1,
                lifetime < 0 ? 0 : clock.currentTimeMillis() + 1000 * lifetime,
                publisher,
                text(properties, MqttProperties.CONTENT_TYPE),
                responseTopic,
                correlation == null ? null : ByteBuffer.wrap((byte[]) correlation.value())));
    }

    MqttMessage connAck(int code, boolean isSessionPresent, MqttProperties properties) {
        int older = switch (code) {
            case 0 -> 0;
            case Violation.UNSUPPORTED_VERSION -> 1;
            case Violation.BAD_CLIENT_ID -> 2;
            case Violation.BAD_LOGIN, Violation.NOT_AUTHORIZED -> 5;
            default -> 3;
        };
        return new MqttConnAckMessage(
                header(MqttMessageType.CONNACK),
                new MqttConnAckVariableHeader(
                        MqttConnectReturnCode.valueOf((byte) (isV5 ? code : older)), isSessionPresent, properties));
    }

    MqttMessage disconnect(int code, String reason) {
        return new MqttMessage(
                header(MqttMessageType.DISCONNECT),
                new MqttReasonCodeAndPropertiesVariableHeader((byte) code, reason(reason, 0)));
    }

    /** A PUBACK, PUBREC, PUBREL or PUBCOMP. */
    MqttMessage reply(MqttMessageType type, int packetId, int code, @Nullable String reason) {
        return new MqttMessage(
                header(type),
                new MqttPubReplyMessageVariableHeader(
                        packetId, (byte) (isV5 ? code : 0), reason(wantsReasons ? reason : null, 0)));
    }

    MqttMessage subAck(int packetId, int[] codes, @Nullable String reason) {
        return new MqttSubAckMessage(
                header(MqttMessageType.SUBACK),
                new MqttMessageIdAndPropertiesVariableHeader(
                        packetId, reason(wantsReasons ? reason : null, codes.length)),
                new MqttSubAckPayload(IntStream.of(codes)
                        .map(code -> isV5 ? code : Math.min(code, Violation.UNSPECIFIED))
                        .toArray()));
    }

    MqttMessage unsubAck(int packetId, List<Short> codes) {
        return new MqttUnsubAckMessage(
                header(MqttMessageType.UNSUBACK),
                new MqttMessageIdAndPropertiesVariableHeader(packetId, MqttProperties.NO_PROPERTIES),
                new MqttUnsubAckPayload(isV5 ? codes : List.of()));
    }

    /** Null if it is larger than the client takes [MQTT-3.1.2-25]. */
    @Nullable
    OutboundFrame publish(
            Delivery delivery, MessageProperties given, MqttFixedHeader header, int packetId, Ints subscriptionIds) {
        return new PublishPacket(delivery, given, isV5, packetId, subscriptionIds, clock).frame(header, maxPacketBytes);
    }

    /** Empty where the reason would make the packet larger than the client takes. */
    MqttProperties reason(@Nullable String reason, int otherBytes) {
        if (reason == null || !isV5) {
            return MqttProperties.NO_PROPERTIES;
        }
        MqttProperties properties = new MqttProperties();
        String line = reason.lines().findFirst().orElse("");
        String text = PublishPacket.PRINTABLE.escape(line.substring(0, Math.min(line.length(), MAX_REASON_CHARACTERS)));
        if (18L + otherBytes + ByteBufUtil.utf8Bytes(text) <= maxPacketBytes) {
            properties.add(new MqttProperties.StringProperty(MqttProperties.REASON_STRING, text));
        }
        return properties;
    }

    static MqttFixedHeader header(MqttMessageType type) {
        return new MqttFixedHeader(
                type, false, type == MqttMessageType.PUBREL ? MqttQoS.AT_LEAST_ONCE : MqttQoS.AT_MOST_ONCE, false, 0);
    }
}

package io.sluice.broker.internal.protocol.mqtt;

import io.netty.buffer.ByteBuf;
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
import io.netty.handler.codec.mqtt.MqttPublishMessage;
import io.netty.handler.codec.mqtt.MqttPublishVariableHeader;
import io.netty.handler.codec.mqtt.MqttQoS;
import io.netty.handler.codec.mqtt.MqttReasonCodeAndPropertiesVariableHeader;
import io.netty.handler.codec.mqtt.MqttSubAckMessage;
import io.netty.handler.codec.mqtt.MqttSubAckPayload;
import io.netty.handler.codec.mqtt.MqttUnsubAckMessage;
import io.netty.handler.codec.mqtt.MqttUnsubAckPayload;
import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.event.MessageProperties;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.client.internal.FrameWriter;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Makes the broker's packets for one client, within what its CONNECT allows. */
final class Packets {
    private static final int MAX_REASON_CHARACTERS = 500;
    private static final int MAX_TEXT_BYTES = 65_535;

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
    MqttMessage publish(
            Delivery delivery,
            MessageProperties given,
            MqttFixedHeader header,
            int packetId,
            List<Integer> subscriptionIds) {
        String topic = given.publisher() == 0 ? printable(delivery.topic()) : delivery.topic();
        ByteBuf body = delivery.body();
        MqttProperties properties = isV5 ? properties(delivery, given, subscriptionIds) : MqttProperties.NO_PROPERTIES;
        long size = sizeOf(topic)
                + (packetId == 0 ? 0L : 2L)
                + (isV5 ? withLength(sizeOf(properties)) : 0)
                + body.readableBytes();
        return 1 + withLength(size) > maxPacketBytes || sizeOf(topic) > 2 + MAX_TEXT_BYTES
                ? null
                : new MqttPublishMessage(header, new MqttPublishVariableHeader(topic, packetId, properties), body);
    }

    /** Empty where the reason would make the packet larger than the client takes. */
    MqttProperties reason(@Nullable String reason, int otherBytes) {
        if (reason == null || !isV5) {
            return MqttProperties.NO_PROPERTIES;
        }
        MqttProperties properties = new MqttProperties();
        String line = reason.lines().findFirst().orElse("");
        String text = printable(line.substring(0, Math.min(line.length(), MAX_REASON_CHARACTERS)));
        if (16L + otherBytes + sizeOf(text) <= maxPacketBytes) {
            properties.add(new MqttProperties.StringProperty(MqttProperties.REASON_STRING, text));
        }
        return properties;
    }

    static MqttFixedHeader header(MqttMessageType type) {
        return new MqttFixedHeader(
                type, false, type == MqttMessageType.PUBREL ? MqttQoS.AT_LEAST_ONCE : MqttQoS.AT_MOST_ONCE, false, 0);
    }

    private MqttProperties properties(Delivery delivery, MessageProperties given, List<Integer> subscriptionIds) {
        MqttProperties properties = new MqttProperties();
        subscriptionIds.forEach(
                id -> properties.add(new MqttProperties.IntegerProperty(MqttProperties.SUBSCRIPTION_IDENTIFIER, id)));
        if (given.isUtf8()) {
            properties.add(new MqttProperties.IntegerProperty(MqttProperties.PAYLOAD_FORMAT_INDICATOR, 1));
        }
        if (given.expiresAtMillis() != 0) {
            long left = Math.max(0, given.expiresAtMillis() - clock.currentTimeMillis() + 999) / 1000;
            properties.add(new MqttProperties.IntegerProperty(MqttProperties.PUBLICATION_EXPIRY_INTERVAL, (int) left));
        }
        if (given.contentType() != null) {
            properties.add(new MqttProperties.StringProperty(MqttProperties.CONTENT_TYPE, given.contentType()));
        }
        if (given.responseTopic() != null) {
            properties.add(new MqttProperties.StringProperty(MqttProperties.RESPONSE_TOPIC, given.responseTopic()));
        }
        if (given.correlation() != null) {
            properties.add(
                    new MqttProperties.BinaryProperty(MqttProperties.CORRELATION_DATA, given.correlationBytes()));
        }
        delivery.forEachHeader((name, value) -> {
            MqttProperties.UserProperty header = given.publisher() != 0
                    ? new MqttProperties.UserProperty(name, value)
                    : new MqttProperties.UserProperty(printable(name), printable(value));
            if (Math.max(sizeOf(header.value().key), sizeOf(header.value().value)) <= 2 + MAX_TEXT_BYTES) {
                properties.add(header);
            }
        });
        return properties;
    }

    /** Clients may close the connection on a control character, and must on a NUL. */
    private static String printable(String text) {
        return text.chars().anyMatch(Character::isISOControl) ? text.replaceAll("\\p{Cc}", "\uFFFD") : text;
    }

    private static long sizeOf(MqttProperties properties) {
        long size = 0;
        for (MqttProperties.MqttProperty<?> property : properties.listAll()) {
            if (property instanceof MqttProperties.UserProperties all) {
                size += all.value().stream()
                        .mapToLong(pair -> 1 + sizeOf(pair.key) + sizeOf(pair.value))
                        .sum();
            } else if (property.value() instanceof Integer number) {
                size += 1
                        + (property.propertyId() == MqttProperties.SUBSCRIPTION_IDENTIFIER
                                ? FrameWriter.varintSize(number)
                                : property.propertyId() == MqttProperties.PAYLOAD_FORMAT_INDICATOR
                                        ? 1L
                                        : Integer.BYTES);
            } else {
                size += 1
                        + (property.value() instanceof byte[] bytes
                                ? 2L + bytes.length
                                : sizeOf((String) property.value()));
            }
        }
        return size;
    }

    private static long sizeOf(String text) {
        return 2L + ByteBufUtil.utf8Bytes(text);
    }

    private static long withLength(long size) {
        return FrameWriter.varintSize(size) + size;
    }
}

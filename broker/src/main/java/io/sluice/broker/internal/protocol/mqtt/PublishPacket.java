package io.sluice.broker.internal.protocol.mqtt;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.netty.handler.codec.mqtt.MqttFixedHeader;
import io.netty.handler.codec.mqtt.MqttMessageType;
import io.netty.handler.codec.mqtt.MqttProperties;
import io.sluice.broker.internal.delivery.Delivery;
import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.event.MessageProperties;
import io.sluice.broker.internal.event.ReplyHeaders;
import io.sluice.broker.internal.protocol.Envelope;
import io.sluice.broker.internal.protocol.Escaper;
import io.sluice.broker.internal.protocol.FrameEncoder;
import io.sluice.broker.internal.protocol.OutboundFrame;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.client.internal.FrameWriter;
import io.sluice.client.internal.ReplyTo;
import io.sluice.core.internal.util.Ints;
import java.nio.ByteBuffer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Encodes one outgoing PUBLISH. Netty's encoder would copy the whole event for each subscriber. */
final class PublishPacket {
    /** Clients may close the connection on a control character, and must on a NUL. */
    static final Escaper PRINTABLE = new Escaper(
            Character::isISOControl,
            text -> text.chars().anyMatch(Character::isISOControl) ? text.replaceAll("\\p{Cc}", "\uFFFD") : text);

    private static final int MAX_TEXT_BYTES = 65_535;
    private static final int NEVER = -1;
    private static final ByteBuffer REPLY_TO = utf8(ReplyTo.HEADER);
    private static final ByteBuffer CORRELATION_ID = utf8(ReplyTo.CORRELATION_HEADER);

    private final Delivery delivery;
    private final boolean isV5;
    private final int packetId;
    private final Ints subscriptionIds;
    private final long secondsLeft;

    /** Null for an event from an MQTT client, whose texts were checked as they came. */
    private final @Nullable Escaper escaper;

    PublishPacket(
            Delivery delivery, MessageProperties given, boolean isV5, int packetId, Ints subscriptionIds, Clock clock) {
        this.delivery = delivery;
        this.isV5 = isV5;
        this.packetId = packetId;
        this.subscriptionIds = subscriptionIds;
        this.secondsLeft = given.expiresAtMillis() == 0
                ? NEVER
                : Math.max(0, given.expiresAtMillis() - clock.currentTimeMillis() + 999) / 1000;
        this.escaper = given.publisher() == 0 ? PRINTABLE : null;
    }

    /** Null if the packet would be larger than {@code maxPacketBytes}, or its topic too long. */
    @Nullable
    OutboundFrame frame(MqttFixedHeader header, long maxPacketBytes) {
        long topicBytes = lengthOf(delivery::topic);
        MatchList matches = delivery.matches();
        MatchProperties matchProperties = matches != null && isV5 ? new MatchProperties(matches, MAX_TEXT_BYTES) : null;
        // Version 3.1.1 has no properties, so the matches come in an envelope.
        Envelope envelope = matches != null && !isV5 ? Envelope.of(delivery) : null;
        long propertyBytes = (isV5 ? FrameEncoder.lengthOf(this::writeProperties) : 0)
                + (matchProperties == null ? 0 : matchProperties.length());
        long length = 2
                + topicBytes
                + (packetId == 0 ? 0 : 2)
                + (isV5 ? FrameWriter.varintSize(propertyBytes) + propertyBytes : 0)
                + (envelope == null ? delivery.body().remaining() : envelope.length());
        if (1 + FrameWriter.varintSize(length) + length > maxPacketBytes || topicBytes > MAX_TEXT_BYTES) {
            return null;
        }
        int firstByte = MqttMessageType.PUBLISH.value() << 4
                | (header.isDup() ? 8 : 0)
                | header.qosLevel().value() << 1
                | (header.isRetain() ? 1 : 0);
        return new OutboundFrame(delivery, out -> {
            out.number(firstByte, 1).varint(length).number(topicBytes, 2).bytes(delivery::topic, escaper);
            if (packetId != 0) {
                out.number(packetId, 2);
            }
            if (isV5) {
                writeProperties(out.varint(propertyBytes));
            }
            if (matchProperties != null) {
                matchProperties.writeTo(out);
            }
            if (envelope != null) {
                envelope.writeTo(out);
            } else {
                out.bytes(delivery::body, null);
            }
        });
    }

    private void writeProperties(FrameEncoder out) {
        MessageProperties given = delivery.properties();
        if (given.isUtf8()) {
            out.varint(MqttProperties.PAYLOAD_FORMAT_INDICATOR).number(1, 1);
        }
        if (secondsLeft != NEVER) {
            out.varint(MqttProperties.PUBLICATION_EXPIRY_INTERVAL).number(secondsLeft, 4);
        }
        if (given.contentType() != null) {
            writeProperty(MqttProperties.CONTENT_TYPE, all -> utf8(all.contentType()), out);
        }
        if (given.publisher() == 0 && !MessageProperties.isRequestOrReply(delivery.events(), delivery.event())) {
            writeReplyHeaders(out);
        }
        if (given.responseTopic() != null) {
            writeProperty(MqttProperties.RESPONSE_TOPIC, all -> utf8(all.responseTopic()), out);
        }
        if (given.correlation() != null) {
            writeProperty(MqttProperties.CORRELATION_DATA, all -> requireNonNull(all.correlation()), out);
        }
        out.repeat(
                subscriptionIds.size,
                i -> out.varint(MqttProperties.SUBSCRIPTION_IDENTIFIER).varint(subscriptionIds.items[i]));
        out.repeat(
                delivery.headerCount(),
                i -> writeHeader(() -> delivery.headerName(i), () -> delivery.headerValue(i), out));
    }

    /** For a request or a reply that has come over another protocol. Its headers also stay user properties. */
    private void writeReplyHeaders(FrameEncoder out) {
        int replyTo = lastHeader(REPLY_TO);
        if (replyTo >= 0) {
            String topic =
                    ReplyTo.topicOf(UTF_8.decode(delivery.headerValue(replyTo)).toString());
            // A client must close the connection on a response topic that it could not publish to.
            if (topic.matches("[^+#\\p{Cc}]+") && topic.getBytes(UTF_8).length <= MAX_TEXT_BYTES) {
                writeProperty(MqttProperties.RESPONSE_TOPIC, all -> utf8(topic), out);
            }
        }
        int correlation = lastHeader(CORRELATION_ID);
        if (correlation >= 0 && delivery.headerValue(correlation).remaining() <= MAX_TEXT_BYTES) {
            writeProperty(
                    MqttProperties.CORRELATION_DATA,
                    all -> ByteBuffer.wrap(ReplyHeaders.toBytes(
                            UTF_8.decode(delivery.headerValue(correlation)).toString())),
                    out);
        }
    }

    private int lastHeader(ByteBuffer name) {
        int header = delivery.headerCount() - 1;
        while (header >= 0 && !delivery.headerName(header).equals(name)) {
            header--;
        }
        return header;
    }

    /** The value is decoded again for each chunk, so that a stalled subscriber holds no copy of it. */
    private void writeProperty(int id, Function<MessageProperties, ByteBuffer> value, FrameEncoder out) {
        Supplier<ByteBuffer> source = () -> value.apply(delivery.properties());
        out.varint(id).number(source.get().remaining(), 2).bytes(source, null);
    }

    /** Leaves out a header that MQTT cannot carry, and one that could pass for the broker's. */
    private void writeHeader(Supplier<ByteBuffer> name, Supplier<ByteBuffer> value, FrameEncoder out) {
        long nameBytes = lengthOf(name);
        long valueBytes = lengthOf(value);
        if (Math.max(nameBytes, valueBytes) <= MAX_TEXT_BYTES
                && !(delivery.matches() != null && MatchProperties.isReserved(name.get()))) {
            out.varint(MqttProperties.USER_PROPERTY).number(nameBytes, 2).bytes(name, escaper);
            out.number(valueBytes, 2).bytes(value, escaper);
        }
    }

    /** Escaping never shortens a text, so one that is too long already is not read. */
    private long lengthOf(Supplier<ByteBuffer> text) {
        int bytes = text.get().remaining();
        return escaper == null || bytes > MAX_TEXT_BYTES
                ? bytes
                : FrameEncoder.lengthOf(out -> out.bytes(text, escaper));
    }

    private static ByteBuffer utf8(@Nullable String text) {
        return ByteBuffer.wrap(requireNonNull(text).getBytes(UTF_8));
    }
}

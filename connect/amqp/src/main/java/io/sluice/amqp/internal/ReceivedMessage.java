package io.sluice.amqp.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.sluice.broker.internal.event.AmqpParts;
import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.event.MessageProperties;
import io.sluice.client.SluiceException;
import io.sluice.client.internal.ReplyTo;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Date;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.qpid.protonj2.buffer.ProtonBuffer;
import org.apache.qpid.protonj2.types.Binary;
import org.apache.qpid.protonj2.types.Symbol;
import org.apache.qpid.protonj2.types.messaging.AmqpSequence;
import org.apache.qpid.protonj2.types.messaging.AmqpValue;
import org.apache.qpid.protonj2.types.messaging.ApplicationProperties;
import org.apache.qpid.protonj2.types.messaging.Data;
import org.apache.qpid.protonj2.types.messaging.Footer;
import org.apache.qpid.protonj2.types.messaging.Header;
import org.apache.qpid.protonj2.types.messaging.MessageAnnotations;
import org.apache.qpid.protonj2.types.messaging.Properties;
import org.apache.qpid.protonj2.types.messaging.Section;
import org.jspecify.annotations.Nullable;

/** A message that a client has sent, on its way to being an event. A body that holds a Java object stays bytes. */
final class ReceivedMessage {
    private static final Symbol DELIVERY_TIME = Symbol.valueOf("x-opt-delivery-time");
    private static final Symbol DELIVERY_DELAY = Symbol.valueOf("x-opt-delivery-delay");
    private static final Pattern CONTENT_TYPE = Pattern.compile("[ -~]{1,1024}");
    private static final byte[] NOTHING = {};

    private final List<Section<?>> bodies = new ArrayList<>(1);
    private final ByteArrayOutputStream leading = new ByteArrayOutputStream(0);
    private Header header = new Header();
    private Properties properties = new Properties();
    private Map<Symbol, Object> annotations = Map.of();
    private Map<String, Object> applicationProperties = Map.of();
    private byte[] encodedProperties = NOTHING;
    private final byte[] encoded;
    private int bodyAt;
    private int footerAt;

    /** Throws {@link SluiceException} unless the bytes are a message. */
    ReceivedMessage(byte[] encoded, Codec codec) {
        this.encoded = encoded;
        this.bodyAt = encoded.length;
        this.footerAt = encoded.length;
        try {
            for (ProtonBuffer in = Codec.wrap(encoded); in.isReadable(); ) {
                int start = in.getReadOffset();
                take(codec.read(in), start, in.getReadOffset());
            }
        } catch (SluiceException e) {
            throw e;
        } catch (RuntimeException e) {
            throw Errors.badRequest("the message is not in AMQP's encoding: " + e.getMessage());
        }
    }

    /** Where it says that it goes, for a link that does not. */
    Address destination() {
        if (properties.getTo() == null) {
            throw Errors.badRequest("a link without an address takes only messages that have a 'to'");
        }
        return Address.ofKind(properties.getTo(), annotations.get(Address.KIND_OF_DESTINATION))
                .checked();
    }

    InboundMessage toEvent(Address destination, long origin, long nowMillis) {
        Object only = bodies.size() == 1 ? bodies.get(0) : null;
        Object value = only instanceof AmqpValue<?> section ? section.getValue() : null;
        Sections.Body kind = value instanceof String
                ? Sections.Body.STRING
                : value instanceof Binary
                        ? Sections.Body.BINARY_VALUE
                        : only instanceof Data ? Sections.Body.DATA : Sections.Body.KEPT;
        InboundMessage event = new InboundMessage(destination.name(), body());
        headers().forEach(event::header);
        int priority = Byte.toUnsignedInt(header.getPriority());
        long timeToLive = header.hasTimeToLive() ? header.getTimeToLive() : 0;
        Sections sections = new Sections(
                origin,
                header.isDurable(),
                timeToLive,
                priority,
                kind,
                leading.toByteArray(),
                encodedProperties,
                Arrays.copyOfRange(
                        encoded, kind == Sections.Body.KEPT ? Math.min(bodyAt, footerAt) : footerAt, encoded.length));
        String contentType = properties.getContentType();
        return event.properties(new MessageProperties(
                MessageProperties.NONE.qos(),
                false,
                kind == Sections.Body.STRING,
                properties.getAbsoluteExpiryTime() > 0
                        ? properties.getAbsoluteExpiryTime()
                        : timeToLive > 0 ? nowMillis + timeToLive : 0,
                0,
                contentType != null && CONTENT_TYPE.matcher(contentType).matches() ? contentType : null,
                null,
                null,
                new AmqpParts(
                        Math.min(priority, AmqpParts.MAX_PRIORITY),
                        deliveryTime(nowMillis),
                        sections.toBytes(),
                        AmqpValues.toJson(selectable(priority)))));
    }

    private void take(@Nullable Object section, int start, int end) {
        boolean isBody = section instanceof Data || section instanceof AmqpValue || section instanceof AmqpSequence;
        if (!(section instanceof Section<?> known)
                || footerAt < start
                || (!bodies.isEmpty() && !isBody && !(section instanceof Footer))) {
            throw Errors.badRequest("a message is sections in their order, of which the body and the footer come last");
        }
        if (isBody) {
            bodies.add(known);
            bodyAt = Math.min(bodyAt, start);
        } else if (section instanceof Footer) {
            footerAt = start;
        } else if (section instanceof Header given) {
            header = given;
        } else if (section instanceof ApplicationProperties given) {
            applicationProperties = requireNonNullElse(given.getValue(), Map.of());
            encodedProperties = Arrays.copyOfRange(encoded, start, end);
        } else if (section instanceof MessageAnnotations given) {
            annotations = requireNonNullElse(given.getValue(), Map.of());
            leading.write(encoded, start, end - start);
        } else if (section instanceof Properties given) {
            properties = given;
            leading.write(encoded, start, end - start);
        }
    }

    /** Text and bytes as they are, and anything else as JSON. */
    private byte[] body() {
        if (bodies.stream().allMatch(Data.class::isInstance)) {
            ByteArrayOutputStream all = new ByteArrayOutputStream();
            bodies.forEach(data -> all.writeBytes(requireNonNullElse(((Data) data).getValue(), NOTHING)));
            return all.toByteArray();
        }
        Object value = bodies.size() == 1
                ? bodies.get(0).getValue()
                : bodies.stream().map(Section::getValue).toList();
        return value == null
                ? NOTHING
                : value instanceof String text
                        ? text.getBytes(UTF_8)
                        : value instanceof Binary binary
                                ? requireNonNullElse(binary.asByteArray(), NOTHING)
                                : AmqpValues.toJson(value);
    }

    /** What the other protocols see. */
    private Map<String, String> headers() {
        Map<String, String> headers = new LinkedHashMap<>();
        if (properties.getSubject() != null) {
            headers.put("type", properties.getSubject());
        }
        if (header.getPriority() != AmqpParts.DEFAULT_PRIORITY) {
            headers.put("priority", Integer.toString(Byte.toUnsignedInt(header.getPriority())));
        }
        applicationProperties.forEach((name, value) -> {
            if (name != null && value != null) {
                headers.put(name, AmqpValues.toText(value));
            }
        });
        if (properties.getReplyTo() != null) {
            headers.put(
                    ReplyTo.HEADER,
                    Address.ofKind(properties.getReplyTo(), annotations.get(Address.KIND_OF_REPLY_TO))
                            .toReplyTo());
        }
        if (properties.getCorrelationId() != null) {
            headers.put(ReplyTo.CORRELATION_HEADER, AmqpValues.idToText(properties.getCorrelationId()));
        }
        return headers;
    }

    /** What a selector sees. */
    private Map<String, Object> selectable(int priority) {
        Map<String, Object> all = new LinkedHashMap<>(applicationProperties);
        all.put("JMSDeliveryMode", header.isDurable() ? "PERSISTENT" : "NON_PERSISTENT");
        all.put("JMSPriority", Math.min(priority, AmqpParts.MAX_PRIORITY));
        all.put("JMSTimestamp", properties.getCreationTime());
        all.put("JMSExpiration", properties.getAbsoluteExpiryTime());
        putUnlessNull(
                all,
                "JMSMessageID",
                properties.getMessageId() == null ? null : AmqpValues.idInJms(properties.getMessageId()));
        putUnlessNull(
                all,
                "JMSCorrelationID",
                properties.getCorrelationId() == null ? null : AmqpValues.idInJms(properties.getCorrelationId()));
        putUnlessNull(all, "JMSType", properties.getSubject());
        putUnlessNull(all, "JMSXGroupID", properties.getGroupId());
        putUnlessNull(all, "JMSXGroupSeq", properties.hasGroupSequence() ? properties.getGroupSequence() : null);
        return all;
    }

    private static void putUnlessNull(Map<String, Object> into, String name, @Nullable Object value) {
        if (value != null) {
            into.put(name, value);
        }
    }

    private long deliveryTime(long nowMillis) {
        Object time = annotations.get(DELIVERY_TIME);
        long millis = time instanceof Date date
                ? date.toInstant().toEpochMilli()
                : time instanceof Number number
                        ? number.longValue()
                        : annotations.get(DELIVERY_DELAY) instanceof Number delay ? nowMillis + delay.longValue() : 0;
        return millis > nowMillis ? millis : 0;
    }
}

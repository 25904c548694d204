package io.sluice.amqp.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.sluice.broker.internal.event.AmqpParts;
import io.sluice.broker.internal.event.Events;
import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.event.MessageProperties;
import io.sluice.broker.internal.event.ReplyHeaders;
import io.sluice.client.internal.ReplyTo;
import io.sluice.core.internal.read.EventBatch;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.apache.qpid.protonj2.buffer.ProtonBuffer;
import org.apache.qpid.protonj2.types.Symbol;
import org.apache.qpid.protonj2.types.messaging.ApplicationProperties;
import org.apache.qpid.protonj2.types.messaging.Header;
import org.apache.qpid.protonj2.types.messaging.MessageAnnotations;
import org.apache.qpid.protonj2.types.messaging.Properties;
import org.jspecify.annotations.Nullable;

/** An event as the message that a link sends. A large body stays where the event's other subscribers have it too. */
final class OutgoingMessage {
    private static final int ALWAYS_COPIED_BYTES = 16 << 10;
    private static final int MAX_COPIED_BYTES = 512 << 10;

    /** The message with its delivery and its entries in tables. */
    private static final int OVERHEAD_BYTES = 320;

    private static final byte[] NOTHING = {};
    private static final String OWN_PREFIX = "sluice-";
    private static final Pattern TEXT_TYPE = Pattern.compile("(?i)text/.*|.*(json|xml|yaml).*");

    // AMQP's codes for a section, and for the types of a body.
    private static final byte[] VALUE_SECTION = {0, 0x53, 0x77};
    private static final byte[] DATA_SECTION = {0, 0x53, 0x75};
    private static final byte STRING = (byte) 0xB1;
    private static final byte BINARY = (byte) 0xB0;

    final long offset;
    final long origin;
    final long expiresAtMillis;
    final long deliverAtMillis;

    /** How often a consumer has failed with it. */
    int failures;

    /** Its place among its link's messages. */
    long sequence;

    private final Header header;
    private final byte[] head;
    private final Supplier<ByteBuffer> body;
    private final byte[] tail;
    private final long bytes;

    /**
     * @param sharedBody gives the event's body, wherever that is by then
     * @param isQueue whether the link's source is one
     */
    OutgoingMessage(
            EventBatch events,
            int event,
            Supplier<ByteBuffer> sharedBody,
            long offset,
            @Nullable MatchList matches,
            boolean isQueue,
            Codec codec) {
        MessageProperties properties = MessageProperties.of(events, event);
        AmqpParts parts = properties.amqp();
        Sections sections = parts == null ? null : Sections.read(parts.sections());
        this.offset = offset;
        this.origin = sections == null ? 0 : sections.origin();
        this.expiresAtMillis = parts == null ? 0 : properties.expiresAtMillis();
        this.deliverAtMillis = parts == null ? 0 : parts.deliverAtMillis();

        this.header = new Header().setDurable(sections == null ? offset != 0 : sections.isDurable());
        ProtonBuffer out = Codec.newBuffer(256);
        Sections.Body kind;
        if (sections == null) {
            writeTranslated(events, event, properties, matches, isQueue, codec, out);
            kind = isText(sharedBody.get(), properties.contentType()) ? Sections.Body.STRING : Sections.Body.DATA;
        } else {
            header.setPriority((byte) sections.priority());
            if (sections.timeToLive() > 0) {
                header.setTimeToLive(sections.timeToLive());
            }
            out.writeBytes(sections.leading());
            writeProperties(sections.applicationProperties(), addedHeaders(events, event, matches), codec, out);
            kind = sections.body();
        }
        int length = kind == Sections.Body.KEPT ? 0 : events.bodyLength(event);
        if (kind != Sections.Body.KEPT) {
            out.writeBytes(kind == Sections.Body.DATA ? DATA_SECTION : VALUE_SECTION)
                    .writeByte(kind == Sections.Body.STRING ? STRING : BINARY)
                    .writeInt(length);
        }
        // Sharing a body keeps its whole batch in memory, so a small part of a batch is copied.
        int batchBytes = events.data().length;
        boolean isShared = length > MAX_COPIED_BYTES || (length > ALWAYS_COPIED_BYTES && length >= batchBytes / 2);
        out.writeBytes(events.data(), events.bodyAt(event), isShared ? 0 : length);
        this.head = Codec.bytesOf(out);
        this.body = isShared ? sharedBody : () -> ByteBuffer.wrap(NOTHING);
        this.tail = sections == null ? NOTHING : sections.trailing();
        this.bytes =
                (long) OVERHEAD_BYTES + head.length + tail.length + (isShared ? Math.min(batchBytes, 2L * length) : 0);
    }

    /** The memory that it keeps in use. */
    long bytes() {
        return bytes;
    }

    /** The header section, which changes with each delivery. */
    byte[] encodeHeader(Codec codec) {
        ProtonBuffer out = Codec.newBuffer(32);
        codec.write(failures == 0 ? header : header.setDeliveryCount(failures), out);
        return Codec.bytesOf(out);
    }

    /** What follows the header. */
    List<ByteBuffer> parts() {
        return List.of(ByteBuffer.wrap(head), body.get(), ByteBuffer.wrap(tail));
    }

    /** What the broker has added to a message: the ids that it matched, and the headers of a dead letter or a bridge. */
    private static Map<String, Object> addedHeaders(EventBatch events, int event, @Nullable MatchList matches) {
        Map<String, Object> added = new LinkedHashMap<>(0);
        Events.forEachHeader(events, event, (name, value) -> {
            if (name.startsWith(OWN_PREFIX)) {
                added.put(name, value);
            }
        });
        addOwnProperties(matches, added);
        return added;
    }

    private static void addOwnProperties(@Nullable MatchList matches, Map<String, Object> into) {
        if (matches != null) {
            into.put(MatchList.HEADER, matches.idsAsJson());
        }
        // JMS cannot ask for a name that has a hyphen.
        Map<String, Object> twins = new LinkedHashMap<>(0);
        into.forEach((name, value) -> {
            if (name.startsWith(OWN_PREFIX)) {
                twins.put(name.replace('-', '_'), value);
            }
        });
        into.putAll(twins);
    }

    private static void writeProperties(byte[] encoded, Map<String, Object> added, Codec codec, ProtonBuffer out) {
        if (added.isEmpty()) {
            out.writeBytes(encoded);
            return;
        }
        Map<String, Object> all = new LinkedHashMap<>();
        if (encoded.length > 0
                && codec.read(Codec.wrap(encoded)) instanceof ApplicationProperties own
                && own.getValue() != null) {
            all.putAll(own.getValue());
        }
        // A property that the sender gave keeps its type, unless the broker has replaced it.
        added.forEach((name, text) ->
                all.merge(name, text, (own, same) -> AmqpValues.toText(own).equals(text) ? own : text));
        codec.write(new ApplicationProperties(all), out);
    }

    /** For an event of another protocol. Its headers become strings among the application properties. */
    private void writeTranslated(
            EventBatch events,
            int event,
            MessageProperties given,
            @Nullable MatchList matches,
            boolean isQueue,
            Codec codec,
            ProtonBuffer out) {
        Map<String, Object> headers = new LinkedHashMap<>(ReplyHeaders.missingFrom(events, event));
        Events.forEachHeader(events, event, headers::put);
        addOwnProperties(matches, headers);
        Address destination = new Address(events.topic(event), isQueue);
        Map<Symbol, Object> annotations = new LinkedHashMap<>(Map.of(Address.KIND_OF_DESTINATION, destination.kind()));
        Properties properties = new Properties().setTo(destination.name());
        if (offset != 0) {
            properties.setMessageId("ID:sluice-" + offset);
        }
        if (headers.remove(ReplyTo.HEADER) instanceof String written) {
            Address replyTo = Address.of(written, false);
            properties.setReplyTo(replyTo.name());
            annotations.put(Address.KIND_OF_REPLY_TO, replyTo.kind());
        }
        if (headers.remove(ReplyTo.CORRELATION_HEADER) instanceof String id) {
            properties.setCorrelationId(AmqpValues.toId(id));
        }
        if (headers.get("type") instanceof String type) {
            properties.setSubject(type);
        }
        Object contentType = given.contentType() != null ? given.contentType() : headers.get("content-type");
        if (contentType instanceof String type && type.matches("[ -~]+")) {
            properties.setContentType(type);
        }
        codec.write(new MessageAnnotations(annotations), out);
        codec.write(properties, out);
        if (!headers.isEmpty()) {
            codec.write(new ApplicationProperties(headers), out);
        }
    }

    private static boolean isText(ByteBuffer body, @Nullable String contentType) {
        return (contentType == null || TEXT_TYPE.matcher(contentType).matches())
                && ByteBufUtil.isText(Unpooled.wrappedBuffer(body), UTF_8);
    }
}

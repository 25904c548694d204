package io.sluice.broker.internal.event;

import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.read.TypedProperties;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * How an event is to be kept and delivered, beside its headers. A protocol sets what it has words for. The properties
 * travel as the event's last header, under a name that is not UTF-8, so that no client can send it and no filter can
 * name it.
 *
 * @param qos 0 for at most once, 1 for at least once, 2 for exactly once
 * @param retain whether the event is kept as the last of its topic; with an empty body, it deletes the one that is
 * @param expiresAtMillis 0 for never
 * @param publisher the session that published it, {@link #BROKER}, or 0
 * @param amqp null unless it came over AMQP
 */
public record MessageProperties(
        int qos,
        boolean retain,
        boolean isUtf8,
        long expiresAtMillis,
        long publisher,
        @Nullable String contentType,
        @Nullable String responseTopic,
        @Nullable ByteBuffer correlation,
        @Nullable AmqpParts amqp) {
    /** For an event whose protocol has no such properties. */
    public static final MessageProperties NONE = new MessageProperties(1, false, false, 0, 0, null, null, null);

    /** The publisher of the broker's own events. Sessions have odd numbers. */
    public static final long BROKER = 2;

    private static final byte[] PLAIN_NAME = {TypedProperties.MARK};

    private static final int QOS_MASK = 3;
    private static final int RETAIN = 4;
    private static final int UTF8 = 8;
    private static final int HAS_CONTENT_TYPE = 16;
    private static final int HAS_RESPONSE_TOPIC = 32;
    private static final int HAS_CORRELATION = 64;
    private static final int FROM_AMQP = 128;

    public MessageProperties(
            int qos,
            boolean retain,
            boolean isUtf8,
            long expiresAtMillis,
            long publisher,
            @Nullable String contentType,
            @Nullable String responseTopic,
            @Nullable ByteBuffer correlation) {
        this(qos, retain, isUtf8, expiresAtMillis, publisher, contentType, responseTopic, correlation, null);
    }

    /** Where the headers end that the publisher gave. */
    public static int endOfOwnHeaders(EventBatch events, int event) {
        int end = events.endOfHeaders(event);
        boolean hasProperties = end > events.firstHeader(event)
                && events.nameLength(end - 1) > 0
                && events.data()[events.nameAt(end - 1)] == TypedProperties.MARK;
        return hasProperties ? end - 1 : end;
    }

    public static boolean isAtMostOnce(EventBatch events, int event) {
        return (flags(events, event) & QOS_MASK) == 0;
    }

    public static boolean isRetained(EventBatch events, int event) {
        return (flags(events, event) & RETAIN) != 0;
    }

    /** Whether it has a response topic or correlation data. */
    public static boolean isRequestOrReply(EventBatch events, int event) {
        return (flags(events, event) & (HAS_RESPONSE_TOPIC | HAS_CORRELATION)) != 0;
    }

    public static boolean isFromAmqp(EventBatch events, int event) {
        return TypedProperties.length(events, event) > 0;
    }

    /** Whether it is one of the broker's own events, under {@code $SYS}. */
    public static boolean isSystem(EventBatch events, int event) {
        return events.topicLength(event) > 0
                && events.data()[events.topicAt(event)] == '$'
                && of(events, event).publisher == BROKER;
    }

    /** As {@link #expiresAtMillis()}, without decoding the rest. */
    public static long expiryOf(EventBatch events, int event) {
        RecordReader in = reader(events, event);
        if (in == null) {
            return 0;
        }
        in.number();
        return in.number();
    }

    public static MessageProperties of(EventBatch events, int event) {
        RecordReader in = reader(events, event);
        return in == null ? NONE : read(in);
    }

    public static MessageProperties read(RecordReader in) {
        int flags = in.intNumber();
        return new MessageProperties(
                flags & QOS_MASK,
                (flags & RETAIN) != 0,
                (flags & UTF8) != 0,
                in.number(),
                in.number(),
                (flags & HAS_CONTENT_TYPE) == 0 ? null : in.text(),
                (flags & HAS_RESPONSE_TOPIC) == 0 ? null : in.text(),
                (flags & HAS_CORRELATION) == 0 ? null : ByteBuffer.wrap(in.bytes()),
                (flags & FROM_AMQP) == 0 ? null : AmqpParts.read(in));
    }

    /** What describes the content and the reply to it, without what governed the event's own delivery. */
    public MessageProperties ofContent() {
        return new MessageProperties(NONE.qos, false, isUtf8, 0, 0, contentType, responseTopic, correlation, amqp);
    }

    public byte @Nullable [] correlationBytes() {
        if (correlation == null) {
            return null;
        }
        byte[] bytes = new byte[correlation.remaining()];
        correlation.duplicate().get(bytes);
        return bytes;
    }

    byte[] headerName() {
        return amqp == null ? PLAIN_NAME : TypedProperties.headerName(amqp.propertiesJson().length);
    }

    byte[] encode() {
        return writeTo(new RecordWriter()).toArray();
    }

    public RecordWriter writeTo(RecordWriter out) {
        out.number(qos
                        | (retain ? RETAIN : 0)
                        | (isUtf8 ? UTF8 : 0)
                        | (contentType == null ? 0 : HAS_CONTENT_TYPE)
                        | (responseTopic == null ? 0 : HAS_RESPONSE_TOPIC)
                        | (correlation == null ? 0 : HAS_CORRELATION)
                        | (amqp == null ? 0 : FROM_AMQP))
                .number(expiresAtMillis)
                .number(publisher);
        if (contentType != null) {
            out.text(contentType);
        }
        if (responseTopic != null) {
            out.text(responseTopic);
        }
        byte[] data = correlationBytes();
        if (data != null) {
            out.bytes(data);
        }
        if (amqp != null) {
            amqp.writeTo(out);
        }
        return out;
    }

    private static @Nullable RecordReader reader(EventBatch events, int event) {
        int header = endOfOwnHeaders(events, event);
        return header == events.endOfHeaders(event)
                ? null
                : new RecordReader(events.data(), events.valueAt(header), events.valueLength(header));
    }

    private static int flags(EventBatch events, int event) {
        int header = endOfOwnHeaders(events, event);
        return header == events.endOfHeaders(event) ? NONE.qos : events.data()[events.valueAt(header)];
    }
}

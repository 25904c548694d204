package io.sluice.broker.internal.event;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.sluice.client.internal.ReplyTo;
import io.sluice.client.internal.Wire;
import io.sluice.core.internal.read.EventBatch;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Translates between MQTT's response topic and correlation data, and the headers that the other protocols have for them. */
public final class ReplyHeaders {
    /** Starts a correlation id whose bytes are not printable text. */
    private static final String BASE64 = "base64:";

    private ReplyHeaders() {}

    /** The headers that stand for an event's MQTT properties, less those that it has already. */
    public static Map<String, String> missingFrom(EventBatch events, int event) {
        MessageProperties properties = MessageProperties.of(events, event);
        Map<String, String> headers = new LinkedHashMap<>();
        if (properties.responseTopic() != null) {
            headers.put(ReplyTo.HEADER, properties.responseTopic());
        }
        byte[] correlation = properties.correlationBytes();
        if (correlation != null) {
            headers.put(ReplyTo.CORRELATION_HEADER, toText(correlation));
        }
        Events.forEachHeader(events, event, (name, value) -> headers.remove(name));
        boolean hasRoom = events.endOfHeaders(event) - events.firstHeader(event) + headers.size() <= Wire.MAX_HEADERS;
        return hasRoom ? headers : Map.of();
    }

    /** A correlation id as a header has it. */
    public static String toText(byte[] correlation) {
        String text = new String(correlation, UTF_8);
        return text.startsWith(BASE64) || text.chars().anyMatch(c -> c == '\uFFFD' || Character.isISOControl(c))
                ? toBase64(correlation)
                : text;
    }

    public static String toBase64(byte[] correlation) {
        return BASE64 + Base64.getEncoder().encodeToString(correlation);
    }

    /** Null if the header is plain text. */
    public static byte @Nullable [] decodeBinary(String correlation) {
        try {
            return correlation.startsWith(BASE64)
                    ? Base64.getDecoder().decode(correlation.substring(BASE64.length()))
                    : null;
        } catch (IllegalArgumentException e) {
            return null;
        }
    }

    public static byte[] toBytes(String correlation) {
        return requireNonNullElse(decodeBinary(correlation), correlation.getBytes(UTF_8));
    }
}

package io.sluice.broker.internal.bridge;

import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.event.MessageProperties;
import io.sluice.core.Event;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * An event on its way over a bridge.
 *
 * @param position where its source resumes after it
 * @param damage why its source could not read it, which makes it a dead letter, or null
 */
@SuppressWarnings("ArrayRecordComponent") // It is never compared.
public record BridgedEvent(
        Position position,
        String topic,
        List<Header> headers,
        byte[] body,
        boolean isRow,
        MessageProperties properties,
        @Nullable String damage) {
    /** The ids of the brokers and Kafka topics that an event has left, with commas. It never enters one of them again. */
    public static final String VIA = "sluice-via";

    private static final int OVERHEAD_BYTES = 64;
    private static final int HEADER_OVERHEAD_BYTES = 16;

    public record Header(String name, String value) {}

    public BridgedEvent(
            Position position,
            String topic,
            List<Header> headers,
            byte[] body,
            boolean isRow,
            MessageProperties properties) {
        this(position, topic, headers, body, isRow, properties, null);
    }

    public static BridgedEvent damaged(Position position, String topic, String reason) {
        return new BridgedEvent(position, topic, List.of(), new byte[0], false, MessageProperties.NONE, reason);
    }

    /** The value of {@link #VIA} for an event that leaves the place with that id. */
    public static String via(@Nullable String before, String id) {
        return before == null ? id : before + "," + id;
    }

    /** The last of that name, or null. */
    public @Nullable String header(String name) {
        for (int i = headers.size() - 1; i >= 0; i--) {
            if (headers.get(i).name.equals(name)) {
                return headers.get(i).value;
            }
        }
        return null;
    }

    boolean hasLeft(String id) {
        String via = header(VIA);
        return via != null && via.contains(id) && List.of(via.split(",", -1)).contains(id);
    }

    BridgedEvent withTopic(String other) {
        return new BridgedEvent(position, other, headers, body, isRow, properties, damage);
    }

    /** About what it takes in a batch. */
    long bytes() {
        long bytes = (long) OVERHEAD_BYTES + topic.length() + body.length;
        for (Header header : headers) {
            bytes += (long) HEADER_OVERHEAD_BYTES + header.name.length() + header.value.length();
        }
        return bytes;
    }

    InboundMessage toMessage() {
        InboundMessage message = new InboundMessage(topic, body, isRow);
        headers.forEach(header -> message.header(header.name, header.value));
        return properties.equals(MessageProperties.NONE) ? message : message.properties(properties);
    }

    /** For a filter. */
    public Event toEvent() {
        Map<String, String> byName = new LinkedHashMap<>();
        headers.forEach(header -> byName.put(header.name, header.value));
        return Event.of(body, isRow ? Event.Format.ROW : Event.Format.JSON)
                .withTopic(topic)
                .withHeaders(byName);
    }
}

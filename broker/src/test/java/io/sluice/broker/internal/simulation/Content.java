package io.sluice.broker.internal.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.event.MessageProperties;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * All that a subscriber must receive of an event.
 *
 * @param key the body's field {@code k}, or null; {@code n} and {@code m} are its other fields
 */
record Content(
        String topic,
        String body,
        int n,
        int m,
        String key,
        Map<String, String> headers,
        MessageProperties properties) {
    static final String ID_HEADER = "id";
    static final String DEAD_LETTER_PREFIX = "dead-letter/";

    private static final List<String> TOPICS = List.of("a/x", "a/y", "b/x", "b/y", "c/z");
    private static final String PADDING = "x".repeat(17 << 10);

    /** With {@code hasProperties}, it is an event as MQTT sends it, which may expire or be retained. */
    static Content any(World world, int id, boolean hasProperties) {
        Dice dice = world.dice();
        int n = dice.below(10);
        int m = dice.below(10);
        String key = dice.oneIn(8) ? null : dice.pick(List.of("p", "q", "r"));
        String body = "{\"n\":" + n + ",\"m\":" + m
                + (key == null ? "" : ",\"k\":\"" + key + "\"")
                + (world.scenario().hasLargeEvents && dice.oneIn(3) ? ",\"padding\":\"" + PADDING + "\"" : "")
                + "}";
        MessageProperties properties = hasProperties ? anyProperties(world, id) : MessageProperties.NONE;
        Map<String, String> headers = new TreeMap<>(Map.of(ID_HEADER, Integer.toString(id)));
        if (dice.oneIn(150)) {
            headers.put(SimulatedPipeline.OVERSIZED_HEADER, "");
        }
        return properties.retain() && dice.oneIn(6)
                ? new Content(dice.pick(TOPICS), "", 0, 0, null, headers, properties)
                : new Content(dice.pick(TOPICS), body, n, m, key, headers, properties);
    }

    /** What the group must publish when it gives up on this event. */
    Content asDeadLetter(String group, long offset) {
        Map<String, String> all = new TreeMap<>(headers);
        all.put("sluice-topic", topic);
        all.put("sluice-offset", Long.toString(offset));
        return new Content(DEAD_LETTER_PREFIX + group, body, n, m, key, all, asRedriven().properties);
    }

    /** What comes back from this event's dead letter. */
    Content asRedriven() {
        MessageProperties kept = new MessageProperties(
                1,
                false,
                properties.isUtf8(),
                0,
                0,
                properties.contentType(),
                properties.responseTopic(),
                properties.correlation());
        return new Content(topic, body, n, m, key, headers, kept);
    }

    boolean isDeadLetter() {
        return topic.startsWith(DEAD_LETTER_PREFIX);
    }

    boolean isTombstone() {
        return properties.retain() && body.isEmpty();
    }

    boolean hasExpiredBy(long wallMillis) {
        return properties.expiresAtMillis() != 0 && properties.expiresAtMillis() <= wallMillis;
    }

    InboundMessage toMessage() {
        InboundMessage message = new InboundMessage(topic, body.getBytes(UTF_8));
        headers.forEach(message::header);
        return properties.equals(MessageProperties.NONE) ? message : message.properties(properties);
    }

    private static MessageProperties anyProperties(World world, int id) {
        Dice dice = world.dice();
        boolean isRequest = dice.oneIn(2);
        return new MessageProperties(
                dice.oneOf(0, 1, 1, 2),
                dice.oneIn(3),
                isRequest,
                dice.oneIn(2) ? 0 : world.clock().currentTimeMillis() + dice.oneOf(20, 300, 5000),
                0,
                isRequest ? "application/json" : null,
                isRequest ? "replies/" + id : null,
                isRequest ? ByteBuffer.wrap(new byte[] {(byte) id, 0, -1}) : null);
    }
}

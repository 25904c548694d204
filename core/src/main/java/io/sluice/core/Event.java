package io.sluice.core;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/** An immutable event: a topic, text headers, and a body that is kept byte for byte. */
public final class Event {
    /** How the values in a body are typed. */
    public enum Format {
        /** JSON. A body that is not a JSON object has no fields. */
        JSON,
        /** A CSV record as a JSON object of strings. Each takes the kind that a filter asks of it. */
        ROW
    }

    private static final String DEFAULT_TOPIC = "events";

    private final String topic;
    private final Map<String, String> headers;
    private final byte[] body;
    private final Format format;

    private Event(String topic, Map<String, String> headers, byte[] body, Format format) {
        this.topic = topic;
        this.headers = headers;
        this.body = body;
        this.format = format;
    }

    /** An event on the topic {@code events}, with no headers. */
    public static Event json(String body) {
        return new Event(DEFAULT_TOPIC, Map.of(), body.getBytes(UTF_8), Format.JSON);
    }

    /** An event on the topic {@code events}, with no headers and a copy of the body. */
    public static Event of(byte[] body, Format format) {
        return new Event(DEFAULT_TOPIC, Map.of(), body.clone(), format);
    }

    public Event withTopic(String topic) {
        return new Event(requireNonNull(topic), headers, body, format);
    }

    /** Adds a header, in place of any with the same name. */
    public Event withHeader(String name, String value) {
        return withHeaders(Map.of(name, value));
    }

    /** Adds several headers, in place of any with the same names. */
    public Event withHeaders(Map<String, String> added) {
        Map<String, String> more = new LinkedHashMap<>(2 * (headers.size() + added.size()));
        if (!headers.isEmpty()) {
            more.putAll(headers);
        }
        added.forEach((name, value) -> more.put(requireNonNull(name), requireNonNull(value)));
        return new Event(topic, Collections.unmodifiableMap(more), body, format);
    }

    public String topic() {
        return topic;
    }

    public Map<String, String> headers() {
        return headers;
    }

    /** A copy of the body. */
    public byte[] body() {
        return body.clone();
    }

    public Format format() {
        return format;
    }

    @Override
    public String toString() {
        return topic + " " + headers + " " + format + " " + new String(body, UTF_8);
    }
}

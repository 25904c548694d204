package io.sluice.kafkastreams.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.sluice.core.Event;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.CharsetDecoder;
import java.time.Instant;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.streams.processor.api.ProcessingContext;
import org.apache.kafka.streams.processor.api.RecordMetadata;
import org.jspecify.annotations.Nullable;

/** Shows filters a Kafka record as a bridge would. One thread at a time. */
public final class RecordEvents {
    private final CharsetDecoder utf8 = UTF_8.newDecoder();

    // Neighbours often have the same time, which is slow to write.
    private long lastMillis = -1;
    private String lastTime = "";

    public Event toEvent(
            ProcessingContext context, byte @Nullable [] key, byte @Nullable [] value, long millis, Headers headers) {
        Event event = Event.of(value == null ? new byte[0] : value, Event.Format.JSON);
        String topic = context.recordMetadata().map(RecordMetadata::topic).orElse(null);
        event = topic == null ? event : event.withTopic(topic);
        Map<String, String> texts = new LinkedHashMap<>();
        for (Header header : headers) {
            put(texts, header.key(), requireNonNullElse(header.value(), new byte[0]));
        }
        if (key != null) {
            put(texts, "kafka-key", key);
        }
        lastTime =
                millis == lastMillis ? lastTime : Instant.ofEpochMilli(millis).toString();
        lastMillis = millis;
        texts.put("kafka-time", lastTime);
        return event.withHeaders(texts);
    }

    private void put(Map<String, String> texts, String name, byte[] value) {
        try {
            texts.put(name, utf8.decode(ByteBuffer.wrap(value)).toString());
        } catch (CharacterCodingException e) {
            texts.put(name + "-base64", Base64.getEncoder().encodeToString(value));
        }
    }
}

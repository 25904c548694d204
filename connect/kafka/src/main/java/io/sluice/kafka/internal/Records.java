package io.sluice.kafka.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.sluice.broker.internal.bridge.BridgedEvent;
import io.sluice.broker.internal.bridge.BridgedEvent.Header;
import io.sluice.broker.internal.bridge.Position;
import io.sluice.broker.internal.event.MessageProperties;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.CharsetDecoder;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.jspecify.annotations.Nullable;

/** Kafka's records as events, and back. Headers are text, so bytes that are not UTF-8 travel in Base64, under a longer name. */
final class Records {
    private static final String KEY = "kafka-key";
    private static final String TIME = "kafka-time";
    private static final String TOMBSTONE = "kafka-tombstone";
    private static final String TOPIC = "sluice-topic";
    private static final String BASE64 = "-base64";

    /** By default Kafka refuses a whole batch for one record that is an hour ahead. Such a time stays a header. */
    private static final long MAX_AHEAD_MILLIS = 30 * 60_000;

    private final CharsetDecoder utf8 = UTF_8.newDecoder();

    // Neighbours often have the same time, which is slow to write.
    private long lastMillis = -1;
    private Header lastTime = new Header(TIME, "");

    /** {@code topicId} goes into {@link BridgedEvent#VIA}. */
    BridgedEvent toEvent(ConsumerRecord<byte[], byte[]> record, String topicId) {
        List<Header> headers = new ArrayList<>(4);
        String via = null;
        for (var header : record.headers()) {
            byte[] value = requireNonNullElse(header.value(), new byte[0]);
            if (header.key().equals(BridgedEvent.VIA)) {
                via = new String(value, UTF_8);
            } else {
                headers.add(headerOf(header.key(), value));
            }
        }
        if (record.key() != null) {
            headers.add(headerOf(KEY, record.key()));
        }
        if (record.timestamp() >= 0) {
            lastTime = record.timestamp() == lastMillis
                    ? lastTime
                    : new Header(TIME, Instant.ofEpochMilli(record.timestamp()).toString());
            lastMillis = record.timestamp();
            headers.add(lastTime);
        }
        if (record.value() == null) {
            headers.add(new Header(TOMBSTONE, "true"));
        }
        headers.add(new Header(BridgedEvent.VIA, BridgedEvent.via(via, topicId)));
        return new BridgedEvent(
                new Position(0, record.offset() + 1),
                record.topic(),
                headers,
                record.value() == null ? new byte[0] : record.value(),
                false,
                MessageProperties.NONE);
    }

    /** Without a key of its own, an event has its topic as its key, which keeps each topic in order. */
    static ProducerRecord<byte[], byte[]> toRecord(BridgedEvent event, String topic) {
        RecordHeaders headers = new RecordHeaders();
        byte[] key = event.topic().getBytes(UTF_8);
        long millis = event.position().timeMillis();
        for (Header header : event.headers()) {
            byte[] decoded = header.name().endsWith(BASE64) ? decode(header.value()) : null;
            String name = decoded == null
                    ? header.name()
                    : header.name().substring(0, header.name().length() - BASE64.length());
            byte[] value = decoded == null ? header.value().getBytes(UTF_8) : decoded;
            switch (name) {
                case KEY -> key = value;
                case TIME -> {
                    long given = millisIn(header.value(), Long.MAX_VALUE);
                    if (given <= event.position().timeMillis() + MAX_AHEAD_MILLIS) {
                        millis = given;
                    } else {
                        headers.add(name, value);
                    }
                }
                case TOMBSTONE -> {}
                default -> headers.add(name, value);
            }
        }
        if (event.header(TOPIC) == null) {
            headers.add(TOPIC, event.topic().getBytes(UTF_8));
        }
        return new ProducerRecord<>(
                topic,
                null,
                millis,
                key,
                event.body().length == 0 && event.header(TOMBSTONE) != null ? null : event.body(),
                headers);
    }

    private Header headerOf(String name, byte[] value) {
        try {
            return new Header(name, utf8.decode(ByteBuffer.wrap(value)).toString());
        } catch (CharacterCodingException e) {
            return new Header(name + BASE64, Base64.getEncoder().encodeToString(value));
        }
    }

    private static byte @Nullable [] decode(String base64) {
        try {
            return Base64.getDecoder().decode(base64);
        } catch (IllegalArgumentException e) {
            return null;
        }
    }

    private static long millisIn(String instant, long otherwise) {
        try {
            return Math.max(0, Instant.parse(instant).toEpochMilli());
        } catch (DateTimeParseException | ArithmeticException e) {
            return otherwise;
        }
    }
}

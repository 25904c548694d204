package io.sluice.broker.internal.event;

import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;

/**
 * What a message that came over AMQP has beyond an event. Only such a message has a priority, a delay or typed properties.
 *
 * @param priority 0 to {@link #MAX_PRIORITY}, of which the highest goes first
 * @param deliverAtMillis 0 for at once
 * @param sections what AMQP clients get back unchanged; the broker does not look inside
 * @param propertiesJson see {@link io.sluice.core.internal.read.TypedProperties}
 */
@SuppressWarnings("ArrayRecordComponent") // It is only ever compared with none.
public record AmqpParts(int priority, long deliverAtMillis, byte[] sections, byte[] propertiesJson) {
    public static final int DEFAULT_PRIORITY = 4;
    public static final int MAX_PRIORITY = 9;

    static AmqpParts read(RecordReader in) {
        return new AmqpParts(
                Math.max(0, Math.min(MAX_PRIORITY, in.intNumber())), Math.max(0, in.number()), in.bytes(), in.bytes());
    }

    /** The properties come last, where filters look for them. */
    void writeTo(RecordWriter out) {
        out.number(priority).number(deliverAtMillis).bytes(sections).bytes(propertiesJson);
    }
}

package io.sluice.amqp.internal;

import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;

/**
 * What is stored of an AMQP message beside its event, as {@link AmqpParts#sections}. The arrays are sections as they came.
 *
 * @param origin stands for the container that sent it, for no-local
 * @param timeToLive as in its header, or 0
 * @param priority as in its header, where it may be above 9
 * @param leading the message annotations and the properties
 * @param trailing the footer, and before it the body unless that is the event's
 */
@SuppressWarnings("ArrayRecordComponent") // It is never compared.
record Sections(
        long origin,
        boolean isDurable,
        long timeToLive,
        int priority,
        Body body,
        byte[] leading,
        byte[] applicationProperties,
        byte[] trailing) {
    /** How the event's body is put back. The order is part of the data format. */
    enum Body {
        /** It is only a rendering in JSON, and the real one is among the sections. */
        KEPT,
        STRING,
        DATA,
        BINARY_VALUE
    }

    private static final Body[] BODIES = Body.values();

    static Sections read(byte[] stored) {
        RecordReader in = new RecordReader(stored);
        return new Sections(
                in.number(),
                in.flag(),
                in.number(),
                in.intNumber(),
                BODIES[in.intNumber()],
                in.bytes(),
                in.bytes(),
                in.bytes());
    }

    @SuppressWarnings("EnumOrdinal")
    byte[] toBytes() {
        return new RecordWriter()
                .number(origin)
                .flag(isDurable)
                .number(timeToLive)
                .number(priority)
                .number(body.ordinal())
                .bytes(leading)
                .bytes(applicationProperties)
                .bytes(trailing)
                .toArray();
    }
}

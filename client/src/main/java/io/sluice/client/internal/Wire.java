package io.sluice.client.internal;

/** The constants of the native protocol. */
public final class Wire {
    /** 0xF5 is in no UTF-8 text, and starts neither an MQTT packet nor a TLS record. */
    public static final int MAGIC = 0xF5_53_4C_43;

    public static final int VERSION = 1;
    public static final int DEFAULT_PORT = 7373;

    public static final byte HELLO = 1;
    public static final byte WELCOME = 2;
    public static final byte PUBLISH = 3;
    public static final byte ACK = 4;
    public static final byte REFUSED = 5;
    public static final byte SUBSCRIBE = 6;
    public static final byte UNSUBSCRIBE = 7;
    public static final byte CONFIRMED = 8;
    public static final byte REJECTED = 9;
    public static final byte DELIVER = 10;
    public static final byte HEARTBEAT = 11;
    public static final byte CLOSE = 12;
    public static final byte STORED = 13;
    public static final byte SETTLE = 14;
    public static final byte MISSED = 15;
    public static final byte ENDED = 16;
    public static final byte DELETE = 17;
    public static final byte MATCHED = 18;
    public static final byte COMPLETED = 19;
    public static final byte STEP = 20;
    public static final byte STEPPED = 21;
    public static final byte BOUNDED = 22;

    // The flags of an event in a STORED or MATCHED frame.
    public static final int REDELIVERED = 1;
    public static final int RETAINED = 2;
    public static final int LAST_VALUE = 4;

    public static final int SETTLE_ACK = 0;
    public static final int SETTLE_NACK = 1;
    public static final int SETTLE_IN_PROGRESS = 2;

    public static final int LENGTH_BYTES = 4;
    public static final int MAX_HANDSHAKE_BYTES = 16 << 10;
    public static final int MAX_EVENTS_PER_FRAME = 4096;
    public static final int MAX_TOPIC_BYTES = 65_535;
    public static final int MAX_HEADERS = 1024;

    /** A peer that has been silent for this many heart-beat intervals is taken for dead. */
    public static final int MISSED_HEARTBEATS = 3;

    /** When a replayed event was received and when it was stored, in milliseconds since 1970, with a space between them. */
    public static final String TIMES_HEADER = "sluice-times";

    /** The name of the rule that made an event. */
    public static final String RULE_HEADER = "sluice-rule";

    private Wire() {}

    /** The epoch in an option's value. An optional key must never fail a request, so any other value counts as 0. */
    static long epochIn(FrameReader value) {
        try {
            return value.varlong();
        } catch (MalformedFrameException notANumber) {
            return 0;
        }
    }
}

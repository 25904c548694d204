package io.sluice.broker.internal.event;

import io.sluice.client.internal.Wire;

/** A stored event's offset and the flags of its delivery, packed into one long. The flags are those of {@link Wire}. */
public final class OffsetAndFlags {
    public static final long NOT_STORED = 0;

    /** For an event that goes to nobody, because it was refused or is a duplicate. */
    public static final long WITHHELD = -1;

    /** A flag beside those of the wire: a retained message, sent because the subscription is new. */
    public static final int RETAINED_MESSAGE = 8;

    private static final int FLAG_BITS = 4;

    private OffsetAndFlags() {}

    public static long of(long offset, int flags) {
        return offset << FLAG_BITS | flags;
    }

    public static long offset(long packed) {
        return packed >>> FLAG_BITS;
    }

    public static int flags(long packed) {
        return (int) packed & ((1 << FLAG_BITS) - 1);
    }
}

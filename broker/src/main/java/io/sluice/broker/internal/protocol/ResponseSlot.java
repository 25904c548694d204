package io.sluice.broker.internal.protocol;

import org.jspecify.annotations.Nullable;

/** A place in the order of what a connection sends, for a message that may not be ready yet. */
public final class ResponseSlot {
    /** A message, a {@link Runnable} to run in its turn, or null for nothing. */
    @Nullable
    Object content;

    boolean isReady;

    /** The event's frame that the slot is reserved for, if any. */
    final @Nullable OutboundFrame frame;

    /** The memory of the response that no other budget counts, such as text that it repeats from the request. */
    final int textBytes;

    ResponseSlot(@Nullable OutboundFrame frame, int textBytes) {
        this.textBytes = textBytes;
        this.frame = frame;
    }

    /** Outside a callback of the connection or its session, {@link ProtocolConnection#writeSoon} must follow. */
    public void set(@Nullable Object messageOrStep) {
        content = messageOrStep;
        isReady = true;
    }
}

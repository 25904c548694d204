package io.sluice.broker.internal.hub;

import java.time.Duration;

/** The broker's settable limits, which {@code Broker.Builder} explains. */
public record Limits(
        int maxFrameBytes,
        long subscriberBufferBytes,
        long totalBufferBytes,
        Duration drainTimeout,
        Duration maxHoldPerMinute) {
    public static final Duration HANDSHAKE_TIMEOUT = Duration.ofSeconds(10);
}

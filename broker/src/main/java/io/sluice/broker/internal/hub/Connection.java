package io.sluice.broker.internal.hub;

import java.util.concurrent.CompletableFuture;

/** What the server asks of any protocol's connection when it stops. Any thread may call. */
public interface Connection extends io.netty.channel.ChannelHandler {
    /** Takes no more from the client. Completes once all that it took has reached the subscribers' outboxes. */
    CompletableFuture<Void> stopTaking();

    /** Sends what is left, then the reason, and closes. */
    void finish(String reason);
}

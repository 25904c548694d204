package io.sluice.broker.internal.session;

import io.netty.channel.Channel;
import io.sluice.broker.internal.limits.Limits;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** The one deadline by which a connection must have logged in, through all its layers. It belongs to the channel's thread. */
public final class HandshakeTimer {
    private final Future<?> timer;
    private Runnable onTimeout;

    /** Starts now. Until the protocol is known, the deadline only closes the channel. */
    @SuppressWarnings("FutureReturnValueIgnored") // Closing cannot fail in a way that matters.
    public HandshakeTimer(Channel channel) {
        this.onTimeout = () -> channel.close();
        this.timer = channel.eventLoop()
                .schedule(() -> onTimeout.run(), Limits.HANDSHAKE_TIMEOUT.toNanos(), TimeUnit.NANOSECONDS);
        channel.closeFuture().addListener(closed -> cancel());
    }

    void onTimeout(Runnable action) {
        onTimeout = action;
    }

    public void cancel() {
        timer.cancel(false);
    }
}

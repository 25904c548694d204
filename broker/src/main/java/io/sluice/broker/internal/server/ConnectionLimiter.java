package io.sluice.broker.internal.server;

import io.netty.channel.Channel;
import io.sluice.broker.internal.limits.SubscriptionQuota;
import io.sluice.broker.internal.session.HandshakeTimer;
import io.sluice.broker.internal.session.PendingConnection;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import org.jspecify.annotations.Nullable;

/** Decides whether an accepted socket is served, told that the broker is full, or closed at once. For any thread. */
final class ConnectionLimiter {
    /** Connections beyond a limit that are kept long enough to be told so. */
    private static final int MAX_BEING_REFUSED = 1024;

    // The heap of an idle connection, and what TLS adds to it.
    private static final long CONNECTION_BYTES = 3500;
    private static final long TLS_BYTES = 12 << 10;

    private final int maxConnections;
    private final int maxSockets;
    private int served;
    private int beingRefused;

    /** {@code maxSockets} is what the limit on file descriptors allows. */
    ConnectionLimiter(int maxConnections, int maxSockets) {
        this.maxConnections = maxConnections;
        this.maxSockets = maxSockets;
    }

    /** Counts the channel until it closes. Returns null if it must be closed without a word. */
    synchronized @Nullable PendingConnection admit(
            Channel channel, Port port, boolean hasTls, SubscriptionQuota quota) {
        if (served + beingRefused >= maxSockets) {
            return null;
        }
        long bytes = CONNECTION_BYTES + (hasTls ? TLS_BYTES : 0);
        SluiceException refusal = reserve(bytes, quota);
        if (refusal == null) {
            served++;
            channel.closeFuture().addListener(closed -> onServedClosed(bytes, quota));
        } else if (beingRefused < MAX_BEING_REFUSED) {
            beingRefused++;
            channel.closeFuture().addListener(closed -> onRefusedClosed());
        } else {
            return null;
        }
        return new PendingConnection(channel, new HandshakeTimer(channel), port.protocols(), false, refusal);
    }

    private @Nullable SluiceException reserve(long bytes, SubscriptionQuota quota) {
        if (served >= maxConnections) {
            return full(maxConnections + " connections (max-connections); close some, or raise the limit");
        }
        // Some descriptors are kept for telling clients why they are refused.
        int maxServed = maxSockets - Math.min(MAX_BEING_REFUSED, maxSockets / 16);
        if (served >= maxServed) {
            return full(maxServed + " connections (open files); raise ulimit -n");
        }
        try {
            quota.reserveForClient(bytes);
            return null;
        } catch (SluiceException refusal) {
            return refusal;
        }
    }

    private synchronized void onServedClosed(long bytes, SubscriptionQuota quota) {
        served--;
        quota.addForClient(-bytes);
    }

    private synchronized void onRefusedClosed() {
        beingRefused--;
    }

    private static SluiceException full(String limit) {
        return new SluiceException(Code.LIMIT_REACHED, true, "the broker has reached its limit of " + limit);
    }
}

package io.sluice.broker.internal.session;

import io.netty.channel.Channel;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * A connection whose handshake is still to come.
 *
 * @param protocols those that its port speaks
 * @param refusal if there is one, it is the answer to the handshake
 */
public record PendingConnection(
        Channel channel,
        HandshakeTimer timer,
        Set<String> protocols,
        boolean isWebSocket,
        @Nullable SluiceException refusal) {
    /** The first refusal counts. */
    public PendingConnection refused(SluiceException reason) {
        return refusal != null ? this : new PendingConnection(channel, timer, protocols, isWebSocket, reason);
    }

    public PendingConnection overWebSocket() {
        return new PendingConnection(channel, timer, protocols, true, refusal);
    }

    /** Why a handshake in that protocol must be refused, or null. */
    @Nullable
    SluiceException refusalOf(String protocol) {
        return refusal != null || protocols.contains(protocol)
                ? refusal
                : new SluiceException(
                        Code.UNSUPPORTED,
                        false,
                        "this port speaks only " + String.join(", ", new TreeSet<>(protocols)));
    }
}

package io.sluice.broker.internal.hub;

import io.netty.channel.Channel;
import io.netty.handler.ssl.SslHandler;
import io.sluice.client.SluiceException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import javax.naming.InvalidNameException;
import javax.naming.ldap.LdapName;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.jspecify.annotations.Nullable;

/**
 * A connection whose handshake is still to come.
 *
 * @param deadline for that, as of {@link System#nanoTime}
 * @param protocol empty until it is known
 * @param refusal if there is one, it is the answer to the handshake
 */
public record Arrival(
        Channel channel,
        Hub hub,
        long deadline,
        String protocol,
        @Nullable SluiceException refusal) {
    public Arrival refused(SluiceException reason) {
        return refusal != null ? this : new Arrival(channel, hub, deadline, protocol, reason);
    }

    public Arrival speaking(String name) {
        return new Arrival(channel, hub, deadline, name, refusal);
    }

    /** Runs the action on the channel's thread at the deadline, unless that is cancelled. */
    public Future<?> atDeadline(Runnable action) {
        return channel.eventLoop().schedule(action, deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
    }

    /** The common name in the client's certificate, if it showed one. */
    @Nullable
    String certifiedName() {
        SslHandler tls = channel.pipeline().get(SslHandler.class);
        try {
            return tls == null
                    ? null
                    : new LdapName(tls.engine().getSession().getPeerPrincipal().getName())
                            .getRdns().stream()
                                    .filter(part -> part.getType().equals("CN"))
                                    .map(part -> part.getValue().toString())
                                    .reduce((general, specific) -> specific)
                                    .orElse(null);
        } catch (SSLPeerUnverifiedException | InvalidNameException none) {
            return null;
        }
    }
}

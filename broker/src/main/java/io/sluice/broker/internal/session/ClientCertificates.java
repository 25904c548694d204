package io.sluice.broker.internal.session;

import io.netty.channel.Channel;
import io.netty.handler.ssl.SslHandler;
import javax.naming.InvalidNameException;
import javax.naming.ldap.LdapName;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.jspecify.annotations.Nullable;

/** Reads who a TLS client has proved to be. */
final class ClientCertificates {
    private ClientCertificates() {}

    /** The common name in the client's certificate, or null if it showed none. */
    static @Nullable String commonName(Channel channel) {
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

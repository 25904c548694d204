package io.sluice.broker.internal.session;

import io.netty.channel.Channel;
import io.netty.handler.ssl.SslHandler;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.stream.Stream;
import javax.naming.InvalidNameException;
import javax.naming.ldap.LdapName;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.jspecify.annotations.Nullable;

/** Reads who a TLS client has proved to be, to this node or to the follower that relays it. */
final class ClientCertificates {
    private ClientCertificates() {}

    static boolean hasTls(Channel channel) {
        RelayedClient relayed = RelayedClient.on(channel);
        return relayed != null ? relayed.hasTls() : channel.pipeline().get(SslHandler.class) != null;
    }

    /** Whether the broker has asked for a certificate, and got none. */
    static boolean isMissing(Channel channel) {
        RelayedClient relayed = RelayedClient.on(channel);
        SslHandler tls = channel.pipeline().get(SslHandler.class);
        return relayed != null
                ? relayed.lacksCertificate()
                : tls != null
                        && tls.engine().getWantClientAuth()
                        && chain(channel).isEmpty();
    }

    /** Empty if the client showed none. */
    static List<X509Certificate> chain(Channel channel) {
        RelayedClient relayed = RelayedClient.on(channel);
        SslHandler tls = channel.pipeline().get(SslHandler.class);
        if (tls == null) {
            return relayed == null ? List.of() : relayed.certificates();
        }
        try {
            return Stream.of(tls.engine().getSession().getPeerCertificates())
                    .map(X509Certificate.class::cast)
                    .toList();
        } catch (SSLPeerUnverifiedException none) {
            return List.of();
        }
    }

    /** The common name in the client's certificate, or null if it showed none. */
    static @Nullable String commonName(Channel channel) {
        List<X509Certificate> chain = chain(channel);
        try {
            return chain.isEmpty()
                    ? null
                    : new LdapName(chain.get(0).getSubjectX500Principal().getName())
                            .getRdns().stream()
                                    .filter(part -> part.getType().equals("CN"))
                                    .map(part -> part.getValue().toString())
                                    .reduce((general, specific) -> specific)
                                    .orElse(null);
        } catch (InvalidNameException none) {
            return null;
        }
    }
}

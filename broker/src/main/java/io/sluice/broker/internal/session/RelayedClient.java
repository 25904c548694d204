package io.sluice.broker.internal.session;

import static java.util.Objects.requireNonNull;

import io.netty.channel.Channel;
import io.netty.util.AttributeKey;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.core.internal.codec.RecordReader;
import io.sluice.core.internal.codec.RecordWriter;
import java.io.ByteArrayInputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a follower tells the leader of a client whose connection it relays. The follower ends the client's TLS.
 *
 * @param node the follower
 * @param protocols those that the port speaks on which the client came
 * @param certificates the client's verified chain, or empty
 * @param refusal what its handshake must be answered with, or null
 */
public record RelayedClient(
        String node,
        InetSocketAddress address,
        Set<String> protocols,
        boolean hasTls,
        boolean lacksCertificate,
        List<X509Certificate> certificates,
        @Nullable SluiceException refusal) {
    private static final AttributeKey<RelayedClient> KEY = AttributeKey.valueOf(RelayedClient.class, "client");

    /** Describes a client of this node. */
    public static RelayedClient of(String node, PendingConnection pending) {
        Channel channel = pending.channel();
        return new RelayedClient(
                node,
                (InetSocketAddress) requireNonNull(ClientAddress.of(channel)),
                pending.protocols(),
                ClientCertificates.hasTls(channel),
                ClientCertificates.isMissing(channel),
                ClientCertificates.chain(channel),
                pending.refusal());
    }

    /** Null if the client has come directly. */
    public static @Nullable RelayedClient on(Channel channel) {
        return channel.hasAttr(KEY) ? channel.attr(KEY).get() : null;
    }

    public static RelayedClient read(byte[] header) {
        RecordReader in = new RecordReader(header);
        try {
            String node = in.text();
            InetSocketAddress address = new InetSocketAddress(InetAddress.getByAddress(in.bytes()), in.intNumber());
            Set<String> protocols = Set.of(in.text().split(",", -1));
            boolean hasTls = in.flag();
            boolean lacksCertificate = in.flag();
            List<X509Certificate> chain = new ArrayList<>();
            for (int left = in.intNumber(); left > 0; left--) {
                chain.add((X509Certificate) CertificateFactory.getInstance("X.509")
                        .generateCertificate(new ByteArrayInputStream(in.bytes())));
            }
            SluiceException refusal =
                    in.flag() ? new SluiceException(Code.valueOf(in.text()), in.flag(), in.text()) : null;
            return new RelayedClient(node, address, protocols, hasTls, lacksCertificate, chain, refusal);
        } catch (UnknownHostException | CertificateException e) {
            throw new IllegalArgumentException("a relayed connection's header is not valid", e);
        }
    }

    public byte[] toBytes() {
        RecordWriter out = new RecordWriter()
                .text(node)
                .bytes(address.getAddress().getAddress())
                .number(address.getPort())
                .text(String.join(",", protocols))
                .flag(hasTls)
                .flag(lacksCertificate)
                .number(certificates.size());
        try {
            for (X509Certificate certificate : certificates) {
                out.bytes(certificate.getEncoded());
            }
        } catch (CertificateException e) {
            throw new IllegalStateException("a verified certificate has no encoding", e);
        }
        out.flag(refusal != null);
        if (refusal != null) {
            out.text(refusal.code().name()).flag(refusal.isRetryable()).text(String.valueOf(refusal.getMessage()));
        }
        return out.toArray();
    }

    public void attachTo(Channel channel) {
        channel.attr(KEY).set(this);
        ClientAddress.set(channel, address);
    }
}

package io.sluice.broker.internal.server;

import io.netty.handler.ssl.SslContext;
import io.sluice.client.internal.Tls;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;

/** The TLS context that new connections get. For any thread. */
final class ServerTls {
    private final TlsFiles files;
    private volatile SslContext context;
    private List<X509Certificate> authorities;

    ServerTls(TlsFiles files) throws IOException {
        this.files = files;
        this.authorities = readAuthorities(files);
        this.context = Tls.forServer(files.certificate(), files.key(), authorities);
    }

    SslContext context() {
        return context;
    }

    /**
     * Reads the files again. If it throws, nothing has changed.
     *
     * @param onAuthorityRemoved gets a test of whether a client's chain is still trusted
     */
    synchronized void reload(Consumer<Predicate<List<X509Certificate>>> onAuthorityRemoved) throws IOException {
        List<X509Certificate> fresh = readAuthorities(files);
        SslContext next = Tls.forServer(files.certificate(), files.key(), fresh);
        X509TrustManager trust = fresh.containsAll(authorities) ? null : trustManagerOf(fresh);
        context = next;
        authorities = fresh;
        if (trust != null) {
            onAuthorityRemoved.accept(chain -> trusts(trust, chain));
        }
    }

    private static List<X509Certificate> readAuthorities(TlsFiles files) throws IOException {
        return files.clientAuthorities() == null ? List.of() : List.of(Tls.certificates(files.clientAuthorities()));
    }

    private static X509TrustManager trustManagerOf(List<X509Certificate> authorities) throws IOException {
        try {
            KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
            store.load(null, null);
            for (X509Certificate authority : authorities) {
                store.setCertificateEntry(Integer.toString(store.size()), authority);
            }
            TrustManagerFactory factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            factory.init(store);
            return (X509TrustManager) factory.getTrustManagers()[0];
        } catch (GeneralSecurityException e) {
            throw new IOException("cannot use the clients' authorities: " + e.getMessage(), e);
        }
    }

    private static boolean trusts(X509TrustManager trust, List<X509Certificate> chain) {
        try {
            trust.checkClientTrusted(
                    chain.toArray(X509Certificate[]::new),
                    chain.get(0).getPublicKey().getAlgorithm());
            return true;
        } catch (CertificateException untrusted) {
            return false;
        }
    }
}

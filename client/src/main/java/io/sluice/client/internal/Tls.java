package io.sluice.client.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** TLS from PEM files. */
public final class Tls {
    private Tls() {}

    /**
     * Verifies the broker's certificate and host name.
     *
     * @param authorities null for those that Java trusts
     */
    public static SslContext forClient(@Nullable Path authorities, @Nullable Path certificate, @Nullable Path key)
            throws IOException {
        // The JDK's, even where the application has Netty's OpenSSL, because java.net.http shares it.
        SslContextBuilder builder =
                SslContextBuilder.forClient().sslProvider(SslProvider.JDK).endpointIdentificationAlgorithm("HTTPS");
        if (authorities != null) {
            builder.trustManager(certificates(authorities));
        }
        if (certificate != null && key != null) {
            withKey(certificate, key, builder::keyManager);
        }
        return builder.build();
    }

    /** With authorities, every client must show a certificate from one of them. */
    public static SslContext forServer(Path certificate, Path key, @Nullable Path clientAuthorities)
            throws IOException {
        SslContextBuilder builder = withKey(certificate, key, SslContextBuilder::forServer);
        if (clientAuthorities != null) {
            builder.trustManager(certificates(clientAuthorities)).clientAuth(ClientAuth.REQUIRE);
        }
        return builder.build();
    }

    private static SslContextBuilder withKey(
            Path certificate, Path key, BiFunction<InputStream, InputStream, SslContextBuilder> step)
            throws IOException {
        certificates(certificate);
        try {
            return step.apply(read(certificate), read(key));
        } catch (IllegalArgumentException e) {
            throw new IOException(
                    key + " holds no unencrypted PKCS #8 key; 'openssl pkcs8 -topk8 -nocrypt' converts one", e);
        }
    }

    private static X509Certificate[] certificates(Path file) throws IOException {
        // A file may hold the key too, which Java's reader would trip over.
        byte[] text = new String(read(file).readAllBytes(), ISO_8859_1)
                .replaceAll("(?s)-----BEGIN [A-Z ]*KEY-----.*?KEY-----\\s*", "")
                .getBytes(ISO_8859_1);
        try {
            X509Certificate[] found =
                    CertificateFactory.getInstance("X.509")
                            .generateCertificates(new ByteArrayInputStream(text))
                            .stream()
                            .map(X509Certificate.class::cast)
                            .toArray(X509Certificate[]::new);
            if (found.length == 0) {
                throw new CertificateException("none");
            }
            return found;
        } catch (CertificateException e) {
            throw new IOException(file + " holds no certificate in PEM form", e);
        }
    }

    private static InputStream read(Path file) throws IOException {
        if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
            throw new IOException(
                    "cannot read " + file + ": " + (Files.exists(file) ? "it is not a readable file" : "no such file"));
        }
        return new ByteArrayInputStream(Files.readAllBytes(file));
    }
}

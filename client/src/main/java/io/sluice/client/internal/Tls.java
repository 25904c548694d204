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
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.interfaces.RSAKey;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.Base64;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** TLS from PEM files. */
public final class Tls {
    private static final Pattern PRIVATE_KEY = Pattern.compile("-----BEGIN PRIVATE KEY-----([^-]+)-----END");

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
            X509Certificate[] chain = certificates(certificate);
            builder.keyManager(keyOf(chain[0], certificate, key), chain);
        }
        return builder.build();
    }

    /** With authorities, every client is asked for a certificate from one of them. The caller decides about one that shows none. */
    public static SslContext forServer(Path certificate, Path key, List<X509Certificate> clientAuthorities)
            throws IOException {
        X509Certificate[] chain = certificates(certificate);
        SslContextBuilder builder = SslContextBuilder.forServer(keyOf(chain[0], certificate, key), chain);
        if (!clientAuthorities.isEmpty()) {
            builder.trustManager(clientAuthorities).clientAuth(ClientAuth.OPTIONAL);
        }
        return builder.build();
    }

    /** Netty reads no Ed25519 keys, and takes a key that does not fit its certificate, after which every handshake fails. */
    private static PrivateKey keyOf(X509Certificate certificate, Path certificateFile, Path keyFile)
            throws IOException {
        Matcher block = PRIVATE_KEY.matcher(new String(read(keyFile).readAllBytes(), ISO_8859_1));
        if (!block.find()) {
            throw new IOException(
                    keyFile + " holds no unencrypted PKCS #8 key; 'openssl pkcs8 -topk8 -nocrypt' converts one");
        }
        String kind = certificate.getPublicKey().getAlgorithm();
        String mismatch = keyFile + " does not hold the key of the first certificate in " + certificateFile;
        try {
            PrivateKey key = KeyFactory.getInstance(kind)
                    .generatePrivate(
                            new PKCS8EncodedKeySpec(Base64.getMimeDecoder().decode(block.group(1))));
            if (!isPair(key, certificate.getPublicKey())) {
                throw new IOException(mismatch);
            }
            return key;
        } catch (GeneralSecurityException | IllegalArgumentException e) {
            throw new IOException(mismatch, e);
        }
    }

    private static boolean isPair(PrivateKey key, PublicKey other) throws GeneralSecurityException {
        if (key instanceof RSAKey own && other instanceof RSAKey theirs) {
            return own.getModulus().equals(theirs.getModulus());
        }
        Signature signature = Signature.getInstance(
                switch (key.getAlgorithm()) {
                    case "EC" -> "SHA256withECDSA";
                    case "DSA" -> "SHA256withDSA";
                    default -> key.getAlgorithm();
                });
        signature.initSign(key);
        signature.update((byte) 1);
        byte[] signed = signature.sign();
        signature.initVerify(other);
        signature.update((byte) 1);
        return signature.verify(signed);
    }

    public static X509Certificate[] certificates(Path file) throws IOException {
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

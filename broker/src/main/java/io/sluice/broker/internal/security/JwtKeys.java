package io.sluice.broker.internal.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.JWSVerifier;
import com.nimbusds.jose.crypto.ECDSAVerifier;
import com.nimbusds.jose.crypto.MACVerifier;
import com.nimbusds.jose.crypto.RSASSAVerifier;
import com.nimbusds.jose.jwk.Curve;
import com.nimbusds.jose.jwk.ECKey;
import com.nimbusds.jose.jwk.JWK;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.KeyUse;
import com.nimbusds.jose.jwk.OctetSequenceKey;
import com.nimbusds.jose.jwk.RSAKey;
import com.nimbusds.jose.util.JSONObjectUtils;
import com.nimbusds.jwt.SignedJWT;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PublicKey;
import java.security.cert.CertificateFactory;
import java.security.interfaces.ECPublicKey;
import java.security.interfaces.RSAPublicKey;
import java.security.spec.InvalidKeySpecException;
import java.security.spec.X509EncodedKeySpec;
import java.text.ParseException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The keys that JWTs may be signed with. A key decides its algorithms, so a token cannot choose another kind. */
final class JwtKeys {
    static final JwtKeys NONE = new JwtKeys(Map.of());

    private static final int MAX_KEYS = 64;
    private static final int MIN_RSA_BITS = 2048;
    private static final Pattern PEM = Pattern.compile("-----BEGIN (PUBLIC KEY|CERTIFICATE)-----([^-]+)-----END");

    private final Map<JWK, JWSVerifier> verifiers;

    private JwtKeys(Map<JWK, JWSVerifier> verifiers) {
        this.verifiers = verifiers;
    }

    /** Reads a JWK Set, one JWK, or public keys and certificates in PEM form. */
    static JwtKeys read(Path file) throws IOException {
        String place = "cannot use the JWT keys in " + file + ": ";
        if (!Files.isReadable(file) || Files.isDirectory(file)) {
            throw new IOException(place + (Files.exists(file) ? "it is not a readable file" : "no such file"));
        }
        String text = new String(Files.readAllBytes(file), UTF_8)
                .replace("\uFEFF", "")
                .strip();
        try {
            Map<JWK, JWSVerifier> verifiers = new LinkedHashMap<>();
            for (JWK key : text.startsWith("{") ? parseJson(text) : parsePem(text)) {
                // Providers publish their encryption keys in the same set.
                JWSVerifier verifier = KeyUse.ENCRYPTION.equals(key.getKeyUse()) ? null : verifierOf(key);
                if (verifier != null) {
                    verifiers.put(key, verifier);
                }
            }
            if (verifiers.isEmpty() && text.contains("PRIVATE KEY-----")) {
                throw new IOException(place + "it holds a private key; 'openssl pkey -pubout' gives the public one");
            }
            if (verifiers.isEmpty() || verifiers.size() > MAX_KEYS) {
                throw new IOException(
                        place + "it must hold 1 to " + MAX_KEYS
                                + " RSA, EC or HMAC signing keys: a JWK Set, a JWK, or public keys or certificates in PEM form");
            }
            return new JwtKeys(verifiers);
        } catch (ParseException | JOSEException | GeneralSecurityException | IllegalArgumentException e) {
            throw new IOException(place + e.getMessage(), e);
        }
    }

    int size() {
        return verifiers.size();
    }

    boolean contains(JWK key) {
        return verifiers.containsKey(key);
    }

    /** The key that has signed the token, or null if none of these has. */
    @Nullable
    JWK signerOf(SignedJWT token) {
        JWSHeader header = token.getHeader();
        for (Map.Entry<JWK, JWSVerifier> each : verifiers.entrySet()) {
            JWK key = each.getKey();
            boolean fits = each.getValue().supportedJWSAlgorithms().contains(header.getAlgorithm())
                    && (key.getAlgorithm() == null || key.getAlgorithm().equals(header.getAlgorithm()))
                    && (key.getKeyID() == null
                            || header.getKeyID() == null
                            || key.getKeyID().equals(header.getKeyID()));
            if (fits && verifies(each.getValue(), token)) {
                return key;
            }
        }
        return null;
    }

    private static boolean verifies(JWSVerifier verifier, SignedJWT token) {
        try {
            return token.verify(verifier);
        } catch (JOSEException keyDoesNotFit) {
            return false;
        }
    }

    private static List<JWK> parseJson(String text) throws ParseException {
        Map<String, Object> json = JSONObjectUtils.parse(text);
        return json.containsKey("keys") ? JWKSet.parse(json).getKeys() : List.of(JWK.parse(json));
    }

    /** Nimbus would need Bouncy Castle for this. */
    private static List<JWK> parsePem(String text) throws GeneralSecurityException {
        List<JWK> keys = new ArrayList<>();
        for (Matcher block = PEM.matcher(text); block.find(); ) {
            byte[] der = Base64.getMimeDecoder().decode(block.group(2));
            PublicKey key = block.group(1).equals("CERTIFICATE")
                    ? CertificateFactory.getInstance("X.509")
                            .generateCertificate(new ByteArrayInputStream(der))
                            .getPublicKey()
                    : publicKeyOf(new X509EncodedKeySpec(der));
            if (key instanceof RSAPublicKey rsa) {
                keys.add(new RSAKey.Builder(rsa).build());
            } else if (key instanceof ECPublicKey ec) {
                keys.add(new ECKey.Builder(Curve.forECParameterSpec(ec.getParams()), ec).build());
            }
        }
        return keys;
    }

    /** Null for a key that is neither RSA nor EC. */
    private static @Nullable PublicKey publicKeyOf(X509EncodedKeySpec spec) throws GeneralSecurityException {
        for (String kind : List.of("RSA", "EC")) {
            try {
                return KeyFactory.getInstance(kind).generatePublic(spec);
            } catch (InvalidKeySpecException ofAnotherKind) {
                // The next kind may fit.
            }
        }
        return null;
    }

    private static @Nullable JWSVerifier verifierOf(JWK key) throws JOSEException {
        if (key instanceof RSAKey rsa) {
            if (rsa.size() < MIN_RSA_BITS) {
                throw new JOSEException("an RSA key has at least " + MIN_RSA_BITS + " bits");
            }
            return new RSASSAVerifier(rsa.toPublicJWK());
        } else if (key instanceof ECKey ec) {
            return new ECDSAVerifier(ec.toPublicJWK());
        }
        return key instanceof OctetSequenceKey secret ? new MACVerifier(secret) : null;
    }
}

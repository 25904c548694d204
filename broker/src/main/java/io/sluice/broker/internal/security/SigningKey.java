package io.sluice.broker.internal.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.util.Base64;
import java.util.HexFormat;
import java.util.function.Consumer;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** A webhook's shared secret, which signs with HMAC-SHA256. For any thread. */
public final class SigningKey {
    public static final int MAX_SECRET_BYTES = 1024;

    private static final String ALGORITHM = "HmacSHA256";
    private static final String BASE64_PREFIX = "whsec_";

    /** A body that need not be in memory all at once. */
    public interface Body {
        void forEachChunk(Consumer<ByteBuffer> action);

        static Body of(ByteBuffer whole) {
            return action -> action.accept(whole.duplicate());
        }
    }

    private final SecretKeySpec key;

    private SigningKey(byte[] bytes) {
        this.key = new SecretKeySpec(bytes, ALGORITHM);
    }

    /** The key is the text itself. Throws {@link IllegalArgumentException}, which never quotes the secret. */
    public static SigningKey ofText(String secret) {
        return new SigningKey(trim(secret).getBytes(UTF_8));
    }

    /** As {@link #ofText}, except that after {@code whsec_} comes the key in base64, as in Standard Webhooks. */
    public static SigningKey ofStandard(String secret) {
        String text = trim(secret);
        if (!text.startsWith(BASE64_PREFIX)) {
            return ofText(text);
        }
        try {
            return new SigningKey(Base64.getDecoder().decode(text.substring(BASE64_PREFIX.length())));
        } catch (IllegalArgumentException quotesTheSecret) {
            throw new IllegalArgumentException("a secret that starts with " + BASE64_PREFIX + " goes on in base64");
        }
    }

    /** The value of {@code X-Hub-Signature-256}. */
    public String signAsGitHub(ByteBuffer body) {
        return "sha256=" + HexFormat.of().formatHex(mac("", Body.of(body)));
    }

    /** One entry of {@code webhook-signature}. */
    public String signAsStandard(String id, String timestamp, Body body) {
        return "v1," + Base64.getEncoder().encodeToString(mac(id + "." + timestamp + ".", body));
    }

    private byte[] mac(String prefix, Body body) {
        try {
            Mac mac = Mac.getInstance(ALGORITHM);
            mac.init(key);
            mac.update(prefix.getBytes(UTF_8));
            body.forEachChunk(mac::update);
            return mac.doFinal();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("every JDK has " + ALGORITHM, e);
        }
    }

    /** Drops what an editor or {@code echo} puts around a secret. */
    private static String trim(String secret) {
        String text = (secret.startsWith("\uFEFF") ? secret.substring(1) : secret).strip();
        if (text.isEmpty() || text.getBytes(UTF_8).length > MAX_SECRET_BYTES) {
            throw new IllegalArgumentException("a secret has 1 to " + MAX_SECRET_BYTES + " bytes");
        }
        if (text.chars().anyMatch(Character::isISOControl)) {
            throw new IllegalArgumentException("a secret is one line of UTF-8 text");
        }
        return text;
    }
}

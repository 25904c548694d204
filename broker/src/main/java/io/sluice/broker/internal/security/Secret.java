package io.sluice.broker.internal.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.core.internal.value.Texts;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.Base64;
import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;
import org.jspecify.annotations.Nullable;

/**
 * The hash of a password or a token. A password is salted and slowly hashed, as {@code pbkdf2-sha512:ROUNDS:SALT:HASH}.
 * A token has 256 random bits, which nobody can guess, so {@code sha256:HASH} is enough. Tokens of the first release are
 * stored as passwords are.
 */
public record Secret(String stored) {
    private static final int ROUNDS = 210_000;
    private static final int MAX_LENGTH = 1024;
    private static final String TOKEN_PREFIX = "sluice_";
    private static final String QUICK = "sha256:";

    /** The q tells a token with a quick hash from one of the first release. */
    private static final Pattern TOKEN = Pattern.compile(TOKEN_PREFIX + "((?:[0-9a-f]{2}){1,256})_(q?).{43}");

    private static final Pattern FORM =
            Pattern.compile("(sha256|pbkdf2-sha512:[1-9][0-9]{0,6}:[A-Za-z0-9_-]{22}):[A-Za-z0-9_-]{43}");
    private static final Base64.Encoder BASE64 = Base64.getUrlEncoder().withoutPadding();
    private static final SecureRandom RANDOM = new SecureRandom();

    /** Matches nothing, and takes as long as any other to find that out. */
    static final Secret NONE = new Secret("pbkdf2-sha512:" + ROUNDS + ":" + "A".repeat(22) + ":" + "A".repeat(43));

    public Secret {
        if (!FORM.matcher(stored).matches()) {
            throw new IllegalArgumentException("the secret is not a hash that 'sluice passwd' made");
        }
    }

    public static Secret of(String password) {
        if (password.isEmpty() || password.length() > MAX_LENGTH) {
            throw new IllegalArgumentException("a password has 1 to " + MAX_LENGTH + " characters");
        }
        if (isQuickToken(password)) {
            return ofToken(password);
        }
        String salt = random(16);
        return new Secret("pbkdf2-sha512:" + ROUNDS + ":" + salt + ":" + hash(password, salt, ROUNDS));
    }

    /** A token is a random password that also says whose it is. */
    public static String newToken(String user) {
        return TOKEN_PREFIX + HexFormat.of().formatHex(user.getBytes(UTF_8)) + "_q" + random(32);
    }

    /** For the result of {@link #newToken}. */
    public static Secret ofToken(String token) {
        return new Secret(QUICK + BASE64.encodeToString(Texts.sha256(token)));
    }

    static boolean isQuickToken(String text) {
        Matcher form = TOKEN.matcher(text);
        return form.matches() && !form.group(2).isEmpty();
    }

    boolean isQuick() {
        return stored.startsWith(QUICK);
    }

    /** Null for what is no token. */
    static @Nullable String userOfToken(String token) {
        Matcher form = TOKEN.matcher(token);
        return form.matches() ? new String(HexFormat.of().parseHex(form.group(1)), UTF_8) : null;
    }

    static String random(int bytes) {
        byte[] random = new byte[bytes];
        RANDOM.nextBytes(random);
        return BASE64.encodeToString(random);
    }

    boolean matches(String password) {
        if (isQuick()) {
            return MessageDigest.isEqual(ofToken(password).stored.getBytes(UTF_8), stored.getBytes(UTF_8));
        }
        String[] parts = stored.split(":", -1);
        return !password.isEmpty()
                && password.length() <= MAX_LENGTH
                && MessageDigest.isEqual(
                        hash(password, parts[2], Integer.parseInt(parts[1])).getBytes(UTF_8), parts[3].getBytes(UTF_8));
    }

    private static String hash(String password, String salt, int rounds) {
        try {
            PBEKeySpec spec = new PBEKeySpec(
                    password.toCharArray(), Base64.getUrlDecoder().decode(salt), rounds, 256);
            return BASE64.encodeToString(SecretKeyFactory.getInstance("PBKDF2WithHmacSHA512")
                    .generateSecret(spec)
                    .getEncoded());
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("this Java has no PBKDF2", e);
        }
    }
}

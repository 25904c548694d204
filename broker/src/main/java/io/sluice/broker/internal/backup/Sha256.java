package io.sluice.broker.internal.backup;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.regex.Pattern;

/** A running SHA-256, whose result is in lower-case hex as {@code sha256sum} prints it. */
final class Sha256 {
    private static final Pattern DIGEST = Pattern.compile("[0-9a-f]{64}");

    private final MessageDigest digest;

    Sha256() {
        try {
            digest = MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every Java has SHA-256", e);
        }
    }

    static boolean isDigest(String text) {
        return DIGEST.matcher(text).matches();
    }

    /** Returns the digest of what it has copied. */
    static String copy(InputStream from, OutputStream to) throws IOException {
        Sha256 sum = new Sha256();
        byte[] buffer = new byte[256 << 10];
        for (int count; (count = from.read(buffer)) >= 0; ) {
            sum.digest.update(buffer, 0, count);
            to.write(buffer, 0, count);
        }
        return sum.finish();
    }

    Sha256 add(byte[] bytes) {
        digest.update(bytes);
        return this;
    }

    String finish() {
        return HexFormat.of().formatHex(digest.digest());
    }
}

package io.sluice.broker;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.Base64;
import java.util.HexFormat;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** Signs requests as their senders do. */
final class Signatures {
    static final byte[] KEY = "a secret of thirty-two bytes ...".getBytes(UTF_8);

    private Signatures() {}

    /** The topics under gh/ take GitHub's signatures, and those under std/ the standard's. */
    static Broker.Builder accepted(Broker.Builder settings, Path folder) throws IOException {
        String standard = "whsec_" + Base64.getEncoder().encodeToString(KEY) + "\n";
        return settings.webhook("gh/#", "github", Files.write(folder.resolve("github"), KEY))
                .webhook("std/#", "standard", Files.writeString(folder.resolve("standard"), standard));
    }

    static String gitHub(byte[] body) {
        return "X-Hub-Signature-256: sha256=" + HexFormat.of().formatHex(hmac(body));
    }

    static String[] standard(String id, long seconds, String body) {
        byte[] signature = hmac((id + "." + seconds + "." + body).getBytes(UTF_8));
        return new String[] {
            "webhook-id: " + id,
            "webhook-timestamp: " + seconds,
            "webhook-signature: v1," + Base64.getEncoder().encodeToString(signature)
        };
    }

    private static byte[] hmac(byte[] bytes) {
        try {
            Mac mac = Mac.getInstance("HmacSHA256");
            mac.init(new SecretKeySpec(KEY, "HmacSHA256"));
            return mac.doFinal(bytes);
        } catch (GeneralSecurityException e) {
            throw new AssertionError(e);
        }
    }
}

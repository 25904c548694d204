package io.sluice.broker.internal.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.core.internal.syntax.TopicPattern;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * The topics on which an HTTP request's signature stands in for a login. Several rules may cover a topic, as while a
 * secret is being replaced, and any of them will do. For any thread.
 */
public final class SignedTopics {
    public static final SignedTopics NONE = new SignedTopics(List.of());

    /** How far a Standard Webhooks timestamp may be from the broker's clock, either way. */
    private static final long TOLERANCE_SECONDS = 300;

    private static final int MAX_FILE_BYTES = 4 * SigningKey.MAX_SECRET_BYTES;

    /** A request's headers. */
    public interface Headers {
        /** The name is in lower case. */
        @Nullable
        String get(String name);
    }

    public enum Scheme {
        GITHUB("x-hub-signature-256"),
        STANDARD("webhook-signature");

        private final String header;

        Scheme(String header) {
            this.header = header;
        }

        /** Throws {@link IllegalArgumentException} if there is none of that name. */
        public static Scheme named(String name) {
            return switch (name) {
                case "github" -> GITHUB;
                case "standard" -> STANDARD;
                default ->
                    throw new IllegalArgumentException("a webhook's scheme is github or standard, not '" + name + "'");
            };
        }
    }

    /** One {@code --webhook}. */
    public record Setting(TopicPattern pattern, Scheme scheme, Path secretFile) {}

    private record Rule(TopicPattern pattern, Scheme scheme, SigningKey key) {}

    private final List<Rule> rules;

    private SignedTopics(List<Rule> rules) {
        this.rules = List.copyOf(rules);
    }

    /** Reads the secrets. */
    public static SignedTopics load(List<Setting> settings) throws IOException {
        List<Rule> rules = new ArrayList<>();
        for (Setting setting : settings) {
            rules.add(new Rule(setting.pattern(), setting.scheme(), readKey(setting.scheme(), setting.secretFile())));
        }
        return new SignedTopics(rules);
    }

    public boolean covers(String topic) {
        return rules.stream().anyMatch(rule -> rule.pattern().matches(topic));
    }

    /** Whether the request has a signature, right or wrong, of a scheme that the topic takes. */
    public boolean isSigned(String topic, Headers headers) {
        return rules.stream()
                .anyMatch(rule -> rule.pattern().matches(topic) && headers.get(rule.scheme().header) != null);
    }

    /**
     * The sender of a signed request, who may publish on the rule's pattern and do nothing else. No account can have
     * its name. Throws {@link SluiceException}, with the cause, unless a signature is right.
     *
     * @param body as it was sent, before it is unpacked or parsed; its position stays
     */
    public User verify(String topic, Headers headers, ByteBuffer body, long nowMillis) {
        String missing = "this topic takes no signatures";
        String wrong = null;
        for (Rule rule : rules) {
            if (!rule.pattern().matches(topic)) {
                continue;
            }
            String signature = headers.get(rule.scheme().header);
            if (signature == null) {
                missing = "this topic takes signed webhooks, and the request has no " + rule.scheme().header;
                continue;
            }
            wrong = switch (rule.scheme()) {
                case GITHUB -> gitHubFault(rule.key(), signature, body);
                case STANDARD -> standardFault(rule.key(), signature, headers, body, nowMillis);
            };
            if (wrong == null) {
                return new User("webhook:" + rule.pattern(), List.of(rule.pattern()), List.of(), false);
            }
        }
        throw new SluiceException(Code.UNAUTHENTICATED, false, wrong == null ? missing : wrong);
    }

    private static @Nullable String gitHubFault(SigningKey key, String signature, ByteBuffer body) {
        return isEqual(key.signAsGitHub(body), signature.strip().toLowerCase(Locale.ROOT))
                ? null
                : "x-hub-signature-256 is not the signature of this body with this topic's secret";
    }

    private static @Nullable String standardFault(
            SigningKey key, String signatures, Headers headers, ByteBuffer body, long nowMillis) {
        String id = headers.get("webhook-id");
        String timestamp = headers.get("webhook-timestamp");
        if (id == null || id.isEmpty() || timestamp == null || !timestamp.matches("[0-9]{1,18}")) {
            return "webhook-signature goes with webhook-id, and with webhook-timestamp in seconds since 1970";
        }
        long skew = Math.abs(Long.parseLong(timestamp) - nowMillis / 1000);
        if (skew > TOLERANCE_SECONDS) {
            return "webhook-timestamp is " + skew + " seconds from the broker's clock; the most is "
                    + TOLERANCE_SECONDS;
        }
        String expected = key.signAsStandard(id, timestamp, SigningKey.Body.of(body));
        for (String signature : signatures.split(" ", -1)) {
            if (isEqual(expected, signature)) {
                return null;
            }
        }
        return "webhook-signature has no v1 signature of this request with this topic's secret";
    }

    /** Takes the same time wherever they differ. */
    private static boolean isEqual(String expected, String given) {
        return MessageDigest.isEqual(expected.getBytes(UTF_8), given.getBytes(UTF_8));
    }

    private static SigningKey readKey(Scheme scheme, Path file) throws IOException {
        String place = "cannot use the webhook secret in " + file + ": ";
        try (InputStream in = Files.newInputStream(file)) {
            String secret = UTF_8.newDecoder()
                    .decode(ByteBuffer.wrap(in.readNBytes(MAX_FILE_BYTES)))
                    .toString();
            return scheme == Scheme.GITHUB ? SigningKey.ofText(secret) : SigningKey.ofStandard(secret);
        } catch (CharacterCodingException e) {
            throw new IOException(place + "it is not UTF-8 text", e);
        } catch (IOException e) {
            throw new IOException(place + (Files.exists(file) ? "it is not a readable file" : "no such file"), e);
        } catch (IllegalArgumentException e) {
            throw new IOException(place + e.getMessage(), e);
        }
    }
}

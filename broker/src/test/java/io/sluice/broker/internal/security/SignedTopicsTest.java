package io.sluice.broker.internal.security;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.broker.internal.security.SignedTopics.Scheme;
import io.sluice.broker.internal.security.SignedTopics.Setting;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.core.internal.syntax.TopicPattern;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The secrets, bodies and signatures are the examples that GitHub and Standard Webhooks publish. */
class SignedTopicsTest {
    private static final String GITHUB_SECRET = "It's a Secret to Everybody";
    private static final String GITHUB_BODY = "Hello, World!";
    private static final Map<String, String> GITHUB_HEADERS =
            Map.of("x-hub-signature-256", "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17");

    private static final String STANDARD_SECRET = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw";
    private static final String STANDARD_BODY = "{\"test\": 2432232314}";
    private static final String STANDARD_SIGNATURE = "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=";
    private static final long SENT_SECONDS = 1614265330;

    private final Map<String, String> standardHeaders = new HashMap<>(Map.of(
            "webhook-id",
            "msg_p5jXN8AQM9LWM0D4loKWxJek",
            "webhook-timestamp",
            Long.toString(SENT_SECONDS),
            "webhook-signature",
            STANDARD_SIGNATURE));

    @TempDir
    Path folder;

    private Setting setting(Scheme scheme, String secret) throws IOException {
        Path file = Files.writeString(Files.createTempFile(folder, "secret", ""), secret);
        return new Setting(TopicPattern.parse("hooks/#"), scheme, file);
    }

    private SignedTopics load(Scheme scheme, String secret) throws IOException {
        return SignedTopics.load(List.of(setting(scheme, secret)));
    }

    private static User verify(SignedTopics topics, Map<String, String> headers, String body, long seconds) {
        return topics.verify("hooks/a", headers::get, UTF_8.encode(body), seconds * 1000);
    }

    private static void assertRefused(Runnable call, String reason) {
        assertThatThrownBy(call::run)
                .hasMessageContaining(reason)
                .isInstanceOfSatisfying(
                        SluiceException.class, e -> assertThat(e.code()).isEqualTo(Code.UNAUTHENTICATED));
    }

    @ParameterizedTest
    @ValueSource(strings = {"%s", "%s\n", "%s\r\n", "\uFEFF%s\r\n\r\n"})
    void takesSecretsAsPeopleSaveThem(String form) throws IOException {
        SignedTopics topics = SignedTopics.load(List.of(
                setting(Scheme.GITHUB, form.replace("%s", GITHUB_SECRET)),
                setting(Scheme.STANDARD, form.replace("%s", STANDARD_SECRET))));
        User sender = new User("webhook:hooks/#", List.of(TopicPattern.parse("hooks/#")), List.of(), false);
        assertThat(verify(topics, GITHUB_HEADERS, GITHUB_BODY, 0)).isEqualTo(sender);
        assertThat(verify(topics, standardHeaders, STANDARD_BODY, SENT_SECONDS)).isEqualTo(sender);
    }

    @Test
    void aSignatureCountsOnlyForItsBodyItsSchemeAndItsTopics() throws IOException {
        SignedTopics topics = load(Scheme.GITHUB, GITHUB_SECRET);
        ByteBuffer body = UTF_8.encode(GITHUB_BODY);
        assertThat(topics.verify("hooks", GITHUB_HEADERS::get, body, 0).isAdmin())
                .isFalse();
        assertThat(body.position()).isZero();
        assertRefused(() -> verify(topics, GITHUB_HEADERS, GITHUB_BODY + "\n", 0), "not the signature");
        assertRefused(() -> verify(topics, Map.of("x-hub-signature-256", ""), GITHUB_BODY, 0), "not the signature");
        assertRefused(() -> verify(topics, standardHeaders, STANDARD_BODY, SENT_SECONDS), "no x-hub-signature-256");
        assertRefused(() -> topics.verify("other", GITHUB_HEADERS::get, body, 0), "takes no signatures");
        assertThat(topics.covers("other")).isFalse();
        assertThat(topics.isSigned("hooks/a", GITHUB_HEADERS::get)).isTrue();
        assertThat(topics.isSigned("hooks/a", standardHeaders::get)).isFalse();
    }

    @Test
    void eitherSecretWorksWhileOneIsReplaced() throws IOException {
        SignedTopics topics = SignedTopics.load(
                List.of(setting(Scheme.GITHUB, "the new one"), setting(Scheme.GITHUB, GITHUB_SECRET)));
        assertThat(verify(topics, GITHUB_HEADERS, GITHUB_BODY, 0).name()).isEqualTo("webhook:hooks/#");
    }

    @Test
    void oneOfSeveralStandardSignaturesIsEnough() throws IOException {
        SignedTopics topics = load(Scheme.STANDARD, STANDARD_SECRET);
        standardHeaders.put("webhook-signature", "v1,b2xk v1a,eA== " + STANDARD_SIGNATURE + " nonsense");
        assertThat(verify(topics, standardHeaders, STANDARD_BODY, SENT_SECONDS)).isNotNull();
        standardHeaders.put("webhook-signature", STANDARD_SIGNATURE.replace("v1,", "v2,"));
        assertRefused(() -> verify(topics, standardHeaders, STANDARD_BODY, SENT_SECONDS), "no v1 signature");
    }

    @Test
    void theIdAndTheTimestampAreSignedAndTheTimestampIsRecent() throws IOException {
        SignedTopics topics = load(Scheme.STANDARD, STANDARD_SECRET);
        for (int sign : new int[] {-1, 1}) {
            assertThat(verify(topics, standardHeaders, STANDARD_BODY, SENT_SECONDS + sign * 300L))
                    .isNotNull();
            assertRefused(
                    () -> verify(topics, standardHeaders, STANDARD_BODY, SENT_SECONDS + sign * 301L), "301 seconds");
        }
        Map.of(
                        Map.entry("webhook-id", "another"), "no v1 signature",
                        Map.entry("webhook-id", ""), "goes with webhook-id",
                        Map.entry("webhook-timestamp", "1614265331"), "no v1 signature",
                        Map.entry("webhook-timestamp", "9".repeat(30)), "seconds since 1970")
                .forEach((header, reason) -> {
                    Map<String, String> changed = new HashMap<>(standardHeaders);
                    changed.put(header.getKey(), header.getValue());
                    assertRefused(() -> verify(topics, changed, STANDARD_BODY, SENT_SECONDS), reason);
                });
    }

    @Test
    void aBadSecretFileIsNamedAndNotQuoted() throws IOException {
        Map.of(
                        "\n",
                        "1 to 1024 bytes",
                        "x".repeat(100_000),
                        "1 to 1024 bytes",
                        "hush\nhush",
                        "one line",
                        "whsec_",
                        "base64",
                        "whsec_hush!",
                        "base64")
                .forEach((secret, reason) -> assertThatThrownBy(() -> load(Scheme.STANDARD, secret))
                        .isInstanceOf(IOException.class)
                        .hasMessageContainingAll(folder.toString(), reason)
                        .hasMessageNotContaining("hush"));
        Setting setting = setting(Scheme.GITHUB, "");
        Files.writeString(setting.secretFile(), "hush", UTF_16);
        assertThatThrownBy(() -> SignedTopics.load(List.of(setting))).hasMessageContaining("not UTF-8");
        Files.delete(setting.secretFile());
        assertThatThrownBy(() -> SignedTopics.load(List.of(setting))).hasMessageContaining("no such file");
    }
}

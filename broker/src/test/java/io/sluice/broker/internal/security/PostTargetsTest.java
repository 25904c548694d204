package io.sluice.broker.internal.security;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Only compares text: nothing is looked up or connected to. */
class PostTargetsTest {
    private final PostTargets targets =
            new PostTargets(Stream.of("Hooks.Example", "tls.example:443", "::1", "127.0.0.1:81")
                    .map(PostTargets::parseHost)
                    .collect(toSet()));

    private void assertRefused(String url, String secret, Code code, String reason) {
        assertThatThrownBy(() -> targets.check(url, secret))
                .hasMessageContaining(reason)
                .hasMessageNotContaining("hush")
                .hasNoCause()
                .isInstanceOfSatisfying(
                        SluiceException.class, e -> assertThat(e.code()).isEqualTo(code));
    }

    @ParameterizedTest
    @CsvSource({
        "http://hooks.example, http://hooks.example",
        "HTTPS://me:hush@HOOKS.example:8443/hush?hush#hush, https://hooks.example:8443",
        "https://tls.example/hush, https://tls.example",
        "http://[::1]:5/hush, http://[::1]:5",
        "http://127.0.0.1:81?hush, http://127.0.0.1:81"
    })
    void takesANamedHostAndShowsOnlyItsOrigin(String url, String origin) {
        targets.check(url, "");
        assertThat(PostTargets.originOf(url)).isEqualTo(origin);
    }

    @ParameterizedTest
    @CsvSource({
        "http://tls.example/hush, tls.example:80",
        "http://127.0.0.1:82/hush, 127.0.0.1:82",
        "http://localhost:81/hush, localhost:81",
        "http://a.hooks.example/hush, a.hooks.example:80",
        "http://hooks.example.other.example/hush, hooks.example.other.example:80",
        "http://hooks.example:hush@other.example/, other.example:80",
        "http://other.example#hush@hooks.example/, other.example:80"
    })
    void refusesAnyOtherAndNamesTheFlag(String url, String host) {
        assertRefused(url, "", Code.FORBIDDEN, "--allow-post " + host);
    }

    @ParameterizedTest
    @CsvSource({
        "hooks.example/hush, http://",
        "file:///hush, http://",
        "http:///hush, needs a host",
        "http://hooks.example:99999/hush, 65535",
        "http://hush@hooks.example@other.example/, needs a host",
        "http://hooks.example/hush hush, character 26",
        "http://hooks.example\\hush@other.example/, not valid"
    })
    void saysWhatIsWrongWithAUrl(String url, String reason) {
        assertRefused(url, "", Code.BAD_REQUEST, reason);
    }

    @Test
    void boundsTheUrlAndChecksTheSecret() {
        assertRefused("http://hooks.example/" + "hush".repeat(600), "", Code.BAD_REQUEST, "2048");
        assertRefused("http://hooks.example", "whsec_hush!", Code.BAD_REQUEST, "base64");
        assertRefused("http://hooks.example", " \n", Code.BAD_REQUEST, "1 to 1024");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "*", "*.example", "http://a.example", "a.example/", "a.example:", "a:0", "me@a", "a,b"})
    void theSettingIsAHostAndPerhapsAPort(String written) {
        assertThatThrownBy(() -> PostTargets.parseHost(written))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("is like hooks.example");
    }
}

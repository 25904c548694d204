package io.sluice.broker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class SignedPostTest extends HttpFixture {
    private static final String SIGNED = Signatures.gitHub("{}".getBytes(UTF_8));

    @Test
    void withoutUsersOnlyARightSignaturePublishes() throws IOException {
        broker = start(Signatures.accepted(storing(), folder));
        call("PUT /queues/q").ok();
        call("POST /topics/gh/a", "{ }", SIGNED).isError(401, "is not the signature");
        call("POST /topics/gh/a", "{}").isError(401, "has no x-hub-signature-256");
        call("POST /topics/std/a", "{}", SIGNED).isError(401, "has no webhook-signature");
        call("POST /topics/std/a", "{}", Signatures.standard("old", 1, "{}")).isError(401, "webhook-timestamp");
        assertThat(call("GET /queues/q").at("events")).isEqualTo("0");

        call("POST /topics/gh/a", "{}", SIGNED).ok();
        byte[] packed = gzip("{}");
        send("POST /topics/gh/a", packed, Signatures.gitHub(packed), "Content-Encoding: gzip")
                .ok();
        assertThat(call("GET /queues/q").at("events")).isEqualTo("2");
    }

    @Test
    void aSignatureStandsInForALoginOnItsOwnRequestOnly() throws IOException {
        broker = start(Signatures.accepted(storing().users(users()), folder));
        RawText client = open("POST /topics/gh/a", SIGNED, "Content-Length: 2").write("{}");
        assertThat(client.until("}")).endsWith("{\"published\":1}");
        assertThat(client.write("POST /topics/gh/a HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2\r\n\r\n{}")
                        .rest())
                .contains("HTTP/1.1 401");
        call("POST /topics/other", "{}", SIGNED).isError(401, "error");
        call("GET /status", "{}", SIGNED).isError(401, "error");
        call("POST /topics/gh/a", "{ }", SIGNED, as("bob")).isError(401, "is not the signature");
        call("POST /topics/gh/a", "{}", as("bob")).ok();
    }

    @Test
    void aStandardWebhooksIdIsItsIdempotencyKey() throws IOException {
        broker = start(Signatures.accepted(storing(), folder));
        long now = Instant.now().getEpochSecond();
        // A forged request must not use the id up.
        call("POST /topics/std/a", "{ }", Signatures.standard("m1", now, "{}")).isError(401, "signature");
        assertThat(call("POST /topics/std/a", "{}", Signatures.standard("m1", now, "{}"))
                        .at("published"))
                .isEqualTo("1");
        assertThat(call(
                                "POST /topics/std/a?idempotency-header=webhook-timestamp",
                                "{}",
                                Signatures.standard("m1", now + 5, "{}"))
                        .at("duplicate"))
                .isEqualTo("true");
        assertThat(call("POST /topics/std/a", "{}", Signatures.standard("m2", now, "{}"))
                        .at("published"))
                .isEqualTo("1");
    }

    @Test
    void aKeyIsItsUsersAndOutlivesTheBroker() throws IOException {
        broker = start(storing().users(users()));
        assertThat(call("POST /topics/a/x", "{}", as("ann"), "Idempotency-Key: k")
                        .at("published"))
                .isEqualTo("1");
        assertThat(call("POST /topics/a/x", "{}", as("bob"), "Idempotency-Key: k")
                        .at("published"))
                .isEqualTo("1");
        broker.close();
        broker = start(storing().users(folder.resolve("users")));
        assertThat(call("POST /topics/a/x", "{}", as("ann"), "Idempotency-Key: k")
                        .ok())
                .isEqualTo(json("{`published`:0,`duplicate`:true}"));
    }

    @Test
    void ofCopiesThatRaceOneIsPublished() throws IOException {
        broker = start(storing());
        call("PUT /queues/q").ok();
        List<RawText> copies = new ArrayList<>();
        for (int i = 0; i < 40; i++) {
            copies.add(open("POST /topics/t", "Idempotency-Key: " + i / 8, "Content-Length: 7"));
        }
        for (RawText copy : copies) {
            copy.write("[{},{}]");
        }
        for (RawText copy : copies) {
            assertThat(copy.until("}")).startsWith("HTTP/1.1 200");
        }
        assertThat(call("GET /queues/q").at("events")).isEqualTo("10");
        assertThat(call("GET /status").at("events", "dropped", "repeat")).isEqualTo("70");
        assertThat(call("GET /status").at("events", "refused")).doesNotContainPattern("[1-9]");
    }
}

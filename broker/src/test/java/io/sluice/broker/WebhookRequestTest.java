package io.sluice.broker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.broker.Receiver.Request;
import io.sluice.client.Message;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.junit.jupiter.api.Test;

/** What a webhook's endpoint gets. */
class WebhookRequestTest extends WebhookFixture {
    private static final String KEY = "a key of twenty-four bytes or more";
    private static final String SIGNED = "'secret':'whsec_" + base64(KEY.getBytes(UTF_8)) + "\\n'";

    private static String base64(byte[] bytes) {
        return Base64.getEncoder().encodeToString(bytes);
    }

    private static void assertSigned(Request request) throws Exception {
        Mac mac = Mac.getInstance("HmacSHA256");
        mac.init(new SecretKeySpec(KEY.getBytes(UTF_8), "HmacSHA256"));
        String timestamp = request.headers().get("webhook-timestamp");
        byte[] expected = mac.doFinal((request.id() + "." + timestamp + "." + request.body()).getBytes(UTF_8));
        assertThat(request.headers()).containsEntry("webhook-signature", "v1," + base64(expected));
        assertThat(Duration.between(Instant.ofEpochSecond(Long.parseLong(timestamp)), Instant.now()))
                .isBetween(Duration.ofMinutes(-5), Duration.ofMinutes(5));
    }

    @Test
    void theBodyComesAsItWasAndSigned() throws Exception {
        create("q", receiver.url("/in?token=1"), SIGNED);
        for (String body : List.of("{\r\n \"city\": \"Zürich\" }\n", "", "not JSON", "ü".repeat(500_000))) {
            client.publish("q/a", body);
            Request request = receiver.next().answer(200, "Set-Cookie: a=b");
            assertThat(request.line()).isEqualTo("POST /in?token=1 HTTP/1.1");
            assertThat(request.body()).isEqualTo(body);
            assertThat(request.headers())
                    .containsEntry(
                            "content-type", body.startsWith("{") ? "application/json" : "application/octet-stream")
                    .doesNotContainKeys("cookie", "upgrade", "authorization");
            assertSigned(request);
        }
        await("/queues/q", "'events':0");
        await("/metrics", "sluice_webhook_posts_total{outcome='delivered'} 4");
    }

    @Test
    void anEventsHeadersStayTextUnderTheirPrefix() throws Exception {
        create("q", "http://me:p%40ss@" + receiver.host(), "");
        client.publish(Message.of("q/Zürich 1", "{}")
                .withHeader("X-GitHub-Event", "issues")
                .withHeader("authorization", "Bearer x")
                .withHeader("note", "100%\r\nHost: b")
                .withHeader("a b:", "no such name in HTTP")
                .withHeader("long", "x".repeat(5000)));
        Request request = receiver.next().answer(200);
        assertThat(request.headers())
                .containsEntry("sluice-queue", "q")
                .containsEntry("sluice-topic", "q/Z%C3%BCrich%201")
                .containsEntry("sluice-header-x-github-event", "issues")
                .containsEntry("sluice-header-authorization", "Bearer%20x")
                .containsEntry("sluice-header-note", "100%25%0D%0AHost:%20b")
                .containsEntry("authorization", "Basic " + base64("me:p@ss".getBytes(UTF_8)))
                .containsEntry("host", receiver.host())
                .doesNotContainKeys("webhook-signature", "sluice-header-long");
        assertThat(request.headers().keySet())
                .filteredOn(name -> name.startsWith("sluice-header-"))
                .hasSize(3);
    }

    @Test
    void aSetsMatchesComeInASignedEnvelope() throws Exception {
        call("PUT", "/sets/s/filters/ann", "{'where':'n > 1','payload':{'to':'ann@mail.example'}}");
        create("q", receiver.url("/"), "'set':'s'," + SIGNED);
        String event = "{\"n\":2,\"pad\":\"" + "x".repeat(100_000) + "\"}";
        client.publish("q", "{\"n\":1}");
        client.publish("q", event);
        Request request = receiver.next().answer(200);
        assertThat(request.body())
                .isEqualTo("{\"topic\":\"q\",\"headers\":{},\"body\":" + event
                        + ",\"matches\":[\"ann\"],\"payloads\":{\"ann\":{\"to\":\"ann@mail.example\"}}}");
        assertSigned(request);
    }

    @Test
    void theIdIsTheSameOnEveryTryAndNeverAnotherEvents() throws Exception {
        create("q", receiver.url("/"), "'retry':'10ms..10ms'");
        client.publish("q", "{}");
        List<String> ids = new ArrayList<>(List.of(receiver.next().answer(500).id()));
        assertThat(receiver.next().answer(500, "Retry-After: 3600").id()).isEqualTo(ids.get(0));
        await("/queues/q", "'delayed':1");
        client = restart(posting());
        assertThat(receiver.next().answer(200).id()).isEqualTo(ids.get(0));

        call("PUT", "/queues/twin", "{'post':'" + receiver.url("/") + "'}");
        client.publish("q", "{}");
        ids.add(receiver.next().answer(200).id());
        ids.add(receiver.next().answer(200).id());

        client = restart(posting().data(folder.resolve("other")));
        create("q", receiver.url("/"), "");
        client.publish("q", "{}");
        ids.add(receiver.next().answer(200).id());
        assertThat(ids).doesNotHaveDuplicates().allMatch(id -> id.matches("msg_[0-9a-f]{32}"));
    }
}

package io.sluice.broker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** GitHub's own example payloads, from the folder SLUICE_TEST_DATA. */
@Tag("slow")
class GitHubRealDataTest extends HttpFixture {
    private static final String HOOK =
            "POST /topics/gh/repo?headers=x-github-event,x-github-delivery&idempotency-header=x-github-delivery";

    /** The file has only the bodies, so the event's name is taken from the first of these keys that one has. */
    private static final List<String> EVENTS = List.of("pull_request", "issue", "release", "check_run", "other");

    @ParameterizedTest
    @ValueSource(strings = {"application/json", "application/x-www-form-urlencoded"})
    void signedWebhooksAreRoutedOnceByTheirEventHeader(String type) throws IOException {
        assumeTrue(System.getenv("SLUICE_TEST_DATA") != null, "SLUICE_TEST_DATA is not set");
        List<String> payloads = Files.readAllLines(Path.of(System.getenv("SLUICE_TEST_DATA"), "github-webhooks.jsonl"));
        broker = start(Signatures.accepted(storing(), folder));
        Map<String, List<Object>> expected = new HashMap<>();
        for (String event : EVENTS) {
            call("PUT /queues/" + event, "{`where`:`\\`x-github-event\\` = '" + event + "'`}")
                    .ok();
        }

        for (int i = 0; i < payloads.size(); i++) {
            String payload = payloads.get(i);
            Map<String, @Nullable Object> tree = JsonTree.map(JsonTree.parse(payload));
            String event = EVENTS.stream().filter(tree::containsKey).findFirst().orElse("other");
            expected.computeIfAbsent(event, unused -> new ArrayList<>()).add(tree);
            byte[] body =
                    (type.endsWith("json") ? payload : "payload=" + URLEncoder.encode(payload, UTF_8)).getBytes(UTF_8);
            String[] headers = {
                "Content-Type: " + type, "X-GitHub-Event: " + event, "X-GitHub-Delivery: " + i, Signatures.gitHub(body)
            };
            byte[] changed = body.clone();
            changed[i] ^= 1;
            send(HOOK, changed, headers).isError(401, "signature");
            assertThat(send(HOOK, body, headers).at("published")).isEqualTo("1");
            assertThat(send(HOOK, body, headers).at("duplicate")).isEqualTo("true");
        }

        assertThat(expected).containsOnlyKeys(EVENTS);
        expected.forEach(
                (event, bodies) -> assertThat(bodiesIn(event)).as(event).isEqualTo(bodies));
    }

    private List<Object> bodiesIn(String queue) {
        List<Object> bodies = new ArrayList<>();
        for (long from = 0; ; ) {
            List<?> page = JsonTree.list(JsonTree.at(
                    JsonTree.parse(call("GET /queues/" + queue + "/events?from=" + from)
                            .ok()),
                    "events"));
            if (page.isEmpty()) {
                return bodies;
            }
            for (Object envelope : page) {
                bodies.add(requireNonNull(JsonTree.at(envelope, "body")));
                from = Long.parseLong(String.valueOf(JsonTree.at(envelope, "offset"))) + 1;
            }
        }
    }
}

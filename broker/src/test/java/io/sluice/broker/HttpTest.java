package io.sluice.broker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.client.Message;
import io.sluice.client.SluiceClient;
import java.io.IOException;
import java.time.Duration;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HttpTest extends StoreFixture {
    private SluiceClient other;

    @BeforeEach
    void startBroker() throws IOException {
        other = restart(storing()
                .maxFrameBytes(4096)
                .retain("kept", Duration.ofDays(1))
                .allowOrigin("https://app.example")
                .allowHost("broker.example"));
        other.subscribe("#", "", got::add);
    }

    private RawText request(String line, String body, String... headers) throws IOException {
        String host = Stream.of(headers).anyMatch(header -> header.startsWith("Host")) ? "" : "Host: localhost:1\r\n";
        return closeLater(RawText.to(broker))
                .write(line + " HTTP/1.1\r\n" + host
                        + Stream.of(headers).map(header -> header + "\r\n").collect(Collectors.joining())
                        + "Content-Length: " + body.getBytes(UTF_8).length + "\r\n\r\n" + body);
    }

    private RawText subscribe(String query, String... headers) throws IOException {
        RawText stream = request("GET /subscribe?" + query, "", headers);
        assertThat(stream.until(": subscribed\n\n")).contains("200 OK", "text/event-stream");
        return stream;
    }

    /** Without the line that gives its chunk's length. */
    private static String event(RawText stream) throws IOException {
        return stream.until("\n\n").replaceFirst("^\r\n[0-9a-f]+\r\n", "");
    }

    @Test
    void postsAnObjectOrLinesWithOnlyItsOwnHeadersOnAConnectionThatStaysOpen() throws Exception {
        RawText client = request("POST /topics/a/%C3%BC", "{\n \"n\": 1\n}\n", "Sluice-Region: é", "Cookie: secret");
        assertThat(client.until("}")).contains("200 OK").endsWith("{\"published\":1}");
        client.write(
                "POST /topics/b HTTP/1.1\r\nHost: [::1]\r\nExpect: 100-continue\r\nTransfer-Encoding: chunked\r\n\r\n");
        assertThat(client.until("\r\n\r\n")).contains("100 Continue");
        assertThat(client.write("5\r\n{}\r\n\n\r\n2\r\n{}\r\n0\r\n\r\n").until("}"))
                .endsWith("{\"published\":2}");
        assertThat(take(3))
                .extracting(Message::toString)
                .containsExactly("a/ü {region=é} {\n \"n\": 1\n}", "b {}", "b {}");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            POST /topics/a                     | {};oops | 400 | line 2 is not a JSON object
            POST /topics/a                     | ''      | 400 | empty
            POST /topics/a/+                   | {}      | 400 | wildcards
            POST /topics/a%00                  | {}      | 400 | NUL
            GET /topics/a                      | ''      | 405 | the routes are
            GET /other                         | ''      | 404 | the routes are
            GET /subscribe?where=a+%3D%3D+1    | ''      | 400 | "column":3
            GET /subscribe?filter=a            | ''      | 400 | no parameter 'filter'
            GET /subscribe?where=a&where=b     | ''      | 400 | twice
            GET /subscribe?where=a+LIKE+'x%'   | ''      | 400 | write % itself as %25
            GET /subscribe?topic=a&from=1      | ''      | 404 | retains no history
            """)
    void aBadRequestGetsItsStatusAndReasonAndPublishesNothing(String line, String body, int status, String reason)
            throws Exception {
        assertThat(request(line, body.replace(';', '\n')).rest())
                .startsWith("HTTP/1.1 " + status)
                .contains(reason);
        catchUp(other);
        assertThat(got).isEmpty();
    }

    @Test
    void aBodyBeyondTheLimitIsRefused() throws Exception {
        assertThat(request("POST /topics/a", "{}\n".repeat(2000)).rest()).startsWith("HTTP/1.1 413");
    }

    @Test
    void streamsEventsThatCannotForgeOthers() throws Exception {
        RawText plain = subscribe("topic=a/+&where=k+%3D+'x;y'");
        RawText wrapped = subscribe("topic=a/%23&envelope=true");
        other.publish(Message.of("a/\n", "1\r\revent: x\n\nid: 9").withHeader("k", "x;y"));
        assertThat(event(plain)).isEqualTo("data: 1\ndata: \ndata: event: x\ndata: \ndata: id: 9\n\n");
        assertThat(event(wrapped))
                .isEqualTo(
                        "data: {\"topic\":\"a/\\n\",\"headers\":{\"k\":\"x;y\"},\"body\":\"1\\r\\revent: x\\n\\nid: 9\"}\n\n");
    }

    @Test
    void resumesFromTheLastEventId() throws Exception {
        RawText first = subscribe("topic=kept&where=n%3E0");
        publish(other, "kept", 0, 3);
        assertThat(event(first)).isEqualTo("id: 0\n\n");
        assertThat(event(first)).isEqualTo("id: 2\ndata: {\"n\":1}\n\n");
        RawText resumed = subscribe("topic=kept&where=n%3E0", "Last-Event-ID: 2");
        assertThat(event(resumed)).isEqualTo("id: 2\n\n");
        assertThat(event(resumed)).isEqualTo("id: 3\ndata: {\"n\":2}\n\n");
    }

    @ParameterizedTest
    @CsvSource({
        "Origin: https://evil.example, 403",
        "Origin: null, 403",
        "Origin: http://localhost:2, 403",
        "Host: evil.example, 403",
        "Sec-Fetch-Site: cross-site, 403",
        "Origin: http://localhost:1, 200",
        "Origin: https://localhost:1, 200",
        "Origin: https://app.example, 200",
        "Host: Broker.example:80, 200"
    })
    void onlyAllowedOriginsAndHostsGetIn(String header, int status) throws Exception {
        assertThat(request("POST /topics/a", "{}", header).until("}"))
                .startsWith("HTTP/1.1 " + status)
                .matches(answer ->
                        answer.contains("allow-origin: https://app.example") == header.contains("app.example"));
        assertThat(request("GET /subscribe", "", header).until("\n")).startsWith("HTTP/1.1 " + status);
        assertThat(request(
                                "GET /",
                                "",
                                header.startsWith("Sec") ? "Origin: https://evil.example" : header,
                                "Upgrade: websocket",
                                "Connection: Upgrade",
                                "Sec-WebSocket-Version: 13",
                                "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==")
                        .until("\n"))
                .startsWith("HTTP/1.1 " + (status == 200 ? 101 : status));
    }
}

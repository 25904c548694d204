package io.sluice.broker;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class EventStreamTest extends HttpFixture {
    private static final String COMPLETED = "event: completed\ndata: the replay has reached its end";

    @BeforeEach
    void startBroker() throws IOException {
        broker = start(storing().retain("kept", Duration.ofDays(1)));
    }

    /** In HTTP/1.0, which has no chunks. */
    private RawText subscribe(String query, String header) throws IOException {
        RawText stream = closeLater(RawText.to(broker))
                .write("GET /subscribe?" + query + " HTTP/1.0\r\nHost: localhost\r\n" + header + "\r\n\r\n");
        assertThat(stream.until(": subscribed\n\n")).startsWith("HTTP/1.1 200");
        return stream;
    }

    private RawText subscribe(String query) throws IOException {
        return subscribe(query, "Accept: text/event-stream");
    }

    @Test
    void aStreamThatIsCutBeforeItsFirstMatchLosesNothing() throws IOException {
        call("POST /topics/kept", "{`n`:1}\n{`n`:1}").ok();
        try (RawText first = subscribe("topic=kept&where=n%3D1")) {
            assertThat(first.until("\n\n")).isEqualTo("id: 2\n\n");
        }
        call("POST /topics/kept", "{`n`:0}\n{`n`:1}").ok();
        assertThat(subscribe("topic=kept&where=n%3D1", "Last-Event-ID: 2").until("}\n\n"))
                .isEqualTo(json("id: 2\n\nid: 4\ndata: {`n`:1}\n\n"));
    }

    @Test
    void aStreamThatCannotBeResumedHasNoId() throws IOException {
        RawText stream = subscribe("topic=other");
        call("POST /topics/other", "{}").ok();
        assertThat(stream.until("\n\n")).isEqualTo("data: {}\n\n");
    }

    @Test
    void aSetsMatchesComeInTheEnvelope() throws IOException {
        call("PUT /sets/s/filters/big", "{`where`:`n > 1`,`payload`:[1]}").ok();
        RawText ids = subscribe("topic=t&set=s");
        RawText payloads = subscribe("topic=t&set=s&payloads=true");
        call("POST /topics/t", "[{`n`:1},{`n`:2}]").ok();
        String start = "data: {`topic`:`t`,`headers`:{},`body`:{`n`:2},`matches`:[`big`]";
        assertThat(ids.until("\n\n")).isEqualTo(json(start + "}\n\n"));
        assertThat(payloads.until("\n\n")).isEqualTo(json(start + ",`payloads`:{`big`:[1]}}\n\n"));
    }

    @Test
    void aReplayWithAnEndEndsItsStream() {
        call("POST /topics/kept", "[{`n`:1},{`n`:2},{`n`:3}]").ok();
        call("PUT /sets/s/filters/odd", "{`where`:`n <> 2`}").ok();
        assertThat(call("GET /subscribe?topic=kept&from=2&until=2").ok())
                .isEqualTo(json(": subscribed\n\nid: 1\n\nid: 2\ndata: {`n`:2}\n\n") + COMPLETED);
        assertThat(call("GET /subscribe?set=s&from=1h&until=now").ok())
                .contains("id: 1\n", "id: 3\n", "[\"odd\"]")
                .doesNotContain("id: 2\n")
                .endsWith(COMPLETED);
        assertThat(call("GET /subscribe?from=earliest&until=2001-01-01T00:00:00+01:00")
                        .ok())
                .isEqualTo(": subscribed\n\n" + COMPLETED);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            until=now                 | 400 | say where it starts
            from=earliest&until=then  | 400 | until is now
            from=then                 | 400 | from is earliest or an offset
            payloads=true             | 400 | goes with set
            set=s&where=n%3E1         | 400 | not both
            set=none                  | 404 | 'none'
            """)
    void aBadSubscriptionGetsItsCause(String query, int status, String cause) {
        call("GET /subscribe?" + query).isError(status, cause);
    }

    /** The first stream encodes an event for itself, and the later ones share that work. */
    @ParameterizedTest
    @ValueSource(strings = {"plain é ", "two\r\nlines\r", "\n", "bad \u0080"})
    void allStreamsGetTheSameDataOfALongEvent(String piece) throws IOException {
        List<RawText> plain = List.of(subscribe("topic=t"), subscribe("topic=t"), subscribe("topic=t"));
        List<RawText> wrapped = List.of(subscribe("topic=t&envelope=1"), subscribe("topic=t&envelope=1"));
        byte[] body = (piece.repeat(400) + "END").getBytes(piece.startsWith("bad") ? ISO_8859_1 : UTF_8);
        send("POST /topics/t?raw=true", body).ok();
        String text = new String(body, UTF_8);
        for (RawText stream : plain) {
            assertThat(stream.until("END\n\n"))
                    .isEqualTo("data: " + text.replaceAll("\r\n|\r|\n", "\ndata: ") + "\n\n");
        }
        for (RawText stream : wrapped) {
            assertThat(JsonTree.at(JsonTree.parse(stream.until("\n\n").substring("data: ".length())), "body"))
                    .isEqualTo(text);
        }
    }
}

package io.sluice.broker;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class SetRoutesTest extends HttpFixture {
    private static final String GZIP = "Content-Encoding: gzip";

    @BeforeEach
    void startBroker() throws IOException {
        broker = start(storing().maxFrameBytes(8192).allowOrigin("https://app.example"));
        call("PUT /sets/s/filters/kept", "{`where`:`n = -1`}").ok();
    }

    private static String lines(int from, int to) {
        return IntStream.range(from, to)
                .mapToObj(i -> json("{`id`:" + i + ",`where`:`n = " + i + "`}\n"))
                .collect(Collectors.joining());
    }

    private void assertUnchanged() {
        assertThat(call("GET /sets/s/filters").ok())
                .isEqualTo(json("{`filters`:[{`id`:`kept`,`where`:`n = -1`,`topic`:`#`,`matches`:0}],`next`:null}"));
    }

    @Test
    void aFilterIsPutMatchedAndDeleted() throws IOException {
        String path = "/sets/a%2Fb/filters/%C3%BC%2F1+";
        String filter = "{`where`:`n > 1`,`topic`:`t/#`,`payload`:{ `to`: `a \\` b\\\\`, `n`: [1.10, 1e400] },"
                + "`expires`:`2999-01-01T01:00:00+01:00`}";
        assertThat(call("PUT " + path, "\uFEFF{`where`:``}\r\n").ok()).isEqualTo(json("{`id`:`ü/1+`,`created`:true}"));
        assertThat(call("PUT " + path, filter).at("created")).isEqualTo("false");
        restart(storing());
        String payload = "{`to`:`a \\` b\\\\`,`n`:[1.10,1e400]}";
        assertThat(call("GET " + path).ok())
                .isEqualTo(json("{`id`:`ü/1+`,`where`:`n > 1`,`topic`:`t/#`,`payload`:" + payload
                        + ",`expires`:`2999-01-01T00:00:00Z`,`matches`:0}"));
        assertThat(call("POST /sets/a%2Fb/match?topic=t/x&payloads=true", "{`n`:2}")
                        .ok())
                .isEqualTo(json("{`matches`:[`ü/1+`],`payloads`:{`ü/1+`:" + payload + "}}"));
        assertThat(call("POST /sets/a%2Fb/match", "{`n`:2}").ok()).isEqualTo(json("{`matches`:[]}"));
        assertThat(call("DELETE " + path).at("deleted")).isEqualTo("1");
        call("DELETE " + path).isError(404, "has no filter");
        assertThat(call("GET /sets/a%2Fb").at("filters")).isEqualTo("0");
        assertThat(call("DELETE /sets/s").at("deleted")).isEqualTo("1");
        call("GET /sets/s").isError(404, "'s'");
    }

    @Test
    void aPayloadIsAnyJsonAndAnExpiryMayBeAnAge() {
        for (String payload : List.of("`é 😀`", "-1.50", "false", "[]")) {
            call("PUT /sets/s/filters/1", "{`id`:1,`payload`: " + payload + " ,`where`:``,`expires`:`1h`}")
                    .ok();
            assertThat(call("GET /sets/s/filters/1").ok()).contains(json("`payload`:" + payload + ","));
        }
        assertThat(Instant.parse(call("GET /sets/s/filters/1").at("expires")))
                .isBetween(Instant.now().plusSeconds(3000), Instant.now().plusSeconds(3600));
    }

    @Test
    void listingsComeInPages() {
        call("POST /sets/t/filters", lines(0, 3)).ok();
        assertThat(call("GET /sets?limit=1").at("next")).isEqualTo("s");
        assertThat(call("GET /sets?limit=1&after=s").ok())
                .isEqualTo(json("{`sets`:[{`name`:`t`,`owner`:null,`filters`:3,`matches`:0}],`next`:null}"));
        assertThat(call("GET /sets/t/filters?limit=2").at("next")).isEqualTo("1");
        assertThat(call("GET /sets/t/filters?after=1").at("filters", 0, "id")).isEqualTo("2");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            PUT /sets/s/filters/x           | {`where`:`a == 1`}              | 400 | "column":3
            PUT /sets/s/filters/x           | {`filter`:`a = 1`}              | 400 | no key 'filter'
            PUT /sets/s/filters/x           | {}                              | 400 | needs a where
            PUT /sets/s/filters/x           | {`where`:1}                     | 400 | where must be a string
            PUT /sets/s/filters/x           | {`where`:``,`where`:``}         | 400 | given twice
            PUT /sets/s/filters/x           | {`where`:``,`id`:`y`}           | 400 | not the one in the path
            PUT /sets/s/filters/x           | {`where`:``,`expires`:`soon`}   | 400 | expires is a time
            PUT /sets/s/filters/x           | {`where`:``,`topic`:`#/a`}      | 400 | #
            PUT /sets/s/filters/x           | {`where`:`\\ud800`}             | 400 | surrogate
            PUT /sets/s/filters/x           | {`where`:``                     | 400 | not JSON at column 12
            PUT /sets/s/filters/x           | {`where`:``,}                   | 400 | not JSON at column 13
            PUT /sets/s/filters/x           | ''                              | 400 | not a JSON object
            PUT /sets/s/filters/%0A         | {`where`:``}                    | 400 | control character
            PUT /sets/$s/filters/x          | {`where`:``}                    | 400 | a name has
            PUT /sets/s/filters/a/b         | {`where`:``}                    | 404 | %2F
            PATCH /sets/s                   | {}                              | 405 | the routes are
            POST /sets/s/filters?replace=no | ''                              | 400 | true or false
            POST /sets/s/filters?replac=1   | ''                              | 400 | no parameter 'replac'
            POST /sets/s/filters            | {`where`:``}                    | 400 | line 1: a filter needs an id
            POST /sets/s/filters            | {`id`:1,`where`:``}{`id`:2}     | 400 | --data-binary
            POST /sets/s/match              | n=1                             | 400 | the event is not JSON
            POST /sets/none/match           | {}                              | 404 | 'none'
            GET /sets?limit=0               | ''                              | 400 | from 1 to 1000
            """)
    void aBadRequestGetsItsCauseAndChangesNothing(String line, String body, int status, String cause) {
        call(line, body).isError(status, cause);
        assertUnchanged();
    }

    @Test
    void aLoadIsLongerThanAFrameAndTakesFilesAsTheyAreSaved() throws IOException {
        String file = "\uFEFF" + lines(0, 9000).replace("\n", "\r\n") + "\r\n  \n{`id`:`last`,`where`:`n = 7`}";
        assertThat(call("POST /sets/s/filters?topic=t/+", file).ok())
                .isEqualTo(json("{`loaded`:9001,`removed`:0,`filters`:9002}"));
        assertThat(call("POST /sets/s/match?topic=t/x", "{`n`:7}").ok()).contains("\"7\"", "\"last\"");
        assertThat(send(
                                "POST /sets/s/filters?replace=true",
                                gzip(lines(0, 6000), "\n".repeat(2 << 20), lines(6000, 6001)),
                                GZIP)
                        .ok())
                .isEqualTo(json("{`loaded`:6001,`removed`:9002,`filters`:6001}"));
        assertThat(call("POST /sets/s/filters?replace=true").at("filters")).isEqualTo("0");
    }

    @Test
    void theFirstFaultOfALoadIsReportedWithItsLine() throws IOException {
        String load = "POST /sets/s/filters?replace=true";
        call(load, lines(0, 2000) + "\n{`id`:`x`,`where`:`a == 1`}\n" + lines(2000, 2010) + "oops\n")
                .isError(400, "line 2002: ", "\"line\":2002,\"column\":3");
        call(load, lines(0, 2000) + "oops").isError(400, "\"line\":2001}", "not JSON");
        call(load, lines(0, 2000) + lines(5, 6)).isError(400, "\"line\":2001", "more than once");
        send(load, gzip(lines(0, 2), " ".repeat(4 << 20)), GZIP).isError(413, "\"line\":3", "max-frame");
        assertUnchanged();
    }

    @Test
    void gzipThatIsCutAnywhereReplacesNothing() throws IOException {
        byte[] whole = gzip(lines(0, 1));
        for (int length = 0; length < whole.length; length++) {
            send("POST /sets/s/filters?replace=true", Arrays.copyOf(whole, length), GZIP)
                    .isError(length < 2 ? 415 : 400, "");
        }
        assertUnchanged();
    }

    @Test
    void aClientThatIsStillSendingGetsTheError() throws IOException {
        RawText client = open("POST /sets/s/filters", "Content-Length: 999999999")
                .write(json("{`id`:`x`,`where`:`a == 1`}\n") + lines(0, 100_000));
        assertThat(client.rest()).startsWith("HTTP/1.1 400").contains("\"line\":1,");
        assertUnchanged();
    }

    @Test
    void aLoadWhoseClientGoesGivesBackItsRoom() throws Exception {
        restart(storing().maxSubscriptions(3000));
        String part = lines(0, 2500);
        RawText client =
                open("POST /sets/s/filters?replace=true", "Transfer-Encoding: chunked", "Expect: 100-continue");
        assertThat(client.until("\r\n\r\n")).contains("100 Continue");
        client.write(Integer.toHexString(part.length()) + "\r\n" + part + "\r\n");
        assertThat(client.write("not a chunk\r\n").rest()).startsWith("HTTP/1.1 400");
        open("POST /sets/s/filters?replace=true", "Content-Length: 999999")
                .write(part)
                .close();
        assertUnchanged();
        for (int tries = 0; call("POST /sets/t/filters", part).status() != 200; tries++) {
            assertThat(tries).isLessThan(200);
            Thread.sleep(50);
        }
        assertUnchanged();
    }

    @Test
    void aSetIsItsOwners() throws IOException {
        broker.close();
        broker = start(storing().users(users()));
        call("PUT /sets/anns/filters/1", "{`where`:``}").isError(401, "error");
        call("PUT /sets/anns/filters/1", "{`where`:``}", as("ann")).ok();
        call("PUT /sets/anns/filters/2", "{`where`:``,`topic`:`b/x`}", as("ann"))
                .isError(403, "subscribe to b/x");
        for (String line : List.of(
                "GET /sets/anns",
                "GET /sets/anns/filters",
                "GET /sets/anns/filters/1",
                "DELETE /sets/anns/filters/1",
                "POST /sets/anns/filters",
                "POST /sets/anns/match",
                "DELETE /sets/anns")) {
            call(line, "{}", as("bob")).isError(403, "bob");
        }
        assertThat(call("GET /sets", "", as("bob")).ok()).doesNotContain("anns");
        assertThat(call("GET /sets/anns", "", as("ann")).at("owner")).isEqualTo("ann");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "PUT /sets/s/filters/x",
                "DELETE /sets/s",
                "POST /sets/s/filters?replace=true",
                "PUT /queues/q",
                "PATCH /queues/q",
                "DELETE /queues/q",
                "POST /queues/q/purge"
            })
    void anotherSitesPageChangesNothing(String line) throws IOException {
        call(line, "", "Origin: https://other.example").isError(403, "--allow-origin");
        call(line, "", "Origin: https://other.example", "Sec-Sluice-Client: java")
                .isError(403, "--allow-origin");
        call(line, "", "Sec-Fetch-Site: cross-site").isError(403, "another origin");
        assertThat(closeLater(RawText.to(broker))
                        .write(line + " HTTP/1.1\r\nHost: other.example\r\n\r\n")
                        .rest())
                .contains("403", "--allow-host");
        assertThat(open("OPTIONS " + line.split(" ", 2)[1], "Origin: https://app.example")
                        .until("{}"))
                .containsPattern("allow-methods: .*" + line.split(" ", 2)[0]);
        assertUnchanged();
    }

    @Test
    void aProgramMayCallTheBrokerByAnyName() throws IOException {
        assertThat(closeLater(RawText.to(broker))
                        .write("GET /sets/s HTTP/1.0\r\nHost: other.example\r\nSec-Sluice-Client: java\r\n\r\n")
                        .rest())
                .startsWith("HTTP/1.1 200");
    }
}

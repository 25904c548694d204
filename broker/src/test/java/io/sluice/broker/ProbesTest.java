package io.sluice.broker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Requests as load balancers, probes and hand-made clients send them. */
class ProbesTest extends HttpFixture {
    private static final String HEALTH = "GET /health HTTP/1.1\r\nHost: broker.internal.example\r\n\r\n";

    private RawText raw(String text) throws IOException {
        return closeLater(RawText.to(broker)).write(text);
    }

    @Test
    void healthAnswersByAnyNameOrNoneAndOtherRoutesDoNot() throws IOException {
        broker = start(storing().users(users()));
        for (String probe : List.of(
                "OPTIONS / HTTP/1.0\r\n\r\n",
                "OPTIONS /health HTTP/1.0\r\n\r\n",
                "HEAD /health HTTP/1.0\r\n\r\n",
                HEALTH)) {
            assertThat(raw(probe).until("\n")).as(probe).contains(" 200 ");
        }
        assertThat(raw(HEALTH.replace("health", "status")).rest()).contains(" 403 ", "--allow-host");
        assertThat(raw("GET /status HTTP/1.0\r\n\r\n").rest()).contains(" 401 ");
    }

    @Test
    void aClientThatHalfClosesGetsEveryAnswer() throws IOException {
        broker = start(storing().users(users()));
        assertThat(raw(HEALTH.repeat(300)).finishWriting().rest().split("\"ok\"", -1))
                .hasSize(301);
        assertThat(raw("POST /topics/a/x HTTP/1.1\r\nHost: localhost\r\n" + as("ann")
                                + "\r\nContent-Length: 2\r\n\r\n{}")
                        .finishWriting()
                        .rest())
                .contains("{\"published\":1}");
        assertThat(raw("CONNECT\nlogin:ann\npasscode:pw\n\n\0")
                        .frame("SEND", "destination:/queue/a/q", "receipt:r")
                        .finishWriting()
                        .rest())
                .contains("RECEIPT");
    }

    @Test
    void aStreamGoesOnAfterItsRequestHasHalfClosed() throws IOException {
        broker = start(storing());
        RawText stream = open("GET /subscribe?topic=t").finishWriting();
        assertThat(stream.until(": subscribed")).contains("X-Accel-Buffering: no");
        call("POST /topics/t", "{`n`:1}").ok();
        assertThat(stream.until("}")).contains("data: {\"n\":1}");
    }

    @Test
    void aProxyHeaderCountsOnlyFromANamedAddress() throws IOException {
        String request = "PROXY TCP4 203.0.113.9 10.0.0.1 4711 7373\r\nGET /connections HTTP/1.0\r\n\r\n";
        broker = start(settings().proxyFrom("::1").proxyFrom("127.0.0.0/8"));
        assertThat(raw(request).rest()).contains("\"address\":\"203.0.113.9:4711\"");
        assertThat(raw(request.replaceFirst("TCP4[^\r]*", "UNKNOWN")).rest()).contains("\"address\":\"127.0.0.1:");
        assertThat(raw(request.replace("203.0.113.9", "nowhere")).rest()).isEmpty();
        call("GET /health").ok();

        broker = start(settings().proxyFrom("10.0.0.0/8"));
        try (CapturedLog log = new CapturedLog()) {
            assertThat(raw(request).rest()).doesNotContain("HTTP/1");
            assertThat(log.lines).singleElement().asString().contains("--proxy-from");
        }
        assertThatThrownBy(() -> settings().proxyFrom("proxy.example")).hasMessageContaining("a proxy is an address");
    }
}

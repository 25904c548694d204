package io.sluice.broker.internal.protocol.http;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.DefaultHttpHeadersFactory;
import io.netty.handler.codec.http.HttpHeaders;
import org.junit.jupiter.api.Test;

class RequestFramerTest {
    private final RequestFramer framer = new RequestFramer();

    @Test
    void discardingEmptiesHeadersThatAreUnfinished() {
        HttpHeaders headers = decode("GET / HTTP/1.1\r\na: 1\r\n");

        framer.discard();

        assertThat(headers.names()).isEmpty();
    }

    @Test
    void discardingSparesTheHeadersOfARequestThatMayStillBeActedOn() {
        HttpHeaders headers = decode("POST / HTTP/1.1\r\na: 1\r\n\r\n");
        framer.discard();
        assertThat(headers.names()).containsExactly("a");

        framer.next(Unpooled.copiedBuffer("a body", US_ASCII));
        framer.discard();
        assertThat(headers.names()).containsExactly("a");
    }

    /** Does what Netty's decoder would with the piece. */
    private HttpHeaders decode(String piece) {
        framer.next(Unpooled.copiedBuffer(piece, US_ASCII));
        return framer.tracking(DefaultHttpHeadersFactory.headersFactory())
                .newHeaders()
                .add("a", "1");
    }
}

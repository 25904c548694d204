package io.sluice.broker.internal.webhook;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.ConnectException;
import java.net.ProtocolException;
import java.nio.channels.UnresolvedAddressException;
import java.time.Instant;
import java.util.concurrent.CompletionException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OutcomeTest {
    private static final long NOW = Instant.parse("2015-10-21T07:28:00Z").toEpochMilli();

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            120                                 | 120000
            ' 2 '                               | 2000
            0.5                                 | 500
            99999999999999999999999             | 3600000
            Wed, 21 Oct 2015 07:28:30 GMT       | 30000
            Wednesday, 21-Oct-15 07:28:30 GMT   | 30000
            Wed Oct 21 07:28:30 2015            | 30000
            Wed, 21 Oct 2015 07:00:00 GMT       | 0
            Fri, 31 Dec 9999 23:59:59 GMT       | 3600000
            -5                                  | 0
            soon                                | 0
            ''                                  | 0
            """)
    void retryAfterIsSecondsOrADateAndAtMostAnHour(String header, long pauseMillis) {
        assertThat(Outcome.ofAnswer(429, header, NOW))
                .isEqualTo(new Outcome(Outcome.Kind.REJECTED, "HTTP 429", pauseMillis));
    }

    @ParameterizedTest
    @CsvSource({"200, DELIVERED", "299, DELIVERED", "101, REJECTED", "304, REJECTED", "410, REJECTED"})
    void onlyA2xxDelivers(int status, Outcome.Kind kind) {
        assertThat(Outcome.ofAnswer(status, "", NOW).kind()).isEqualTo(kind);
    }

    @Test
    void aFailureIsToldInOurOwnWords() {
        Throwable unknown = new ConnectException("/hush").initCause(new UnresolvedAddressException());
        assertThat(Outcome.ofFailure(new CompletionException(unknown)).reason())
                .isEqualTo("the host's name was not found");
        assertThat(Outcome.ofFailure(new ProtocolException("Invalid status line: POST /hush"))
                        .reason())
                .isEqualTo("the answer is not valid HTTP");
    }
}

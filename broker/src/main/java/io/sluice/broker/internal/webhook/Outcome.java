package io.sluice.broker.internal.webhook;

import io.netty.handler.codec.DateFormatter;
import java.math.BigDecimal;
import java.net.ConnectException;
import java.net.ProtocolException;
import java.net.http.HttpConnectTimeoutException;
import java.nio.channels.UnresolvedAddressException;
import java.security.cert.CertificateException;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;

/**
 * How a post ended.
 *
 * @param reason for the listing, the log and a dead letter. It is always in our own words, since a reply or an
 *     exception's message could repeat a secret.
 * @param pauseMillis the least time until the queue's next post
 */
record Outcome(Kind kind, String reason, long pauseMillis) {
    private static final long MAX_PAUSE_MILLIS = TimeUnit.HOURS.toMillis(1);
    private static final int MAX_CAUSES = 16;

    /** The pause keeps the queue's next events from filling the memory again. */
    static final Outcome STALLED = new Outcome(
            Kind.TIMEOUT,
            "the endpoint stopped reading while the broker was short of memory",
            TimeUnit.SECONDS.toMillis(30));

    static final Outcome CUT_OFF = new Outcome(Kind.UNREACHABLE, "the connection ended without an answer", 0);

    enum Kind {
        DELIVERED,
        REJECTED,
        TIMEOUT,
        UNREACHABLE;

        /** In the metrics. */
        String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** {@code retryAfter} is that header's value, or empty. */
    static Outcome ofAnswer(int status, String retryAfter, long nowMillis) {
        if (status / 100 == 2) {
            return new Outcome(Kind.DELIVERED, "", 0);
        }
        String reason = "HTTP " + status + (status / 100 == 3 ? ", and redirects are not followed" : "");
        return new Outcome(Kind.REJECTED, reason, pauseOf(retryAfter.strip(), nowMillis));
    }

    static Outcome ofTimeout(long millis) {
        String seconds = BigDecimal.valueOf(millis, 3).stripTrailingZeros().toPlainString();
        return new Outcome(Kind.TIMEOUT, "no answer within " + seconds + " s", 0);
    }

    static Outcome ofFailure(Throwable failure) {
        String reason;
        if (has(failure, UnresolvedAddressException.class)) {
            reason = "the host's name was not found";
        } else if (has(failure, HttpConnectTimeoutException.class)) {
            reason = "no connection within " + PostClient.CONNECT_TIMEOUT.toSeconds() + " s";
        } else if (has(failure, CertificateException.class)) {
            reason = "the endpoint's certificate is not trusted, or is not for its host";
        } else if (has(failure, SSLException.class)) {
            reason = "TLS failed";
        } else if (has(failure, ConnectException.class)) {
            reason = "cannot connect";
        } else if (has(failure, ProtocolException.class)) {
            reason = "the answer is not valid HTTP";
        } else {
            return CUT_OFF;
        }
        return new Outcome(Kind.UNREACHABLE, reason, 0);
    }

    /** Takes seconds or a date. Anything else asks for no pause. */
    private static long pauseOf(String retryAfter, long nowMillis) {
        double millis = retryAfter.matches("[0-9]+(\\.[0-9]+)?")
                ? Double.parseDouble(retryAfter) * 1000
                : Optional.ofNullable(DateFormatter.parseHttpDate(retryAfter))
                        .map(date -> (double) (date.toInstant().toEpochMilli() - nowMillis))
                        .orElse(0.0);
        return (long) Math.max(0, Math.min((double) MAX_PAUSE_MILLIS, millis));
    }

    private static boolean has(Throwable failure, Class<? extends Throwable> cause) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .limit(MAX_CAUSES)
                .anyMatch(cause::isInstance);
    }
}

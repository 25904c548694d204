package io.sluice.broker.internal.protocol.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.broker.internal.protocol.ClientText;
import io.sluice.broker.internal.queue.ReplayEnd;
import io.sluice.client.internal.Storage;
import io.sluice.core.internal.util.Quantities;
import io.sluice.core.internal.value.Instants;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;

/** Sizes, ages and times in requests, which are written as the commands take them. {@code name} is for the error. */
final class Amounts {
    private static final Pattern OFFSET = Pattern.compile("[0-9]{1,18}");

    private Amounts() {}

    static long bytes(String name, String text) {
        try {
            // A program writes back the number that it was given, however long.
            return isOffset(text) ? Long.parseLong(text) : Quantities.parseSize(ClientText.excerpt(text));
        } catch (IllegalArgumentException e) {
            throw HttpError.badRequest(name + ": " + e.getMessage());
        }
    }

    static long millis(String name, String text) {
        try {
            return Quantities.parseDuration(ClientText.excerpt(text)).toMillis();
        } catch (IllegalArgumentException e) {
            throw HttpError.badRequest(name + ": " + e.getMessage());
        }
    }

    static boolean isOffset(String text) {
        return OFFSET.matcher(text).matches();
    }

    /** A time, or an age that counts from now on. */
    static long futureTime(String name, String text, long nowMillis) {
        return time(text, nowMillis, 1, name + " is a time like 2026-03-01T09:00:00Z, or an age like 15min or 7d");
    }

    /** Where a replay or a new queue starts. */
    static Storage.Replay start(String text, long nowMillis) {
        if (text.equals("earliest") || isOffset(text)) {
            return new Storage.FromOffset(false, isOffset(text) ? Long.parseLong(text) : 0, 0);
        }
        return new Storage.FromTime(time(
                text,
                nowMillis,
                -1,
                "from is earliest or an offset, a time like 2026-03-01T09:00:00Z, or an age like 15min"));
    }

    static ReplayEnd end(String text, long nowMillis) {
        if (text.equals("now") || isOffset(text)) {
            return isOffset(text) ? new ReplayEnd.AtOffset(Long.parseLong(text)) : new ReplayEnd.Now();
        }
        return new ReplayEnd.AtTime(time(
                text,
                nowMillis,
                -1,
                "until is now, an offset, a time like 2026-03-01T09:00:00Z, or an age like 15min"));
    }

    /** Is never 0, which stands for no time. */
    private static long time(String text, long nowMillis, int signOfAge, String usage) {
        // In a query, the + of a time zone that was not encoded arrives as a space.
        byte[] bytes = (text.contains("T") ? text.replace(' ', '+') : text).getBytes(UTF_8);
        long micros = Instants.parse(bytes, 0, bytes.length);
        try {
            return Math.max(
                    1,
                    micros != Instants.INVALID
                            ? TimeUnit.MICROSECONDS.toMillis(micros)
                            : nowMillis
                                    + signOfAge * Quantities.parseDuration(text).toMillis());
        } catch (IllegalArgumentException e) {
            throw HttpError.badRequest(usage + "; not '" + ClientText.excerpt(text) + "'");
        }
    }
}

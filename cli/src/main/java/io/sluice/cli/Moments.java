package io.sluice.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.core.internal.value.Instants;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import picocli.CommandLine;

/** Times, and places in the history, as people write them. A text that is neither gets {@link IllegalArgumentException}. */
final class Moments {
    private Moments() {}

    /** Reads an option's value that is its one word, an offset, a time, or an age. */
    static <T> T position(
            String option,
            String word,
            String text,
            Supplier<T> named,
            LongFunction<T> atOffset,
            Function<Instant, T> atTime) {
        if (text.equalsIgnoreCase(word)) {
            return named.get();
        }
        if (text.matches("[0-9]{1,18}")) {
            return atOffset.apply(Long.parseLong(text));
        }
        return timeOrAge(
                text,
                atTime,
                age -> atTime.apply(Instant.now().minus(age)),
                option + " is " + word + ", an offset, a time like 2026-03-01T09:00:00Z, or an age like 15min");
    }

    static <T> T timeOrAge(String text, Function<Instant, T> time, Function<Duration, T> age, String expected) {
        byte[] bytes = text.getBytes(UTF_8);
        long micros = Instants.parse(bytes, 0, bytes.length);
        try {
            return micros != Instants.INVALID
                    ? time.apply(Instant.EPOCH.plus(micros, ChronoUnit.MICROS))
                    : age.apply(new Quantities.Seconds().convert(text));
        } catch (CommandLine.TypeConversionException e) {
            throw new IllegalArgumentException(expected + "; not '" + text + "'", e);
        }
    }
}

package io.sluice.cli;

import static io.sluice.core.internal.util.Quantities.parseDuration;
import static io.sluice.core.internal.util.Quantities.parseSize;

import java.time.Duration;
import java.util.function.Supplier;
import picocli.CommandLine;

/** Sizes and times as people write them in options. */
final class Quantities {
    private Quantities() {}

    static final class Size implements CommandLine.ITypeConverter<Long> {
        @Override
        public Long convert(String text) {
            return converting(() -> parseSize(text));
        }
    }

    static final class Seconds implements CommandLine.ITypeConverter<Duration> {
        @Override
        public Duration convert(String text) {
            return converting(() -> parseDuration(text));
        }
    }

    private static <T> T converting(Supplier<T> parse) {
        try {
            return parse.get();
        } catch (IllegalArgumentException e) {
            throw new CommandLine.TypeConversionException(e.getMessage());
        }
    }
}

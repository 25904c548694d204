package io.sluice.cli;

import java.time.Duration;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine;

/** Sizes and times as people write them in options. */
final class Quantities {
    private Quantities() {}

    static final class Size implements CommandLine.ITypeConverter<Long> {
        @Override
        public Long convert(String text) {
            Matcher size =
                    Pattern.compile("(?i)([0-9]{1,12}) ?(?:([kmg])i?)?b?").matcher(text);
            if (!size.matches()) {
                throw new CommandLine.TypeConversionException(
                        "'" + text + "' is not a size; write one like 65536, 512k or 8m");
            }
            int shift = size.group(2) == null
                    ? 0
                    : 10 * (1 + "kmg".indexOf(size.group(2).toLowerCase(Locale.ROOT)));
            return (long) Math.scalb(Double.parseDouble(size.group(1)), shift);
        }
    }

    static final class Seconds implements CommandLine.ITypeConverter<Duration> {
        @Override
        public Duration convert(String text) {
            long millis = text.matches("([0-9]{1,9}(\\.[0-9]*)?|\\.[0-9]+)s?")
                    ? Math.round(1000 * Double.parseDouble(text.replace("s", "")))
                    : 0;
            if (millis == 0) {
                throw new CommandLine.TypeConversionException(
                        "'" + text + "' is not a positive number of seconds, like 2 or 0.5");
            }
            return Duration.ofMillis(millis);
        }
    }
}

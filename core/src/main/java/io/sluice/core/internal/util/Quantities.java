package io.sluice.core.internal.util;

import java.time.Duration;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Sizes and times as people write them. A text that is not one gets an {@link IllegalArgumentException}. */
public final class Quantities {
    private static final Pattern SIZE = Pattern.compile("(?i)([0-9]{1,12}) ?(?:([kmgt])i?)?b?");
    private static final Pattern TIME = Pattern.compile("(?i)([0-9]+(?:\\.[0-9]*)?|\\.[0-9]+) ?(ms|s|min|m|h|d|)");

    /** Far beyond any use, and still safe to add to a timestamp. */
    private static final long TOO_LONG_MILLIS = Duration.ofDays(1_000_000_000).toMillis();

    private Quantities() {}

    /** In bytes. */
    public static long parseSize(String text) {
        Matcher size = SIZE.matcher(text);
        if (!size.matches()) {
            throw new IllegalArgumentException("'" + text + "' is not a size; write one like 65536, 512k or 8m");
        }
        int shift = size.group(2) == null
                ? 0
                : 10 * (1 + "kmgt".indexOf(size.group(2).toLowerCase(Locale.ROOT)));
        return (long) Math.scalb(Double.parseDouble(size.group(1)), shift);
    }

    /** At least a millisecond. A number without a unit is seconds. */
    public static Duration parseDuration(String text) {
        Matcher time = TIME.matcher(text);
        long millis = time.matches() ? Math.round(Double.parseDouble(time.group(1)) * millisOf(time.group(2))) : 0;
        if (millis == 0 || millis >= TOO_LONG_MILLIS) {
            throw new IllegalArgumentException("'" + text
                    + "' is not a positive number of seconds, like 2 or 0.5, or a time like 100ms, 5min, 24h or 7d");
        }
        return Duration.ofMillis(millis);
    }

    private static long millisOf(String unit) {
        return switch (unit.toLowerCase(Locale.ROOT)) {
            case "ms" -> 1;
            case "m", "min" -> 60_000;
            case "h" -> 3_600_000;
            case "d" -> 86_400_000;
            default -> 1000;
        };
    }
}

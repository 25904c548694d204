package io.sluice.cli.internal.report;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Numbers as people read them, and lines of a name and a value. */
public final class Figures {
    /** In a row of a listing. */
    static final int MAX_FILTER_LENGTH = 200;

    private static final List<String> BYTE_UNITS = List.of("B", "KiB", "MiB", "GiB", "TiB");

    private record TimeUnit(String name, long millis) {}

    private static final List<TimeUnit> TIME_UNITS = List.of(
            new TimeUnit("d", 86_400_000),
            new TimeUnit("h", 3_600_000),
            new TimeUnit("min", 60_000),
            new TimeUnit("s", 1000));

    private Figures() {}

    static String line(String name, String value) {
        return String.format(Locale.ROOT, "%-15s%s", name, value);
    }

    static String count(Answer number) {
        return count(number.count());
    }

    static String count(long number) {
        return String.format(Locale.ROOT, "%,d", number);
    }

    /** Like "1 event" or "1,200 events". */
    public static String counted(long number, String noun) {
        return count(number) + " " + noun + (number == 1 ? "" : "s");
    }

    /** As an option would give it, like "250ms" or "1.5h". */
    static String time(@Nullable Duration time, String none) {
        if (time == null) {
            return none;
        }
        for (TimeUnit unit : TIME_UNITS) {
            if (time.toMillis() >= unit.millis()) {
                return BigDecimal.valueOf(time.toMillis())
                                .divide(BigDecimal.valueOf(unit.millis()), 1, RoundingMode.HALF_UP)
                                .stripTrailingZeros()
                                .toPlainString()
                        + unit.name();
            }
        }
        return time.toMillis() + "ms";
    }

    static String inPlaceOfFilter(String set) {
        return "(the set " + set + ")";
    }

    static String bytes(long bytes) {
        int power =
                Math.min(BYTE_UNITS.size() - 1, (Long.SIZE - 1 - Long.numberOfLeadingZeros(Math.max(1, bytes))) / 10);
        return String.format(
                Locale.ROOT,
                power == 0 ? "%.0f %s" : "%.1f %s",
                Math.scalb((double) bytes, -10 * power),
                BYTE_UNITS.get(power));
    }

    static long sum(Answer counts) {
        return counts.names().stream()
                .mapToLong(name -> counts.get(name).count())
                .sum();
    }

    /** Like "3 (2 native, 1 http)". */
    static String breakdown(Answer counts) {
        String parts = counts.names().stream()
                .filter(name -> counts.get(name).count() > 0)
                .map(name -> count(counts.get(name)) + " " + name.replace('_', ' '))
                .collect(Collectors.joining(", "));
        return count(sum(counts)) + (parts.isEmpty() ? "" : " (" + parts + ")");
    }
}

package io.sluice.cli.internal.report;

import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** Numbers as people read them, and lines of a name and a value. */
final class Figures {
    private static final List<String> BYTE_UNITS = List.of("B", "KiB", "MiB", "GiB", "TiB");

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

package io.sluice.bench.internal;

import static java.util.stream.Collectors.joining;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** Figures under named columns. A row may stop short. */
record Table(String name, String title, List<String> columns, List<List<Object>> rows) {
    private static final MathContext SHOWN_DIGITS = new MathContext(3);

    Table(String name, String title, String... columns) {
        this(name, title, List.of(columns), new ArrayList<>());
    }

    /** Measured figures get three digits, which is more than a shared machine repeats. */
    static String format(Object cell) {
        if (cell instanceof Double figure && Double.isFinite(figure)) {
            BigDecimal rounded = BigDecimal.valueOf(figure).round(SHOWN_DIGITS);
            return Math.abs(figure) >= 1000 ? format(rounded.longValue()) : rounded.toPlainString();
        }
        return cell instanceof Integer || cell instanceof Long
                ? String.format(Locale.ROOT, "%,d", ((Number) cell).longValue())
                : cell.toString();
    }

    String toMarkdown() {
        List<List<String>> lines = new ArrayList<>(List.of(columns));
        rows.forEach(row -> lines.add(IntStream.range(0, columns.size())
                .mapToObj(i -> i < row.size() ? format(row.get(i)) : "")
                .toList()));
        int[] widths = IntStream.range(0, columns.size())
                .map(i -> lines.stream()
                        .mapToInt(line -> line.get(i).length())
                        .max()
                        .orElseThrow())
                .toArray();
        lines.add(1, Arrays.stream(widths).mapToObj("-"::repeat).toList());
        return lines.stream()
                .map(line -> IntStream.range(0, widths.length)
                        .mapToObj(i ->
                                line.get(i) + " ".repeat(widths[i] - line.get(i).length()))
                        .collect(joining(" | ", "| ", " |\n")))
                .collect(joining("", title + "\n\n", "\n"));
    }
}

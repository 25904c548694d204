package io.sluice.cli.internal.files;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A CSV's separator, and its header row under any title.
 *
 * @param headerRow as it came, with its line end
 */
record CsvLayout(char separator, long headerLine, List<String> names, String headerRow) {
    static final int MAX_ROWS_ABOVE_HEADER = 20;

    private static final String SEPARATORS = ",\t;|";
    private static final int SAMPLED_ROWS = 3 * MAX_ROWS_ABOVE_HEADER;
    private static final Pattern EXCEL_HINT = Pattern.compile("\"?sep=([^\"\r\n])\"?[\r\n]");

    private record Row(long line, String text, List<String> cells) {
        long filled() {
            // A table's first column often has no name.
            return cells.stream().skip(1).filter(cell -> !cell.isEmpty()).count() + 1;
        }

        /** Or a date. */
        boolean hasNumber() {
            return cells.stream().anyMatch(cell -> cell.matches("[-+]?[0-9][-+0-9.,/: TZ]*"));
        }
    }

    static boolean hasSeparator(String line) {
        return line.chars().anyMatch(c -> SEPARATORS.indexOf(c) >= 0);
    }

    /** Null for a file with no rows. {@code given} is the separator, if the user or the file's name gives one. */
    static @Nullable CsvLayout of(Source source, @Nullable Character given, long headerLine) throws IOException {
        while (!showsHeader(source.wholeLines(), headerLine) && source.lookFurther()) {
            // The head has grown.
        }
        Matcher hint = EXCEL_HINT.matcher(source.head());
        long firstLine = Math.max(headerLine, hint.lookingAt() ? 2 : 1);
        String candidates = given != null ? given.toString() : hint.lookingAt() ? hint.group(1) : SEPARATORS;
        char separator = candidates.charAt(0);
        List<Row> rows = sample(source, separator, firstLine);
        for (char other : candidates.substring(1).toCharArray()) {
            List<Row> otherRows = source.head().indexOf(other) < 0 ? List.of() : sample(source, other, firstLine);
            if (regularity(otherRows) > regularity(rows)) {
                separator = other;
                rows = otherRows;
            }
        }
        if (rows.isEmpty()) {
            return null;
        }
        int at = headerLine > 0 ? 0 : headerAmong(rows);
        Row header = rows.get(at);
        if (at > 0) {
            source.warn("line " + header.line + " is taken for the header row; --header-row chooses another");
        }
        List<String> names = header.cells.stream().map(Cells::trim).toList();
        Set<String> seen = new HashSet<>();
        names.stream()
                .filter(name -> !name.isEmpty() && !seen.add(name))
                .findFirst()
                .ifPresent(name -> source.warn("two columns are named '" + name + "', and filters see only the last"));
        return new CsvLayout(
                separator, header.line, names, header.text + (source.head().contains("\r\n") ? "\r\n" : "\n"));
    }

    /** A slow pipe is waited on for no more than it takes to tell a header from a title. */
    private static boolean showsHeader(String head, long headerLine) {
        return headerLine > 0
                ? head.lines().count() > headerLine
                : head.lines().filter(CsvLayout::hasSeparator).count() > 1
                        || head.lines().count() > MAX_ROWS_ABOVE_HEADER;
    }

    private static List<Row> sample(Source source, char separator, long firstLine) throws IOException {
        List<Row> rows = new ArrayList<>();
        Cells cells = new Cells(separator);
        try (InputStream text = source.preview()) {
            RowSplitter splitter = new RowSplitter(source.name, separator, chunk -> {
                for (int i = 0; i < chunk.events.size() && rows.size() < SAMPLED_ROWS; i++) {
                    try {
                        if (chunk.line(i) >= firstLine && !Cells.areBlank(cells.of(chunk, i))) {
                            rows.add(new Row(chunk.line(i), requireNonNull(chunk.text(i)), cells.of(chunk, i)));
                        }
                    } catch (Cells.BadRow e) {
                        // It counts against this separator, and the real reading reports it.
                    }
                }
            });
            splitter.runWhile(text, () -> rows.size() < SAMPLED_ROWS);
        } catch (IOException e) {
            if (rows.isEmpty()) {
                throw e;
            }
        }
        return rows;
    }

    /** How well the rows form a table: by how many have the usual width, and then by that width. */
    private static double regularity(List<Row> rows) {
        int width = usualWidth(rows);
        // Counted from the header, or decimal commas could outvote the separator of a file whose rows are ragged.
        boolean hasHeader = width > 1 && rows.get(headerAmong(rows)).cells.size() > 1;
        return hasHeader
                ? rows.stream().filter(row -> row.cells.size() == width).count() + 1 - 1.0 / width
                : 0;
    }

    private static int usualWidth(List<Row> rows) {
        Map<Integer, Integer> counts = new TreeMap<>(Comparator.reverseOrder());
        rows.forEach(row -> counts.merge(row.cells.size(), 1, Integer::sum));
        return counts.isEmpty()
                ? 0
                : Collections.max(counts.entrySet(), Map.Entry.comparingByValue())
                        .getKey();
    }

    /** The first row that is about as wide as the table, if it could be one of names. Otherwise the very first. */
    private static int headerAmong(List<Row> rows) {
        int width = usualWidth(rows);
        long mostFilled = rows.stream()
                .filter(row -> row.cells.size() == width)
                .mapToLong(Row::filled)
                .max()
                .orElse(0);
        for (int at = 0; at < Math.min(rows.size() - 1, MAX_ROWS_ABOVE_HEADER + 1); at++) {
            Row row = rows.get(at);
            boolean standsApart =
                    rows.get(at + 1).line > row.line + row.text.lines().count();
            boolean isTitle = 2 * row.filled() <= mostFilled
                    || (row.filled() < mostFilled && hasNamesOverNumbers(rows, mostFilled))
                    || (row.text.startsWith("#") && row.cells.size() != width)
                    || (standsApart && row.filled() < mostFilled && row.cells.size() < width);
            if (!isTitle) {
                return row.cells.get(0).matches("(?s)[-+]?[0-9].*") && row.hasNumber() ? 0 : at;
            }
        }
        return 0;
    }

    /** Whether the first full row has no number, and all the full rows under it have one. */
    private static boolean hasNamesOverNumbers(List<Row> rows, long mostFilled) {
        List<Row> full = rows.stream().filter(row -> row.filled() == mostFilled).toList();
        return full.size() > 1
                && !full.get(0).hasNumber()
                && full.stream().skip(1).allMatch(Row::hasNumber);
    }
}

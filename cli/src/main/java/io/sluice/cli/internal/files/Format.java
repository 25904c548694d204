package io.sluice.cli.internal.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.sluice.core.internal.read.JsonScanner;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/** What a record is. */
public enum Format {
    /** A line. */
    JSONL,
    /** An element of an array, or one of several values in a row, laid out in any way. */
    JSON,
    CSV,
    TSV;

    /** By the file's name and its first lines. */
    static Format of(Source source) throws IOException {
        if (source.hasExtension(".csv", ".tsv")) {
            return source.hasExtension(".tsv") ? TSV : CSV;
        }
        String first = firstLines(source, 1).stream().findFirst().orElse("");
        boolean namedAsLines = source.hasExtension(".jsonl", ".ndjson");
        if (first.startsWith("{")) {
            return isJson(first) || !spansOrSharesLines(first, firstLines(source, 2)) ? JSONL : JSON;
        }
        if (first.startsWith("[")) {
            return opensArray(first, namedAsLines, source.head().strip().equals(first)) ? JSON : JSONL;
        }
        boolean looksLikeJson =
                namedAsLines || source.hasExtension(".json") || source.head().contains("\n{") || isJson(first);
        return !looksLikeJson
                        && firstLines(source, CsvLayout.hasSeparator(first) ? 1 : 3).stream()
                                .anyMatch(CsvLayout::hasSeparator)
                ? CSV
                : JSONL;
    }

    /** Otherwise the first line is just a broken one. */
    private static boolean spansOrSharesLines(String first, List<String> lines) {
        boolean isLine = lines.size() > 1 && lines.get(1).startsWith("{") && !first.endsWith("[");
        return !isLine || first.matches("(?s).*}\\s*(,|,?\\s*\\{.*})");
    }

    /** Otherwise the bracket starts a line that is an array by itself, or a line of a log. */
    private static boolean opensArray(String first, boolean namedAsLines, boolean isOnlyLine) {
        return first.matches("(?s)\\[\\s*(\\{.*)?")
                ? !(namedAsLines && first.endsWith("]") && !isOnlyLine)
                : first.endsWith(",") || (isOnlyLine && !namedAsLines && isJson(first));
    }

    /** Those that are neither blank nor comments. It waits for no more, so that a slow pipe's first record is not held up. */
    private static List<String> firstLines(Source source, int count) throws IOException {
        while (wholeLines(source).count() < count && source.lookFurther()) {
            // The head has grown.
        }
        return wholeLines(source)
                .limit(Math.max(count, CsvLayout.MAX_ROWS_ABOVE_HEADER))
                .toList();
    }

    private static Stream<String> wholeLines(Source source) {
        return source.wholeLines()
                .lines()
                .map(String::strip)
                .filter(line -> !line.isEmpty() && !line.startsWith("//") && !line.startsWith("```"));
    }

    private static boolean isJson(String line) {
        return new JsonScanner().isValid(line.getBytes(ISO_8859_1), 0, line.length());
    }
}

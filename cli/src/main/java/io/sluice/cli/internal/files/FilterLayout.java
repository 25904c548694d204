package io.sluice.cli.internal.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * What the heading of a filters file says, as a spreadsheet has one over its columns.
 *
 * @param headingLine 0 if the file has none among its first lines
 * @param heading empty if the file has none
 * @param firstLine the first that is neither blank nor a comment
 * @param isReversed whether the filter comes before the id
 */
record FilterLayout(
        RowSyntax syntax, long headingLine, String heading, long firstLine, char separator, boolean isReversed) {
    private static final String FILTER = cell("filter|where|selector|condition");
    private static final String MORE = "(?:[\t,;].*)?";
    private static final Pattern ID_FIRST = Pattern.compile("(?is)" + cell("[^\t,;\"]*+") + "[\t,;]" + FILTER + MORE);
    private static final Pattern FILTER_FIRST = Pattern.compile("(?is)" + FILTER + "[\t,;]" + cell("\\w++") + MORE);
    private static final Pattern NAMES_ID = Pattern.compile("(?is)(?:[^\t,;]*+[\t,;])?" + cell("id") + MORE);

    static FilterLayout of(Source source, RowSyntax syntax) {
        List<String> lines = source.wholeLines()
                .lines()
                .limit(CsvLayout.MAX_ROWS_ABOVE_HEADER + 1)
                .map(line -> new String(line.getBytes(ISO_8859_1), UTF_8))
                .toList();
        long firstLine = 0;
        boolean hasFilterAbove = false;
        for (int at = 0; at < lines.size(); at++) {
            String line = lines.get(at);
            if (line.isEmpty()
                    || line.startsWith("```")
                    || syntax.startsComment(line.charAt(0))
                    || FilterChecks.isSkipped(line)) {
                continue;
            }
            firstLine = firstLine == 0 ? at + 1 : firstLine;
            // Below a filter, "r2,condition" is a filter on a boolean field.
            if (hasFilterAbove ? isHeadingWithId(line) : mayBeHeading(line)) {
                char separator = line.replaceFirst("^[^\t,;]*", "").charAt(0);
                return new FilterLayout(
                        syntax,
                        at + 1,
                        line,
                        firstLine,
                        separator,
                        !ID_FIRST.matcher(line).matches());
            }
            hasFilterAbove = hasFilterAbove || !FilterChecks.isTitle(line, withoutHeading(syntax, 0));
        }
        return withoutHeading(syntax, firstLine);
    }

    static FilterLayout withoutHeading(RowSyntax syntax, long firstLine) {
        return new FilterLayout(syntax, 0, "", firstLine, '\t', false);
    }

    /** Files that were joined repeat their headings. */
    boolean isHeading(String line) {
        return line.equals(heading) || isHeadingWithId(line);
    }

    private static boolean isHeadingWithId(String line) {
        // Most lines are spared the patterns.
        return (startsWithId(line, 0) || startsWithId(line, endOfFirstCell(line) + 1))
                && NAMES_ID.matcher(line).matches()
                && mayBeHeading(line);
    }

    private static boolean startsWithId(String line, int from) {
        int at = from;
        while (at < line.length() && (line.charAt(at) == ' ' || line.charAt(at) == '"')) {
            at++;
        }
        return line.regionMatches(true, at, "id", 0, 2);
    }

    private static int endOfFirstCell(String line) {
        int at = 0;
        while (at < line.length() && "\t,;".indexOf(line.charAt(at)) < 0) {
            at++;
        }
        return at;
    }

    private static boolean mayBeHeading(String line) {
        return ID_FIRST.matcher(line).matches() || FILTER_FIRST.matcher(line).matches();
    }

    private static String cell(String content) {
        return " *+\"?(?:" + content + ") *\"? *";
    }

    static boolean hasMoreColumns(String heading) {
        return Stream.of(heading.split("[\t,;]")).skip(2).anyMatch(name -> !name.matches("[\" ]*"));
    }
}

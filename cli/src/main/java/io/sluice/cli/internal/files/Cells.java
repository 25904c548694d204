package io.sluice.cli.internal.files;

import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.CsvRecordHandler;
import de.siegmar.fastcsv.reader.FieldModifier;
import java.util.List;

/** Cuts one row of a CSV into its cells, without the spaces around them. One thread owns it. */
final class Cells {
    /** A row that has no cells to give. */
    static final class BadRow extends Exception {
        private static final long serialVersionUID = 1L;

        BadRow(String cause) {
            super(cause, null, false, false);
        }
    }

    private static final int MAX_CELLS = 16_384;

    private final CsvRecordHandler handler =
            CsvRecordHandler.of(limits -> limits.maxFields(MAX_CELLS).fieldModifier(new FieldModifier() {
                @Override
                public String modify(long line, int column, boolean quoted, String cell) {
                    return quoted ? cell : trim(cell);
                }
            }));
    private final CsvReader.CsvReaderBuilder strict;

    /** It is slower, so it gets only the rows that need it. */
    private final CsvReader.CsvReaderBuilder padded;

    Cells(char separator) {
        this.strict = CsvReader.builder().fieldSeparator(separator).skipEmptyLines(false);
        this.padded = CsvReader.builder()
                .fieldSeparator(separator)
                .skipEmptyLines(false)
                .trimWhitespacesAroundQuotes(true);
    }

    /** Also of no-break spaces, and of the mark that joining two files leaves. */
    static String trim(String text) {
        int from = 0;
        int to = text.length();
        while (from < to && isPadding(text.charAt(from))) {
            from++;
        }
        while (from < to && isPadding(text.charAt(to - 1))) {
            to--;
        }
        return text.substring(from, to);
    }

    static boolean areBlank(List<String> cells) {
        return cells.stream().allMatch(String::isEmpty);
    }

    List<String> of(Chunk rows, int record) throws BadRow {
        String row = rows.text(record);
        if (row == null) {
            throw new BadRow(rows.fault(record));
        }
        try {
            boolean mayBePadded = row.indexOf('"') >= 0 && (row.contains(" \"") || row.contains("\" "));
            return (mayBePadded ? padded : strict)
                    .ofSingleCsvRecord(handler, row)
                    .getFields();
        } catch (CsvParseException e) {
            long lines = row.lines().count();
            throw new BadRow(
                    lines > 1
                            ? "a quote is left open, which takes in the next " + (lines - 1) + " lines"
                            : row.indexOf('"') >= 0
                                    ? "text follows a cell's closing quote; quote the whole cell, and double the quotes inside it"
                                    : "the row is beyond the limit of " + MAX_CELLS + " cells");
        }
    }

    private static boolean isPadding(char c) {
        return c == ' ' || c == '\t' || c == '\u00A0' || c == '\uFEFF';
    }
}

package io.sluice.cli.io;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import de.siegmar.fastcsv.reader.CsvParseException;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.CsvRecord;
import io.sluice.core.internal.read.EventBatch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Turns the rows under a header row into JSON objects of strings. Bytes are read as chars one to one, so they pass
 * through unchanged, and a row that is not UTF-8 is found by the same check as any other bad record.
 */
final class CsvSplitter {
    private final Source source;
    private final char separator;
    private final Consumer<Chunk> chunks;
    private final OriginalLines lines;
    private final StringBuilder json = new StringBuilder();
    private final List<String> keys = new ArrayList<>();
    private byte[] headerRow = {};
    private @Nullable Chunk chunk;

    CsvSplitter(Source source, char separator, Consumer<Chunk> chunks) {
        this.source = source;
        this.separator = separator;
        this.chunks = chunks;
        this.lines = new OriginalLines(source.stream, this::passOn);
    }

    /** Whichever of comma, tab and semicolon the header row has most of, outside quotes. */
    static char separatorOf(String header) {
        String unquoted = header.replaceAll("\"[^\"]*\"", "");
        return Stream.of(',', '\t', ';')
                .max(Comparator.comparingLong(candidate ->
                        unquoted.chars().filter(c -> c == candidate).count()))
                .orElseThrow();
    }

    void run() throws IOException {
        long lastLine = 0;
        try (CsvReader<CsvRecord> rows = CsvReader.builder()
                .fieldSeparator(separator)
                .allowExtraFields(true)
                .allowMissingFields(true)
                .allowExtraCharsAfterClosingQuote(true)
                .ofCsvRecord(lines)) {
            for (CsvRecord row : rows) {
                int lineBreaks = row.getFields().stream()
                        .mapToInt(OriginalLines::countLineBreaks)
                        .sum();
                take(row, lines.take(row.getStartingLineNumber(), lineBreaks + 1), lineBreaks);
                lastLine = row.getStartingLineNumber() + lineBreaks;
            }
            if (lastLine == 1 && !source.hasExtension(".csv", ".tsv")) {
                chunk().addFault(1, "this is not JSON, and as CSV it is a header row with no records");
            }
        } catch (UncheckedIOException e) {
            throw requireNonNull(e.getCause());
        } catch (CsvParseException e) {
            chunk().addFault(
                            lastLine + 1,
                            "the row is beyond the limit of 16 MiB or 16,384 cells, so the rest of the file is not read; is a quote left open?");
        } finally {
            passOn();
        }
    }

    private void take(CsvRecord row, String original, int lineBreaks) {
        long line = row.getStartingLineNumber();
        if (row.getFieldCount() != keys.size() && row.getFields().stream().allMatch(String::isBlank)) {
            return;
        }
        if (keys.isEmpty()) {
            row.getFields().forEach(name -> keys.add(quote(new StringBuilder(), name.trim()) + ":"));
            headerRow = (original + (source.head.contains("\r\n") ? "\r\n" : "\n")).getBytes(ISO_8859_1);
            chunk();
        } else if (lineBreaks > 0 && original.chars().filter(c -> c == '"').count() % 2 == 1) {
            chunk().addFault(line, "a quote is left open, which takes in the next " + lineBreaks + " lines");
        } else if (hasTextAfterClosingQuote(original)) {
            chunk().addFault(
                            line,
                            "text follows a cell's closing quote; quote the whole cell, and double the quotes inside it");
        } else if (row.getFieldCount() != keys.size()) {
            chunk().addFault(
                            line,
                            "the row has " + row.getFieldCount() + (row.getFieldCount() == 1 ? " cell" : " cells")
                                    + ", and the header row " + keys.size());
        } else {
            json.setLength(0);
            for (int i = 0; i < keys.size(); i++) {
                quote(json.append(i == 0 ? '{' : ',').append(keys.get(i)), row.getField(i));
            }
            json.append('}');
            chunk().add(line, append(json.toString()), json.length(), append(original), original.length());
        }
    }

    /** The parser would drop such a cell's quotes, or else give up on the whole file. */
    private boolean hasTextAfterClosingQuote(String row) {
        for (int open = row.indexOf('"'); open >= 0; open = row.indexOf('"', open + 1)) {
            if (open == 0 || row.charAt(open - 1) == separator) {
                do {
                    open = row.indexOf('"', open + 1) + 1;
                } while (open > 0 && row.startsWith("\"", open));
                if (open == 0 || open == row.length() || row.charAt(open) != separator) {
                    return open > 0 && open < row.length();
                }
            }
        }
        return false;
    }

    private static StringBuilder quote(StringBuilder out, String text) {
        JsonStringEncoder.getInstance().quoteAsString(text, out.append('"'));
        return out.append('"');
    }

    private int append(String text) {
        return chunk().events.append(text.getBytes(ISO_8859_1), 0, text.length());
    }

    private Chunk chunk() {
        if (chunk == null) {
            chunk = new Chunk(source.name, new EventBatch(Chunk.TOPIC.clone(), Chunk.TOPIC.length, 16), 16, headerRow);
        }
        return chunk;
    }

    private void passOn() {
        Chunk full = chunk;
        chunk = null;
        if (full != null) {
            chunks.accept(full);
        }
    }
}

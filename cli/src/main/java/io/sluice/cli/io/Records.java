package io.sluice.cli.io;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;

/** Reads the records of files in chunks, in constant memory. What is read from a pipe is passed on at once. */
public final class Records {
    static final int MAX_RECORD_BYTES = 64 << 20;

    public enum Format {
        /** By the file's name and its first line. */
        AUTO,
        /** One record a line. */
        JSONL,
        /** An array of records, or records one after another, laid out in any way. */
        JSON,
        CSV,
        TSV
    }

    private final List<Path> files;
    private final Format format;

    /** No files, or {@code -}, is standard input. Throws {@link Failure} at once if a file cannot be read. */
    public Records(List<Path> files, Format format) {
        this.files = files.isEmpty() ? List.of(Source.STANDARD_INPUT) : files;
        this.format = format;
        for (Path file : files) {
            try {
                Source.readable(file);
            } catch (IOException e) {
                throw Failure.reading(file.toString(), e);
            }
        }
    }

    /** Returns false if some file could not be read to its end. That has been reported, and the others were read. */
    public boolean read(String task, boolean printsMeanwhile, Consumer<Chunk> chunks) {
        boolean whole = true;
        try (Progress progress = new Progress(task, files, printsMeanwhile)) {
            for (Path file : files) {
                try (Source source = Source.open(file, progress)) {
                    switch (format == Format.AUTO ? formatOf(source) : format) {
                        case CSV -> new CsvSplitter(source, CsvSplitter.separatorOf(source.firstLine()), chunks).run();
                        case TSV -> new CsvSplitter(source, '\t', chunks).run();
                        case JSON -> new ValueSplitter(source, chunks).run();
                        default -> new LineSplitter(source, chunks).run();
                    }
                } catch (IOException e) {
                    Stderr.error(String.valueOf(
                            Failure.reading(Source.nameOf(file), e).getMessage()));
                    whole = false;
                }
            }
        }
        return whole;
    }

    private static Format formatOf(Source source) {
        if (source.hasExtension(".csv", ".tsv")) {
            return source.hasExtension(".tsv") ? Format.TSV : Format.CSV;
        }
        String first = source.firstLine();
        boolean namedAsLines = source.hasExtension(".jsonl", ".ndjson");
        boolean objectsFollow = source.head.contains("\n{");
        if (first.equals("{")
                || first.equals("[")
                || (first.startsWith("[") && !(first.endsWith("]") && objectsFollow && namedAsLines))) {
            return Format.JSON;
        }
        boolean looksLikeJson = first.startsWith("{") || objectsFollow || namedAsLines || source.hasExtension(".json");
        return looksLikeJson || !first.matches("(?s).*[,;\t].*") ? Format.JSONL : Format.CSV;
    }
}

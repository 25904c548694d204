package io.sluice.cli.io;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.read.JsonScanner;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;

/** Reads the records of files in chunks, in constant memory. What is read from a pipe is passed on at once. */
public final class Records {
    static final int MAX_RECORD_BYTES = 64 << 20;

    private static final int SAMPLE_RECORDS = 1024;
    private static final int SAMPLE_BYTES = 4 << 20;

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
                throw Failure.onFile("read", file.toString(), e);
            }
        }
    }

    /** Returns false if some file could not be read to its end. That has been reported, and the others were read. */
    public boolean read(String task, boolean printsMeanwhile, Consumer<Chunk> chunks) {
        boolean whole = true;
        try (Progress progress = new Progress(task, files, printsMeanwhile)) {
            for (Path file : files) {
                try (Source source = Source.open(file, progress)) {
                    split(source, chunks);
                } catch (IOException e) {
                    Stderr.error(String.valueOf(
                            Failure.onFile("read", Source.nameOf(file), e).getMessage()));
                    whole = false;
                }
            }
        }
        return whole;
    }

    /** The first records, for the index to choose its access paths by; none if they cannot be read twice. */
    public EventBatch sample() {
        EventBatch sample = new EventBatch();
        if (!files.get(0).equals(Source.STANDARD_INPUT) && Files.isRegularFile(files.get(0))) {
            try (Source source = Source.open(files.get(0), new Progress("", 0))) {
                split(source, chunk -> {
                    for (int event = 0; event < chunk.events.size(); event++) {
                        if (sample.size() == SAMPLE_RECORDS || sample.usedBytes() > SAMPLE_BYTES) {
                            throw new CancellationException();
                        }
                        sample.add(chunk.events, event);
                    }
                });
            } catch (CancellationException | IOException e) {
                // There are enough, or there is a fault that the real reading will report.
            }
        }
        return sample;
    }

    private void split(Source source, Consumer<Chunk> chunks) throws IOException {
        switch (format == Format.AUTO ? formatOf(source) : format) {
            case CSV -> new CsvSplitter(source, CsvSplitter.separatorOf(source.firstLine()), chunks).run();
            case TSV -> new CsvSplitter(source, '\t', chunks).run();
            case JSON -> new ValueSplitter(source, chunks).run();
            default -> new LineSplitter(source, chunks).run();
        }
    }

    private static Format formatOf(Source source) {
        if (source.hasExtension(".csv", ".tsv")) {
            return source.hasExtension(".tsv") ? Format.TSV : Format.CSV;
        }
        String first = source.firstLine();
        boolean namedAsLines = source.hasExtension(".jsonl", ".ndjson");
        boolean objectsFollow = source.head.contains("\n{");
        boolean onlyLine = source.head.strip().equals(first);
        // Otherwise a bracket starts a line that is an array by itself, or a line of a log.
        boolean opensArray = first.matches("(?s)\\[\\s*(\\{.*)?")
                ? !(namedAsLines && first.endsWith("]") && !onlyLine)
                : first.startsWith("[") && (first.endsWith(",") || (onlyLine && !namedAsLines && isJson(first)));
        if (first.equals("{") || opensArray) {
            return Format.JSON;
        }
        boolean looksLikeJson = first.startsWith("{")
                || first.startsWith("[")
                || objectsFollow
                || namedAsLines
                || source.hasExtension(".json");
        return looksLikeJson || !first.matches("(?s).*[,;\t].*") ? Format.JSONL : Format.CSV;
    }

    private static boolean isJson(String line) {
        return new JsonScanner().isValid(line.getBytes(ISO_8859_1), 0, line.length());
    }
}

package io.sluice.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.cli.internal.files.Dialect;
import io.sluice.cli.internal.files.Format;
import io.sluice.cli.internal.files.Notation;
import io.sluice.cli.internal.files.Records;
import io.sluice.cli.internal.files.RowSyntax;
import io.sluice.cli.internal.io.Failure;
import io.sluice.cli.internal.io.Stderr;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.read.JsonScanner;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** What cannot be told from the files that a command reads records from. */
final class InputOptions {
    static final String FILES =
            "JSON Lines, JSON, or CSV with a header row, gzipped or not. Default, or -: standard input.";

    private static final int MAX_LISTED_RECORDS = 100_000;

    @Option(
            names = "--format",
            paramLabel = "FORMAT",
            description = "jsonl, json, csv, tsv or text. Default: told from the name and the first lines.")
    private @Nullable Format format;

    @Option(
            names = "--encoding",
            paramLabel = "NAME",
            description = "Such as shift_jis. UTF-8, UTF-16 and Windows-1252 need no option.")
    private @Nullable String encoding;

    @Option(
            names = "--separator",
            paramLabel = "CHAR",
            description = "Between a CSV's cells. Comma, semicolon, tab and | need no option.")
    private @Nullable String separator;

    @Option(names = "--header-row", paramLabel = "LINE", description = "The line of a CSV's column names, from 1.")
    private @Nullable Long headerLine;

    @Option(
            names = "--decimal",
            paramLabel = "MARK",
            description = "point or comma, for a CSV that leaves 1,234 in doubt.")
    private @Nullable String decimal;

    @Option(
            names = "--dates",
            paramLabel = "ORDER",
            description = "day-first or month-first, for dates like 01/02/2024.")
    private @Nullable String dates;

    @Option(names = "--as-written", description = "Rewrite none of a CSV's numbers and dates.")
    private boolean isAsWritten;

    @Mixin
    private RowOptions rows = new RowOptions();

    /** With {@code raw}, a record is a line's bytes unless the options say otherwise. */
    Records records(List<Path> files, boolean raw, int threads) {
        if (headerLine != null && headerLine < 1) {
            throw new Failure(Failure.WRONG_CALL, "--header-row counts from 1");
        }
        if (isAsWritten && (decimal != null || dates != null)) {
            throw new Failure(Failure.WRONG_CALL, "--as-written does not go with --decimal or --dates");
        }
        Dialect dialect = new Dialect(
                raw && (format == null || format == Format.JSONL) ? Format.TEXT : format,
                encoding != null ? charset(encoding) : raw ? UTF_8 : null,
                separator == null ? null : character(separator),
                headerLine == null ? 0 : headerLine,
                notation("--decimal", decimal, Map.of("point", Notation.POINT, "comma", Notation.COMMA)),
                notation(
                        "--dates", dates, Map.of("day-first", Notation.DAY_FIRST, "month-first", Notation.MONTH_FIRST)),
                isAsWritten,
                rows.syntax());
        return new Records(files, dialect, threads, Stderr::warning);
    }

    /** The first records of a file, read with no options, as JSON. Those that cannot be read are left out. */
    static List<String> jsonOf(String file) {
        InputOptions options = new InputOptions();
        List<String> records = new ArrayList<>();
        JsonScanner json = new JsonScanner();
        boolean isWhole = options.records(List.of(Path.of(file)), false, 1).read("reading", false, chunk -> {
            EventBatch events = chunk.events;
            for (int event = 0; event < events.size() && records.size() < MAX_LISTED_RECORDS; event++) {
                if (json.isValid(events.data(), events.bodyAt(event), events.bodyLength(event))) {
                    records.add(new String(events.body(event), UTF_8).replaceAll("[\\r\\n]", " "));
                } else {
                    Stderr.warning(chunk.describeFault(event));
                }
            }
        });
        if (!isWhole || records.isEmpty()) {
            throw new Failure(Failure.FAILED, "no events could be taken from " + file);
        }
        return records;
    }

    /** For a filters file that is read beside the records. It may be quoted though they are not. */
    RowSyntax filterRows() {
        RowSyntax given = rows.syntax();
        return new RowSyntax(null, given.comment(), given.isRagged());
    }

    private static Charset charset(String name) {
        try {
            return Charset.forName(name);
        } catch (IllegalArgumentException e) {
            throw new Failure(
                    Failure.WRONG_CALL,
                    "there is no encoding '" + name + "'; write one like utf-8, windows-1251 or shift_jis");
        }
    }

    private static char character(String text) {
        if (!text.matches("\\\\t|tab|[\\t -~&&[^\"]]")) {
            throw new Failure(Failure.WRONG_CALL, "--separator is tab, or one ASCII character other than a quote");
        }
        return text.length() > 1 ? '\t' : text.charAt(0);
    }

    private static @Nullable Notation notation(String option, @Nullable String given, Map<String, Notation> choices) {
        if (given != null && !choices.containsKey(given)) {
            throw new Failure(
                    Failure.WRONG_CALL,
                    option + " is " + String.join(" or ", new TreeSet<>(choices.keySet())) + ", not '" + given + "'");
        }
        return given == null ? null : choices.get(given);
    }
}

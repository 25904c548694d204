package io.sluice.cli;

import io.sluice.cli.io.Records;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The files that a command reads records from. */
final class InputOptions {
    @Option(
            names = "--format",
            paramLabel = "FORMAT",
            description = "jsonl, json, csv or tsv. Default: told from the name and the first line.")
    private Records.Format format = Records.Format.AUTO;

    @Parameters(
            paramLabel = "FILE",
            description =
                    "JSON Lines, a JSON array, or CSV with a header row, gzipped or not. Default, or -: standard input.")
    private List<Path> files = new ArrayList<>();

    /** {@code unlessGiven} is the format without {@code --format}. */
    Records records(Records.Format unlessGiven) {
        return new Records(files, format == Records.Format.AUTO ? unlessGiven : format);
    }
}

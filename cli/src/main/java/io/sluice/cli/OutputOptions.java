package io.sluice.cli;

import io.sluice.cli.internal.io.Failure;
import io.sluice.cli.internal.io.Results;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of {@code sub} that say how events are printed. */
final class OutputOptions {
    @Option(
            names = "--raw",
            description = "Print the body's bytes. Otherwise what is not JSON is printed as a JSON string.")
    boolean raw;

    @Option(names = "--envelope", description = "Print a JSON object with the topic, the headers and the body.")
    boolean envelope;

    @Option(
            names = "--output",
            paramLabel = "FORM",
            description = "With --filters or a set: events (the default), pairs, or counts on exit.")
    Results.@Nullable Form form;

    @Option(names = "--payloads", description = "With a set: print the payloads of the filters that matched.")
    boolean payloads;

    @Option(
            names = "--offsets",
            description = "Start each line with the event's offset and a tab; - for one that was not stored.")
    boolean offsets;

    /** Throws {@link Failure} for options that contradict each other. */
    void check() {
        if ((raw ? 1 : 0) + (envelope ? 1 : 0) + (form != null ? 1 : 0) > 1) {
            throw new Failure(Failure.WRONG_CALL, "give only one of --raw, --envelope and --output");
        }
        if (form != null && form != Results.Form.EVENTS && (payloads || offsets)) {
            throw new Failure(Failure.WRONG_CALL, "--output pairs and counts go with neither --payloads nor --offsets");
        }
        if (raw && payloads) {
            throw new Failure(Failure.WRONG_CALL, "--raw prints only bodies, so it does not go with --payloads");
        }
    }
}

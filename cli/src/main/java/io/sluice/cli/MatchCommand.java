package io.sluice.cli;

import static java.util.Objects.requireNonNull;

import io.sluice.cli.io.Chunk;
import io.sluice.cli.io.Failure;
import io.sluice.cli.io.FilterIds;
import io.sluice.cli.io.FiltersFile;
import io.sluice.cli.io.Records;
import io.sluice.cli.io.Results;
import io.sluice.cli.io.Stderr;
import io.sluice.cli.io.Stdout;
import io.sluice.core.internal.match.EngineProvider;
import io.sluice.core.internal.match.Job;
import io.sluice.core.internal.match.MatchPipeline;
import io.sluice.core.internal.match.Matches;
import io.sluice.core.internal.match.Registration;
import io.sluice.core.internal.plan.Plan;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.util.Heap;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Locale;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "match",
        description = {
            "Matches the records of files against one filter or many, with no broker.",
            "Records keep their order, and ids that of the filters file."
        },
        footer = {
            "",
            "Examples:",
            "  sluice match --where \"origin = 'SFO' AND delay > 60\" flights.jsonl",
            "  sluice match --filters alerts.tsv --output counts --stats trades.csv.gz"
        })
final class MatchCommand implements Callable<Integer> {
    @Option(names = "--where", paramLabel = "FILTER", description = "Print the records that match, as they came.")
    private @Nullable String where;

    @Option(names = "--filters", paramLabel = "FILE", description = "One filter a line: ID<TAB>FILTER, or FILTER.")
    private @Nullable Path filtersFile;

    @Option(
            names = "--output",
            paramLabel = "FORM",
            description = "With --filters: events (the default), pairs or counts.")
    private Results.@Nullable Form form;

    @Option(names = "--stats", description = "End standard error with one line of figures, as JSON.")
    private boolean stats;

    @Mixin
    private EngineOptions engine = new EngineOptions();

    @Mixin
    private InputOptions input = new InputOptions();

    private final Stdout out = new Stdout();

    // These belong to the pipeline's collector until it has completed.
    private @Nullable Results results;
    private byte @Nullable [] printedHeaderRow;
    private long records;
    private long badRecords;
    private long matchCount;

    @Override
    public Integer call() {
        if ((where == null) == (filtersFile == null)) {
            throw new Failure(Failure.WRONG_CALL, "give either --where FILTER or --filters FILE");
        }
        if (where != null && form != null) {
            throw new Failure(
                    Failure.WRONG_CALL, "--output goes with --filters; --where prints the records themselves");
        }
        EngineProvider provider = engine.provider();
        Plan only = where == null ? null : Failure.checking(() -> Plan.compile("#", requireNonNull(where)));
        Records files = input.records(Records.Format.AUTO);
        try (MatchPipeline pipeline = new MatchPipeline(provider, engine.threads(), MatchPipeline.Use.FILES)) {
            long loadStart = System.nanoTime();
            int filters = load(pipeline, only);
            pipeline.prepare(filters > 1 ? files.sample() : new EventBatch());
            double loadSeconds = secondsSince(loadStart);
            long heapBytes = stats
                    ? Heap.liveBytes()
                            + pipeline.bytesElsewhere().stream()
                                    .mapToLong(Long::longValue)
                                    .sum()
                    : 0;
            long matchStart = System.nanoTime();
            boolean whole = files.read(
                    "matching",
                    form != Results.Form.COUNTS,
                    chunk -> pipeline.put(new Job.Events(chunk.events, matches -> print(chunk, matches))));
            pipeline.end();
            pipeline.completion().join();
            if (results != null) {
                results.finish();
            }
            out.flush();
            if (stats) {
                Stderr.line(String.format(
                        Locale.ROOT,
                        "{\"engine\":\"%s\",\"simd\":%b,\"filters\":%d,\"events\":%d,\"matches\":%d,\"load_seconds\":%.3f,\"match_seconds\":%.6f,\"heap_bytes\":%d}",
                        provider.name(),
                        pipeline.isVectorized(),
                        filters,
                        records - badRecords,
                        matchCount,
                        loadSeconds,
                        secondsSince(matchStart),
                        heapBytes));
            }
            return whole && badRecords == 0 ? 0 : Failure.FAILED;
        }
    }

    /** Returns the number of filters. Their ids in the pipeline are their places in the file. */
    private int load(MatchPipeline pipeline, @Nullable Plan only) {
        int filters = 1;
        if (only != null) {
            pipeline.put(new Job.Changes(() -> {}).add(new Registration(), only));
        } else {
            FilterIds ids = FiltersFile.read(requireNonNull(filtersFile), pipeline.readers(), entries -> {
                Job.Changes changes = new Job.Changes(() -> {});
                entries.forEach(entry -> changes.add(new Registration(), entry.plan()));
                pipeline.put(changes);
            });
            results = new Results(form == null ? Results.Form.EVENTS : form, ids, out);
            filters = ids.size();
        }
        return filters;
    }

    private void print(Chunk chunk, Matches matches) {
        byte[] headerRow = chunk.headerRow();
        if (results == null && headerRow != null && !Arrays.equals(headerRow, printedHeaderRow)) {
            out.write(headerRow);
            printedHeaderRow = headerRow;
        }
        EventBatch events = chunk.events;
        for (int event = matches.firstEvent(); event < matches.endOfEvents(); event++) {
            int from = matches.firstMatch(event);
            int to = matches.endOfMatches(event);
            records++;
            if (events.isMalformed(event)) {
                badRecords++;
                Stderr.line(chunk.describeFault(event));
            } else if (from < to) {
                matchCount += to - from;
                if (results == null) {
                    chunk.writeOriginal(event, out);
                } else {
                    results.add(
                            records,
                            matches.ids(),
                            from,
                            to,
                            events.data(),
                            events.bodyAt(event),
                            events.bodyLength(event));
                }
            }
        }
        out.flush();
    }

    private static double secondsSince(long startNanos) {
        return (System.nanoTime() - startNanos) / 1e9;
    }
}

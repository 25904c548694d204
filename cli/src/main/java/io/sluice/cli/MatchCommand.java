package io.sluice.cli;

import static java.util.Objects.requireNonNull;

import io.sluice.cli.internal.files.BodyCheck;
import io.sluice.cli.internal.files.Chunk;
import io.sluice.cli.internal.files.FiltersFile;
import io.sluice.cli.internal.files.Records;
import io.sluice.cli.internal.io.Failure;
import io.sluice.cli.internal.io.FilterIds;
import io.sluice.cli.internal.io.MatchWriter;
import io.sluice.cli.internal.io.Results;
import io.sluice.cli.internal.io.Stderr;
import io.sluice.cli.internal.io.Stdout;
import io.sluice.core.internal.explain.ColumnCheck;
import io.sluice.core.internal.explain.Lint;
import io.sluice.core.internal.match.EngineProvider;
import io.sluice.core.internal.match.Job;
import io.sluice.core.internal.match.MatchPipeline;
import io.sluice.core.internal.match.Matches;
import io.sluice.core.internal.match.Registration;
import io.sluice.core.internal.plan.Plan;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.read.JsonScanner;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.Parser;
import io.sluice.core.internal.util.Heap;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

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

    @Option(names = "--topic", paramLabel = "TOPIC", description = "What filters see as $topic. Default: events.")
    private @Nullable String topic;

    @Option(names = "--stats", description = "End standard error with one line of figures, as JSON.")
    private boolean stats;

    @Mixin
    private EngineOptions engine = new EngineOptions();

    @Mixin
    private InputOptions input = new InputOptions();

    @Parameters(paramLabel = "FILE", description = InputOptions.FILES)
    private List<Path> paths = new ArrayList<>();

    private final Stdout out = new Stdout();
    private final RecordChecks checks = new RecordChecks();
    private final JsonScanner json = new JsonScanner();

    // These belong to the pipeline's collector until it has completed.
    private @Nullable Results results;
    private byte @Nullable [] printedHeaderRow;
    private long records;
    private long badRecords;
    private long matchCount;

    @Override
    public Integer call() {
        long now = System.currentTimeMillis();
        if ((where == null) == (filtersFile == null)) {
            throw new Failure(Failure.WRONG_CALL, "give either --where FILTER or --filters FILE");
        }
        if (where != null && form != null) {
            throw new Failure(
                    Failure.WRONG_CALL, "--output goes with --filters; --where prints the records themselves");
        }
        String onTopic = topic == null ? null : EnvelopeOptions.checked(topic);
        if (filtersFile != null) {
            VectorModule.load();
        }
        EngineProvider provider = engine.provider();
        Expr only = where == null ? null : Failure.checking(() -> Parser.parse(requireNonNull(where)));
        Records files = input.records(paths, false, engine.threads());
        try (MatchPipeline pipeline = new MatchPipeline(provider, engine.threads(), MatchPipeline.Use.FILES)) {
            long loadStart = System.nanoTime();
            int filters = load(pipeline, only);
            checks.prepare(files);
            EventBatch sample = filters > 1 ? files.sample() : new EventBatch();
            sample.setTime(now);
            pipeline.prepare(sample);
            double loadSeconds = secondsSince(loadStart);
            long heapBytes = stats
                    ? Heap.liveBytes()
                            + pipeline.bytesElsewhere().stream()
                                    .mapToLong(Long::longValue)
                                    .sum()
                    : 0;
            long matchStart = System.nanoTime();
            ColumnCheck check = checks.over(pipeline.schema());
            AtomicLong chunks = new AtomicLong();
            BodyCheck bodies = new BodyCheck(files.areText(), Stderr::line, Stderr::warning);
            boolean whole = files.read("matching", form != Results.Form.COUNTS, read -> {
                Chunk chunk = onTopic == null ? read : read.onTopic(onTopic);
                chunk.events.setTime(now);
                long number = chunks.getAndIncrement();
                pipeline.put(new Job.Events(
                        chunk.events,
                        columns -> check.see(chunk.events, columns, number, event -> "at " + chunk.place(event)),
                        matches -> print(chunk, matches, bodies)));
            });
            pipeline.end();
            pipeline.completion().join();
            if (results != null) {
                results.finish();
            }
            out.flush();
            bodies.finish();
            checks.warn(files, matchCount > 0);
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
            return whole && badRecords == 0 && !checks.namesColumnInDoubt(files) ? 0 : Failure.FAILED;
        }
    }

    /** Returns the number of filters. Their ids in the pipeline are their places in the file. */
    private int load(MatchPipeline pipeline, @Nullable Expr only) {
        int filters = 1;
        if (only != null) {
            checks.expect(only);
            Lint.messages(requireNonNull(where), only).forEach(Stderr::warning);
            Plan plan = Plan.compile(only, new Plan.Source("#", requireNonNull(where)));
            pipeline.put(new Job.Changes(() -> {}).add(new Registration(), plan));
        } else {
            FilterIds ids = FiltersFile.read(
                    requireNonNull(filtersFile), input.filterRows(), pipeline.readers(), checks::expect, entries -> {
                        Job.Changes changes = new Job.Changes(() -> {});
                        entries.forEach(entry -> changes.add(new Registration(), entry.plan()));
                        pipeline.put(changes);
                    });
            results = new Results(form == null ? Results.Form.EVENTS : form, ids, out);
            filters = ids.size();
        }
        return filters;
    }

    private void print(Chunk chunk, Matches matches, BodyCheck bodies) {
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
            boolean isOdd = chunk.isOdd(event);
            if (isOdd && !bodies.accepts(chunk, event)) {
                badRecords++;
            } else if (from < to) {
                matchCount += to - from;
                if (results == null) {
                    chunk.writeOriginal(event, out);
                } else {
                    addResult(results, events, event, matches, isOdd || checks.namesBody());
                }
            }
        }
        out.flush();
    }

    private void addResult(Results to, EventBatch events, int event, Matches matches, boolean mayNotBeJson) {
        byte[] body = events.data();
        int at = events.bodyAt(event);
        int length = events.bodyLength(event);
        if (mayNotBeJson && (form == null || form == Results.Form.EVENTS) && !json.isValid(body, at, length)) {
            body = MatchWriter.asString(events.body(event));
            at = 0;
            length = body.length;
        }
        to.add(records, matches.ids(), matches.firstMatch(event), matches.endOfMatches(event), body, at, length);
    }

    private static double secondsSince(long startNanos) {
        return (System.nanoTime() - startNanos) / 1e9;
    }
}

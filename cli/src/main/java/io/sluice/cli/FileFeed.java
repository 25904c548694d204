package io.sluice.cli;

import static java.util.Objects.requireNonNull;

import io.sluice.cli.internal.files.BodyCheck;
import io.sluice.cli.internal.files.Chunk;
import io.sluice.cli.internal.files.FiltersFile;
import io.sluice.cli.internal.files.Records;
import io.sluice.cli.internal.files.RowSyntax;
import io.sluice.cli.internal.io.FilterIds;
import io.sluice.cli.internal.io.Stderr;
import io.sluice.cli.internal.query.Query;
import io.sluice.core.internal.explain.ColumnCheck;
import io.sluice.core.internal.match.EngineProvider;
import io.sluice.core.internal.match.Job;
import io.sluice.core.internal.match.MatchPipeline;
import io.sluice.core.internal.match.Matches;
import io.sluice.core.internal.match.Registration;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.read.FieldColumns;
import io.sluice.rules.internal.syntax.Statement;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads the records of files into a query. For a statement with a set, they first go through the index of a filters file. */
final class FileFeed {
    private final Query query;
    private final Records files;
    private final String topic;
    private final RecordChecks checks = new RecordChecks();
    private final ColumnCheck columns;
    private final BodyCheck bodies;
    private final long nowMillis = System.currentTimeMillis();
    private long chunks;

    /** It belongs to the query's collector until that has completed. */
    private boolean hasBadRecords;

    FileFeed(Query query, Statement statement, Records files, String topic) {
        this.query = query;
        this.files = files;
        this.topic = topic;
        statement.expectations().forEach(checks::expect);
        checks.prepare(files);
        this.columns = checks.over(query.schema());
        this.bodies = new BodyCheck(files.areText(), Stderr::line, Stderr::warning);
    }

    /** Runs the query to its end, and says whether every record could be used. */
    boolean run() {
        return finish(read(chunk -> query.put(new Part(chunk, chunks++, null, new FilterIds()))));
    }

    /** As {@link #run()}, with the filters of a file as the statement's set. */
    boolean run(Path filtersFile, RowSyntax syntax, int threads) {
        try (MatchPipeline index = new MatchPipeline(EngineProvider.find(null), threads, MatchPipeline.Use.FILES)) {
            FilterIds ids = FiltersFile.read(filtersFile, syntax, threads, filter -> {}, entries -> {
                Job.Changes changes = new Job.Changes(() -> {});
                entries.forEach(entry -> changes.add(new Registration(), entry.plan()));
                index.put(changes);
            });
            index.prepare(files.sample());
            boolean isWhole = read(chunk -> {
                long number = chunks++;
                index.put(new Job.Events(chunk.events, matches -> query.put(new Part(chunk, number, matches, ids))));
            });
            index.end();
            index.completion().join();
            return finish(isWhole);
        }
    }

    private boolean read(Consumer<Chunk> sink) {
        return files.read("querying", true, read -> {
            Chunk chunk = topic.equals(EnvelopeOptions.DEFAULT_TOPIC) ? read : read.onTopic(topic);
            chunk.events.setTime(nowMillis);
            sink.accept(chunk);
        });
    }

    private boolean finish(boolean isWhole) {
        boolean hasTakenAll = query.finish();
        bodies.finish();
        checks.warn(files, query.rows() > 0);
        return isWhole && hasTakenAll && !hasBadRecords && !checks.namesColumnInDoubt(files);
    }

    /** A chunk or, with matches, the part of it that they cover. */
    private final class Part implements Query.Batch {
        private final Chunk chunk;
        private final long number;
        private final @Nullable Matches matches;
        private final FilterIds ids;

        Part(Chunk chunk, long number, @Nullable Matches matches, FilterIds ids) {
            this.chunk = chunk;
            this.number = number;
            this.matches = matches;
            this.ids = ids;
        }

        @Override
        public EventBatch events() {
            return chunk.events;
        }

        @Override
        public int firstEvent() {
            return matches == null ? 0 : matches.firstEvent();
        }

        @Override
        public int endOfEvents() {
            return matches == null ? chunk.events.size() : matches.endOfEvents();
        }

        @Override
        public List<String> matches(int event) {
            Matches found = requireNonNull(matches);
            return IntStream.range(found.firstMatch(event), found.endOfMatches(event))
                    .mapToObj(match -> ids.get(found.id(match)))
                    .toList();
        }

        @Override
        public String place(int event) {
            return chunk.place(event);
        }

        @Override
        public void onRead(FieldColumns fields) {
            columns.see(chunk.events, fields, number, event -> "at " + chunk.place(firstEvent() + event));
        }

        @Override
        public boolean isGood(int event) {
            boolean isGood = !chunk.isOdd(event) || bodies.accepts(chunk, event);
            hasBadRecords |= !isGood;
            return isGood;
        }
    }
}

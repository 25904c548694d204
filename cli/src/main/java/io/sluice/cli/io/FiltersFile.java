package io.sluice.cli.io;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.core.FilterSyntaxException;
import io.sluice.core.internal.plan.Plan;
import io.sluice.stream.Farm;
import io.sluice.stream.Pipeline;
import io.sluice.stream.RunningPipeline;
import io.sluice.stream.Stage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads a file of filters, one a line as {@code ID<TAB>FILTER} or {@code FILTER}, and compiles them on all cores. */
public final class FiltersFile {
    public record Entry(String filter, Plan plan) {}

    /** What became of a line that holds a filter: either its entry or its fault. */
    private record Parsed(
            String id,
            Chunk lines,
            int index,
            @Nullable Entry entry,
            @Nullable String fault) {}

    private final FilterIds ids = new FilterIds();
    private final Set<String> usedIds = new HashSet<>();
    private final Consumer<List<Entry>> sink;
    private int faults;

    private FiltersFile(Consumer<List<Entry>> sink) {
        this.sink = sink;
    }

    /**
     * Passes the filters on in order, some at a time, and returns their ids.
     *
     * @throws Failure after it has reported every bad filter
     */
    public static FilterIds read(Path file, int threads, Consumer<List<Entry>> sink) {
        FiltersFile reader = new FiltersFile(sink);
        Farm<Chunk, List<Parsed>> compilers = Farm.onDemand(threads, worker -> Stage.map(FiltersFile::parse));
        try (Progress progress = new Progress("filters", List.of(file), false);
                Source source = Source.open(file, progress);
                RunningPipeline<Chunk> flow = Pipeline.of(compilers).start("sluice-compile", reader::collect)) {
            new LineSplitter(source, flow::put).run();
            flow.end();
            flow.completion().join();
        } catch (IOException e) {
            throw Failure.onFile("read", Source.nameOf(file), e);
        }
        if (reader.faults > 0) {
            throw new Failure(
                    Failure.WRONG_CALL,
                    reader.faults + (reader.faults == 1 ? " bad filter" : " bad filters") + "; nothing was run");
        }
        return reader.ids;
    }

    private static List<Parsed> parse(Chunk lines) {
        List<Parsed> parsed = new ArrayList<>(lines.events.size());
        for (int i = 0; i < lines.events.size(); i++) {
            byte[] bytes = lines.body(i);
            String line = new String(bytes, UTF_8);
            if (bytes.length == 0) {
                parsed.add(new Parsed(
                        "",
                        lines,
                        i,
                        null,
                        "1: the line is longer than the limit of " + Records.MAX_RECORD_BYTES + " bytes"));
            } else if (!line.stripLeading().startsWith("#")) {
                boolean mangled = line.indexOf('\uFFFD') >= 0 && !Arrays.equals(bytes, line.getBytes(UTF_8));
                parsed.add(
                        mangled
                                ? new Parsed(
                                        "", lines, i, null, (line.indexOf('\uFFFD') + 1) + ": the text is not UTF-8")
                                : parse(line, lines, i));
            }
        }
        return parsed;
    }

    private static Parsed parse(String line, Chunk lines, int index) {
        int tab = line.indexOf('\t');
        String name = line.substring(0, Math.max(0, tab)).strip();
        String id = name.isEmpty() ? Long.toString(lines.line(index)) : name;
        String filter = line.substring(tab + 1);
        try {
            return new Parsed(id, lines, index, new Entry(filter, Plan.compile("#", filter)), null);
        } catch (FilterSyntaxException e) {
            return new Parsed(
                    id,
                    lines,
                    index,
                    null,
                    (line.codePointCount(0, tab + 1) + e.column()) + ": " + e.reason() + "\n" + e.excerpt());
        }
    }

    private void collect(List<Parsed> lines) {
        List<Entry> entries = new ArrayList<>(lines.size());
        for (Parsed line : lines) {
            if (line.entry() != null && usedIds.add(line.id())) {
                ids.add(line.id());
                entries.add(line.entry());
            } else {
                faults++;
                Stderr.line(line.lines().place(line.index()) + ":"
                        + (line.fault() != null
                                ? line.fault()
                                : "1: the id '" + line.id()
                                        + "' is used twice; join the two filters with OR, or rename one"));
            }
        }
        if (faults == 0) {
            sink.accept(entries);
        }
    }
}

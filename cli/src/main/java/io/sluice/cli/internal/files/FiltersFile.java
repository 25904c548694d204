package io.sluice.cli.internal.files;

import io.sluice.cli.internal.io.Failure;
import io.sluice.cli.internal.io.FilterIds;
import io.sluice.cli.internal.io.Progress;
import io.sluice.cli.internal.io.Stderr;
import io.sluice.core.FilterSyntaxException;
import io.sluice.core.internal.plan.Plan;
import io.sluice.core.internal.syntax.Expr;
import io.sluice.core.internal.syntax.FieldPath;
import io.sluice.core.internal.syntax.Parser;
import io.sluice.stream.Farm;
import io.sluice.stream.Pipeline;
import io.sluice.stream.RunningPipeline;
import io.sluice.stream.Stage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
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

    /** An id as a CSV has it. No filter starts so. */
    private static final Pattern ID_CELL =
            Pattern.compile("(\"[^\"]*+\"|[\\p{L}\\p{N}_.:/-]++)[,;]|[\\p{L}\\p{N}_.:/ -]++;");

    private final FilterIds ids = new FilterIds();
    private final Set<String> usedIds = new HashSet<>();
    private final Consumer<List<Entry>> sink;
    private int faults;
    private boolean hasEmptyFilter;

    private FiltersFile(Consumer<List<Entry>> sink) {
        this.sink = sink;
    }

    /**
     * Passes the filters on in order, some at a time, and returns their ids.
     * @param onParsed sees each filter, on any thread
     * @throws Failure after it has reported every bad filter
     */
    public static FilterIds read(Path file, int threads, Consumer<Expr> onParsed, Consumer<List<Entry>> sink) {
        FiltersFile reader = new FiltersFile(sink);
        Farm<Chunk, List<Parsed>> compilers =
                Farm.onDemand(threads, worker -> Stage.map(lines -> parse(lines, onParsed)));
        try (Progress progress = new Progress("filters", List.of(file), false);
                Source source = new Source(file, null, Stderr::warning, progress::advance);
                RunningPipeline<Chunk> flow = Pipeline.of(compilers).start("sluice-compile", reader::collect)) {
            new LineSplitter(source.name, flow::put).runWhile(source.stream(), () -> true);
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

    private static List<Parsed> parse(Chunk lines, Consumer<Expr> onParsed) {
        List<Parsed> parsed = new ArrayList<>(lines.events.size());
        for (int i = 0; i < lines.events.size(); i++) {
            String line = lines.text(i);
            if (line == null) {
                parsed.add(new Parsed("", lines, i, null, "1: " + lines.fault(i)));
            } else if (!line.stripLeading().startsWith("#") && !line.chars().allMatch(c -> c == ',' || c == ';')) {
                parsed.add(parse(line, lines, i, onParsed));
            }
        }
        return parsed;
    }

    private static Parsed parse(String line, Chunk lines, int index, Consumer<Expr> onParsed) {
        int tab = endOfId(line);
        String name = line.substring(0, Math.max(0, tab)).strip();
        if (name.length() > 2 && name.startsWith("\"") && name.endsWith("\"") && line.startsWith("\"", tab + 1)) {
            name = name.substring(1, name.length() - 1).replace("\"\"", "\"");
        }
        String id = name.isEmpty() ? Long.toString(lines.line(index)) : name;
        String filter = line.substring(tab + 1);
        try {
            Expr condition = Parser.parse(filter);
            String cell = filter.startsWith("\"") ? quotedCell(condition) : null;
            String meant = cell == null ? filter : cell;
            condition = cell == null ? condition : Parser.parse(cell);
            onParsed.accept(condition);
            return new Parsed(
                    id, lines, index, new Entry(meant, Plan.compile(condition, new Plan.Source("#", meant))), null);
        } catch (FilterSyntaxException e) {
            return new Parsed(
                    id,
                    lines,
                    index,
                    null,
                    (line.codePointCount(0, tab + 1) + e.column()) + ": " + e.reason() + "\n" + e.excerpt());
        }
    }

    /** Where the separator after an id is, or -1. */
    private static int endOfId(String line) {
        int tab = line.indexOf('\t');
        Matcher cell = tab < 0 ? ID_CELL.matcher(line) : null;
        return cell != null && cell.lookingAt() ? cell.end() - 1 : tab;
    }

    /** A spreadsheet puts quotes around a cell, which makes the whole filter one name. Null unless it is such a one. */
    private static @Nullable String quotedCell(Expr condition) {
        if (condition instanceof Expr.Holds holds
                && holds.subject() instanceof FieldPath path
                && path.steps().size() == 1
                && path.steps().get(0) instanceof FieldPath.Name cell) {
            try {
                return Parser.parse(cell.name()) instanceof Expr.Holds ? null : cell.name();
            } catch (FilterSyntaxException justAName) {
                return null;
            }
        }
        return null;
    }

    private void collect(List<Parsed> lines) {
        List<Entry> entries = new ArrayList<>(lines.size());
        for (Parsed line : lines) {
            if (line.entry() != null && usedIds.add(line.id())) {
                ids.add(line.id());
                entries.add(line.entry());
                if (line.entry().filter().isBlank() && !hasEmptyFilter) {
                    hasEmptyFilter = true;
                    Stderr.warning(
                            line.lines().place(line.index()) + ": '" + line.id()
                                    + "' has an empty filter, which matches everything; if the line is a title, start it with #");
                }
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

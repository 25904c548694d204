package io.sluice.bench.internal;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Prints each table as it is finished and, given a folder, keeps results.md, results.json and the plots there up to date. */
public final class Report {
    private final @Nullable Path folder;
    private final Consumer<String> results;
    private final Consumer<String> progress;
    private final List<Table> tables = new ArrayList<>();
    private final Map<String, Object> context = new LinkedHashMap<>();
    private boolean drawsPlots = true;

    /** The folder must exist. */
    public Report(String command, @Nullable Path folder, Consumer<String> results, Consumer<String> progress)
            throws IOException {
        this.folder = folder;
        this.results = results;
        this.progress = progress;
        context.put("command", command);
        context.put("processor", processor());
        context.put("cores", Runtime.getRuntime().availableProcessors());
        context.put("java", System.getProperty("java.vm.name") + " " + Runtime.version());
    }

    public Report withoutPlots() {
        drawsPlots = false;
        return this;
    }

    /** Adds a fact about the run to the head of the files, or replaces it. */
    public void state(String name, Object value) {
        context.put(name, value);
        save();
    }

    void add(Table table, Object... row) {
        table.rows().add(List.of(row));
        progress.accept(table.name() + ": " + Stream.of(row).map(Table::format).collect(joining(" | ")));
    }

    void finish(Table table) {
        tables.add(table);
        results.accept(table.toMarkdown());
        save();
    }

    private void save() {
        if (folder != null) {
            try {
                String heading = context.entrySet().stream()
                        .map(fact -> "- " + fact.getKey() + ": " + fact.getValue() + "\n")
                        .collect(joining());
                Files.writeString(
                        folder.resolve("results.md"),
                        heading + "\n" + tables.stream().map(Table::toMarkdown).collect(joining()));
                writeJson(folder.resolve("results.json"));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    /** Draws one column against the table's second, with a line for each value of its first. */
    void plot(String name, Table table, String column, Plot.Scale scale) {
        if (folder != null && drawsPlots) {
            try {
                Plot.draw(table, column, scale, folder.resolve(name + ".png"));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            } catch (LinkageError | InternalError e) {
                progress.accept(name + ".png was not drawn: this Java has no fonts; install fontconfig and a font");
            }
        }
    }

    private void writeJson(Path file) throws IOException {
        try (JsonGenerator json =
                new JsonFactory().createGenerator(Files.newOutputStream(file)).useDefaultPrettyPrinter()) {
            json.writeStartObject();
            for (Map.Entry<String, Object> fact : context.entrySet()) {
                json.writeObjectField(fact.getKey(), fact.getValue());
            }
            for (Table table : tables) {
                json.writeArrayFieldStart(table.name());
                for (List<Object> row : table.rows()) {
                    json.writeStartObject();
                    for (int i = 0; i < row.size(); i++) {
                        json.writeObjectField(table.columns().get(i), row.get(i));
                    }
                    json.writeEndObject();
                }
                json.writeEndArray();
            }
            json.writeEndObject();
        }
    }

    private static String processor() throws IOException {
        Path info = Path.of("/proc/cpuinfo");
        List<String> lines = Files.isReadable(info) ? Files.readAllLines(info) : List.of();
        return lines.stream()
                .filter(line -> line.startsWith("model name"))
                .map(line -> line.replaceFirst(".*?: ", ""))
                .findFirst()
                .orElse(System.getProperty("os.arch"));
    }
}

package io.sluice.cli.internal.query;

import io.sluice.cli.internal.io.MatchWriter;
import io.sluice.cli.internal.io.Stderr;
import io.sluice.cli.internal.io.Stdout;
import io.sluice.core.internal.read.JsonScanner;
import io.sluice.rules.RejectedEventException;
import io.sluice.rules.internal.run.Output;
import io.sluice.rules.internal.run.Sources;

/** Prints each row as a line of JSON. */
final class RowPrinter implements Output {
    private final Stdout out = new Stdout();
    private final JsonScanner json = new JsonScanner();
    private final boolean showsTopics;

    RowPrinter(boolean showsTopics) {
        this.showsTopics = showsTopics;
    }

    @Override
    public void onRow(Output.Row row) {
        if (showsTopics) {
            out.write(row.topic() == null ? "-" : Stderr.printable(row.topic().replaceAll("[\\t\\n]", " ")))
                    .write('\t');
        }
        // What SELECT * passes on may be plain text, or nearly JSON.
        byte[] body = !row.isPassedOn() || json.isValid(row.body(), 0, row.body().length)
                ? row.body()
                : MatchWriter.asString(row.body());
        out.writeOnOneLine(body, 0, body.length).write('\n');
    }

    @Override
    public void onFailure(RejectedEventException cause, Sources sources) {
        Stderr.line("a row was not made: " + cause.getMessage());
    }

    void flush() {
        out.flush();
    }
}

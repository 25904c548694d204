package io.sluice.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.cli.internal.io.Failure;
import io.sluice.cli.internal.io.Stderr;
import io.sluice.cli.internal.io.Stdout;
import io.sluice.cli.internal.report.RuleReport;
import io.sluice.client.internal.JsonObject;
import io.sluice.client.internal.JsonText;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "trace",
        description = {
            "Shows the rules and the source events behind a derived event, as far as the broker still keeps them.",
            "'sluice sub --offsets' prints the offsets of stored events."
        },
        footer = {"", "Example:", "  sluice trace 1042"})
final class TraceCommand implements Callable<Integer> {
    @Mixin
    private ServerOption server = new ServerOption();

    @Option(names = "--json", description = "Print a JSON object for each event, one a line, with its depth.")
    private boolean json;

    @Parameters(paramLabel = "OFFSET", description = "The derived event's offset.")
    private long offset;

    @Override
    public Integer call() throws IOException {
        if (offset < 1) {
            throw new Failure(Failure.WRONG_CALL, "offsets count from 1");
        }
        JsonObject trace = new JsonText(new String(server.http().get("/trace/" + offset), UTF_8)).object();
        List<JsonText> events = trace.get("events").array();
        Stdout out = new Stdout();
        for (JsonText event : events) {
            if (json) {
                out.write(event.text()).write('\n');
            } else {
                out.writeLines(RuleReport.traced(event.object()));
            }
        }
        out.flush();
        if (!trace.flag("complete")) {
            Stderr.line("There is more; trace one of these offsets.");
        } else if (events.size() == 1) {
            Stderr.line("No rule made this event.");
        }
        return 0;
    }
}

package io.sluice.cli;

import io.sluice.cli.internal.io.Stderr;
import io.sluice.cli.internal.io.Stdout;
import io.sluice.cli.internal.report.RuleReport;
import io.sluice.client.PutResult;
import io.sluice.client.RuleInfo;
import io.sluice.rules.internal.syntax.Statement;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "rule",
        description = "Manages live rules: statements that the broker stores, and runs on every event.",
        synopsisSubcommandLabel = "COMMAND",
        footer = {
            "",
            "Examples:",
            "  sluice rule create quiet \"SELECT id FROM 'pings' GROUP BY id",
            "      SILENT FOR 10 MINUTES INTO 'alerts/quiet'\"",
            "  sluice rule list"
        })
final class RuleCommand {
    private final Stdout out = new Stdout();

    @Command(
            description = {
                "Makes a rule. Its rows go to the topic of INTO, or to rules/NAME.",
                "Making the same rule again changes nothing."
            },
            footer = {
                "",
                "Example:",
                "  sluice rule create hourly \"SELECT COUNT(*) AS n FROM 'orders/#'",
                "      WINDOW TUMBLING 1 HOUR\" --from 1d"
            })
    void create(
            @Mixin ServerOption server,
            @Option(
                            names = "--from",
                            paramLabel = "START",
                            description = "Start in the history: earliest, an offset, a time, or an age like 7d.")
                    @Nullable
                    String from,
            @Parameters(index = "0", paramLabel = "NAME", description = "The rule's name.") String name,
            @Parameters(index = "1", paramLabel = "STATEMENT", description = "SELECT …; 'sluice query' tries it first.")
                    String statement) {
        QueryCommand.parse(statement, Statement::checkEndless);
        PutResult result = server.manage(admin -> from == null
                ? admin.createRule(name, statement)
                : Moments.position(
                        "--from",
                        "earliest",
                        from,
                        () -> admin.createRule(name, statement, 0),
                        offset -> admin.createRule(name, statement, offset),
                        time -> admin.createRule(name, statement, time)));
        result.warnings().forEach(Stderr::warning);
        Stderr.line(
                result.created()
                        ? "created"
                        : "it exists already"
                                + (from == null
                                        ? ""
                                        : ", so --from has added no events; to start anew, delete it first"));
    }

    @Command(description = "Lists the rules: input, output, lag, keys, and late and failed events.")
    void list(@Mixin ServerOption server, @Mixin ListOptions listing) {
        server.run(admin -> listing.print(admin.rules(), RuleInfo::toJson, RuleReport.HEADING, RuleReport::row));
    }

    @Command(description = "Shows a rule's statement and state.")
    void show(
            @Mixin ServerOption server,
            @Option(names = "--json", description = "Print one JSON object.") boolean json,
            @Parameters(paramLabel = "NAME", description = "The rule's name.") String name) {
        RuleInfo rule = server.manage(admin -> admin.rule(name));
        (json ? out.write(rule.toJson()).write('\n') : out.writeLines(RuleReport.inFull(rule))).flush();
    }

    @Command(description = "Removes a rule with its state. Its open windows give no rows.")
    void delete(
            @Mixin ServerOption server,
            @Parameters(paramLabel = "NAME", description = "The rule's name.") String name) {
        server.run(admin -> admin.deleteRule(name));
    }
}

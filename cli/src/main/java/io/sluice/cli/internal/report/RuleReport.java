package io.sluice.cli.internal.report;

import static io.sluice.cli.internal.report.Figures.count;
import static io.sluice.cli.internal.report.Figures.line;
import static java.util.Objects.requireNonNull;

import io.sluice.client.RuleInfo;
import io.sluice.client.internal.JsonObject;
import io.sluice.client.internal.Wire;
import io.sluice.core.internal.value.Texts;
import io.sluice.rules.internal.run.Sources;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;

/** Rules and their traces, for people. */
public final class RuleReport {
    private static final String ROW = "%-22s  %11s  %11s  %9s  %11s  %7s  %7s  %s";

    public static final String HEADING =
            String.format(Locale.ROOT, ROW, "RULE", "INPUT", "OUTPUT", "LAG", "KEYS", "LATE", "FAILED", "STATEMENT");

    private RuleReport() {}

    public static String row(RuleInfo rule) {
        return String.format(
                Locale.ROOT,
                ROW,
                rule.name(),
                count(rule.input()),
                count(rule.output()),
                count(rule.lag()),
                count(rule.keys()),
                count(rule.late()),
                count(rule.failed()),
                (rule.isBlocked() ? "(blocked) " : "")
                        + Texts.abbreviate(rule.statement().replaceAll("\\s+", " "), Figures.MAX_FILTER_LENGTH));
    }

    public static List<String> inFull(RuleInfo rule) {
        List<String> lines = new ArrayList<>(List.of(line("rule", rule.name())));
        if (!rule.owner().isEmpty()) {
            lines.add(line("owner", rule.owner()));
        }
        List<String> statement = rule.statement().strip().lines().toList();
        for (int i = 0; i < statement.size(); i++) {
            lines.add(line(i == 0 ? "statement" : "", statement.get(i).strip()));
        }
        lines.add(line(
                "input", count(rule.input()) + (rule.isBackfilling() ? ", and it is still reading the history" : "")));
        lines.add(line("output", count(rule.output()) + (rule.isBlocked() ? ", and more are being refused" : "")));
        lines.add(line(
                "lag",
                count(rule.lag()) + (rule.lag() == 0 ? "" : ", the oldest for " + Figures.time(rule.lagTime(), ""))));
        lines.add(line("keys", count(rule.keys()) + ", in " + Figures.bytes(rule.stateBytes())));
        lines.add(line("watermark", Objects.toString(rule.watermark(), "none yet")));
        lines.add(line("late", count(rule.late())));
        lines.add(line("failed", count(rule.failed())));
        if (rule.late() + rule.failed() > 0) {
            lines.add(line("dead letters", "on the topic dead-letter/" + rule.name()));
        }
        if (rule.lastFailure() != null) {
            lines.add(line("last failure", requireNonNull(rule.lastFailure())));
        }
        return lines;
    }

    /** The lines for one event of a trace, indented by its depth. */
    public static List<String> traced(JsonObject event) {
        String indent = "    ".repeat((int) event.number("depth"));
        String start = indent + event.number("offset") + "  ";
        if (!event.flag("kept")) {
            return List.of(start + "(not kept)");
        }
        String shown = start + event.string("topic") + "  "
                + Texts.abbreviate(event.get("body").text(), Figures.MAX_FILTER_LENGTH);
        JsonObject headers = event.get("headers").object();
        String rule = headers.string(Wire.RULE_HEADER);
        if (rule == null) {
            return List.of(shown);
        }
        String sources = headers.string("sluice-source-count", "?");
        String first = headers.string("sluice-source-first", "?");
        String last = headers.string("sluice-source-last", "?");
        boolean isCut = headers.string("sluice-sources", "").split(",", -1).length == Sources.MAX_LISTED
                && !sources.equals(Integer.toString(Sources.MAX_LISTED));
        return List.of(
                shown,
                indent + "  made by the rule " + rule + " from "
                        + (sources.equals("1") ? "1 event" : sources + " events, at offsets " + first + " to " + last)
                        + (isCut ? "; these are the first " + Sources.MAX_LISTED + " and the last:" : ":"));
    }
}

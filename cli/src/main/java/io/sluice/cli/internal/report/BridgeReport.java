package io.sluice.cli.internal.report;

import static io.sluice.cli.internal.report.Figures.count;

import io.sluice.client.BridgeInfo;
import java.util.Locale;

/** Bridges, for people. */
public final class BridgeReport {
    private static final String ROW = "%-18s  %-10s  %13s  %11s  %7s  %s";

    public static final String HEADING =
            String.format(Locale.ROOT, ROW, "BRIDGE", "STATE", "EVENTS", "LAG", "DEAD", "OTHER END");

    private BridgeReport() {}

    public static String row(BridgeInfo bridge) {
        return String.format(
                Locale.ROOT,
                ROW,
                bridge.name(),
                bridge.state(),
                count(bridge.forwarded()),
                bridge.lag().isPresent() ? count(bridge.lag().getAsLong()) : "?",
                count(bridge.deadLetters()),
                (bridge.isPull() ? "from " : "to ")
                        + bridge.url()
                        + (bridge.looped() == 0
                                ? ""
                                : "  (dropped " + count(bridge.looped()) + " that had come from this broker)")
                        + (bridge.lastError() == null ? "" : "  (last error: " + bridge.lastError() + ")"));
    }
}

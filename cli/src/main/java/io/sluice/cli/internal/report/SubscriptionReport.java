package io.sluice.cli.internal.report;

import static io.sluice.cli.internal.report.Figures.count;
import static io.sluice.cli.internal.report.Figures.line;

import io.sluice.core.internal.value.Texts;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** The answers of {@code /subscriptions}, for people. */
public final class SubscriptionReport {
    private static final String ROW = "%7s  %-11s  %-22s  %11s  %9s  %-7s  %-12s  %s";

    public static final String HEADING = String.format(
            Locale.ROOT, ROW, "ID", "KIND", "SUBSCRIBER", "MATCHES", "BACKLOG", "INDEXED", "TOPICS", "FILTER");

    private SubscriptionReport() {}

    /** A row under {@link #HEADING}, and any findings. */
    public static List<String> row(Answer subscription) {
        List<String> lines = new ArrayList<>();
        lines.add(String.format(
                        Locale.ROOT,
                        ROW,
                        subscription.get("id").count(),
                        subscription.get("kind").text(),
                        subscriber(subscription),
                        count(subscription.get("matches")),
                        subscription.get("backlog").exists()
                                ? count(subscription.get("backlog").get("events"))
                                : "-",
                        subscription.get("indexed").isTrue() ? "yes" : "no",
                        subscription.get("topic").text(),
                        Texts.abbreviate(filter(subscription), Figures.MAX_FILTER_LENGTH))
                .stripTrailing());
        subscription
                .get("findings")
                .items()
                .forEach(finding ->
                        lines.add(" ".repeat(9) + "! " + finding.get("message").text()));
        return lines;
    }

    public static List<String> inFull(Answer subscription) {
        Answer backlog = subscription.get("backlog");
        Answer recent = subscription.get("recent");
        String user = subscription.get("user").text();
        List<String> lines = new ArrayList<>(List.of(
                line(
                        "subscription",
                        subscription.get("id").count() + ", "
                                + subscription.get("kind").text()),
                line("subscriber", subscriber(subscription) + (user.isEmpty() ? "" : ", of the user " + user)),
                line("topics", subscription.get("topic").text()),
                line("filter", filter(subscription)),
                line(
                        "matches",
                        count(subscription.get("matches")) + " so far"
                                + (recent.exists()
                                        ? "; it would match " + count(recent.get("matches")) + " of "
                                                + count(recent.get("events")) + " recent events"
                                        : ""))));
        if (backlog.exists()) {
            lines.add(line(
                    "backlog",
                    count(backlog.get("events")) + " ("
                            + Figures.bytes(backlog.get("bytes").count()) + "); consumers: "
                            + count(subscription.get("consumers"))));
        }
        subscription
                .get("findings")
                .items()
                .forEach(finding ->
                        lines.add(line("warning", finding.get("message").text())));
        lines.add("");
        subscription.get("plan").items().forEach(step -> lines.add(step.text()));
        return lines;
    }

    private static String filter(Answer subscription) {
        Answer set = subscription.get("set");
        return set.exists()
                ? Figures.inPlaceOfFilter(set.text())
                : subscription.get("filter").text();
    }

    /** It has one or the other. */
    private static String subscriber(Answer subscription) {
        return subscription.get("name").text() + subscription.get("client").text();
    }
}

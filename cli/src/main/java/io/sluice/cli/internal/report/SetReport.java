package io.sluice.cli.internal.report;

import static io.sluice.cli.internal.report.Figures.count;
import static io.sluice.cli.internal.report.Figures.counted;
import static io.sluice.cli.internal.report.Figures.line;

import io.sluice.client.LoadResult;
import io.sluice.client.SetFilter;
import io.sluice.client.SetInfo;
import io.sluice.core.internal.value.Texts;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Filter sets and their filters, for people. */
public final class SetReport {
    private static final String SET_ROW = "%-22s  %11s  %13s  %s";
    private static final String FILTER_ROW = "%-22s  %11s  %-20s  %-12s  %s";

    public static final String SETS_HEADING = String.format(Locale.ROOT, SET_ROW, "SET", "FILTERS", "MATCHES", "OWNER");
    public static final String FILTERS_HEADING =
            String.format(Locale.ROOT, FILTER_ROW, "ID", "MATCHES", "EXPIRES", "TOPICS", "FILTER");

    private SetReport() {}

    public static String row(SetInfo set) {
        return String.format(
                Locale.ROOT,
                SET_ROW,
                set.name(),
                count(set.filters()),
                count(set.matches()),
                set.owner().isEmpty() ? "-" : set.owner());
    }

    public static String row(SetFilter filter) {
        return String.format(
                        Locale.ROOT,
                        FILTER_ROW,
                        filter.id(),
                        count(filter.matches()),
                        expiry(filter, "-"),
                        filter.topic(),
                        Texts.abbreviate(filter.where(), Figures.MAX_FILTER_LENGTH))
                .stripTrailing();
    }

    public static List<String> inFull(SetFilter filter) {
        List<String> lines = new ArrayList<>(List.of(
                line("id", filter.id()),
                line("topics", filter.topic()),
                line("filter", filter.where()),
                line("matches", count(filter.matches())),
                line("expires", expiry(filter, "never"))));
        String payload = filter.payload();
        if (payload != null) {
            lines.add(line("payload", payload));
        }
        return lines;
    }

    public static String of(LoadResult load) {
        return "loaded " + counted(load.loaded(), "filter")
                + (load.removed() == 0 ? "" : " in place of " + count(load.removed())) + "; the set has "
                + count(load.filters());
    }

    private static String expiry(SetFilter filter, String none) {
        Instant time = filter.expires();
        return time == null ? none : time.truncatedTo(ChronoUnit.SECONDS).toString();
    }
}

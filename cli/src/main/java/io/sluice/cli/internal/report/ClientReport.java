package io.sluice.cli.internal.report;

import static io.sluice.cli.internal.report.Figures.count;

import io.sluice.broker.internal.security.UserLimit;
import io.sluice.client.internal.JsonObject;
import java.util.Locale;
import java.util.function.LongFunction;
import java.util.stream.Stream;

/** Connections, sessions and users, for people. */
public final class ClientReport {
    private static final String CONNECTION = "%7s  %-8s  %-22s  %-16s  %7s  %6s  %9s  %9s  %10s  %s";
    private static final String SESSION = "%-24s  %-16s  %9s  %10s  %6s  %9s  %10s";
    private static final String USER = "%-20s  %11s  %9s  %13s  %19s  %7s  %13s  %s";

    public static final String CONNECTIONS = format(
            CONNECTION, "ID", "PROTOCOL", "ADDRESS", "USER", "AGE", "SUBS", "IN/S", "OUT/S", "BUFFERED", "CLIENT ID");
    public static final String SESSIONS =
            format(SESSION, "CLIENT ID", "USER", "OFFLINE", "EXPIRES IN", "SUBS", "BACKLOG", "SIZE");
    public static final String USERS =
            format(USER, "USER", "CONNECTIONS", "SESSIONS", "SUBSCRIPTIONS", "FILTERS", "RULES", "EVENTS/S", "STORED");

    private ClientReport() {}

    public static String connection(JsonObject row) {
        return format(
                CONNECTION,
                Long.toString(row.number("id")),
                row.string("protocol", "") + (row.flag("tls") ? "+tls" : ""),
                row.string("address", ""),
                row.string("user", "-"),
                Figures.time(row.seconds("connected_seconds"), "-"),
                count(row.number("subscriptions")),
                rate(row, "published_per_second"),
                rate(row, "delivered_per_second"),
                Figures.bytes(row.number("buffered_bytes")),
                row.string("client_id", "-"));
    }

    public static String session(JsonObject row) {
        return format(
                SESSION,
                row.string("client_id", ""),
                row.string("user", "-"),
                Figures.time(row.seconds("offline_seconds"), "no"),
                Figures.time(row.seconds("expires_in_seconds"), row.flag("connected") ? "-" : "never"),
                count(row.number("subscriptions")),
                count(row.number("events")),
                Figures.bytes(row.number("bytes")));
    }

    /** Each cell is the use, and after a slash any limit. */
    public static String user(JsonObject row) {
        JsonObject use = row.get("use").object();
        JsonObject limits = row.get("limits").object();
        Stream<String> cells = Stream.of(UserLimit.values()).map(limit -> {
            LongFunction<String> show = limit == UserLimit.STORED ? Figures::bytes : Figures::count;
            return show.apply(use.number(limit.label))
                    + (limits.members().containsKey(limit.label) ? "/" + show.apply(limits.number(limit.label)) : "");
        });
        String name = row.string("name", "") + (row.flag("admin") ? " (admin)" : "");
        return format(USER, Stream.concat(Stream.of(name), cells).toArray())
                + ("drop-oldest".equals(row.string("when_full")) ? ", drops oldest" : "");
    }

    private static String rate(JsonObject row, String name) {
        return String.format(
                Locale.ROOT, "%,.1f", Double.parseDouble(row.get(name).text()));
    }

    private static String format(String row, Object... cells) {
        return String.format(Locale.ROOT, row, cells);
    }
}

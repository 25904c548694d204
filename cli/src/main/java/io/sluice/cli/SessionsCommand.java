package io.sluice.cli;

import static java.util.Objects.requireNonNull;

import io.sluice.cli.internal.io.Failure;
import io.sluice.cli.internal.io.Stderr;
import io.sluice.cli.internal.report.ClientReport;
import io.sluice.cli.internal.report.Figures;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.HttpTransport;
import io.sluice.client.internal.JsonObject;
import java.io.IOException;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "sessions",
        description = "Lists the MQTT sessions that a running broker stores, or deletes offline ones.",
        footer = {
            "",
            "Examples:",
            "  sluice sessions --offline 7d",
            "  sluice sessions --delete sensor-7",
            "  sluice sessions --offline 90d --delete-all"
        })
final class SessionsCommand implements Callable<Integer> {
    @Mixin
    private ServerOption server = new ServerOption();

    @Option(names = "--search", paramLabel = "TEXT", description = "Only those with this in the client id or the user.")
    private String search = "";

    @Option(
            names = "--offline",
            paramLabel = "AGE",
            description = "Only those that have been offline for at least this long.")
    private @Nullable String offline;

    @Option(names = "--delete", paramLabel = "CLIENT-ID", description = "Delete this one, with its backlog.")
    private @Nullable String deleted;

    @Option(names = "--delete-all", description = "Delete all that --offline and --search would list.")
    private boolean deletesAll;

    @Mixin
    private ListOptions listing = new ListOptions();

    @CommandLine.Spec
    private CommandLine.Model.@Nullable CommandSpec spec;

    @Override
    public Integer call() throws IOException {
        boolean hasLimit = requireNonNull(spec).commandLine().getParseResult().hasMatchedOption("--limit");
        if (deletesAll && (offline == null || deleted != null || hasLimit)) {
            throw new Failure(Failure.WRONG_CALL, "--delete-all goes with --offline, and not with --delete or --limit");
        }
        HttpTransport broker = server.http();
        if (deleted != null) {
            delete(broker, deleted);
            return 0;
        }
        Stream<JsonObject> sessions = broker.list(
                "/sessions?search=" + HttpTransport.encode(search)
                        + (offline == null ? "" : "&offline=" + HttpTransport.encode(offline)),
                "sessions");
        if (deletesAll) {
            long count = sessions.mapToLong(session -> deleteIfOffline(broker, session.string("client_id", "")) ? 1 : 0)
                    .sum();
            Stderr.line("deleted " + Figures.counted(count, "session"));
        } else {
            listing.print(sessions, JsonObject::toJson, ClientReport.SESSIONS, ClientReport::session);
        }
        return 0;
    }

    /** It may have connected or expired since it was listed. */
    private static boolean deleteIfOffline(HttpTransport broker, String clientId) {
        try {
            delete(broker, clientId);
            return true;
        } catch (SluiceException e) {
            if (e.code() != Code.CONFLICT && e.code() != Code.NOT_FOUND) {
                throw e;
            }
            return false;
        }
    }

    private static void delete(HttpTransport broker, String clientId) {
        byte[] unused = broker.call("DELETE", "/sessions/" + HttpTransport.encode(clientId), null);
    }
}

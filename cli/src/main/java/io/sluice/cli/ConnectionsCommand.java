package io.sluice.cli;

import io.sluice.cli.internal.report.ClientReport;
import io.sluice.client.internal.HttpTransport;
import io.sluice.client.internal.JsonObject;
import java.io.IOException;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "connections",
        description = "Lists a running broker's connections, or closes one.",
        footer = {
            "",
            "Examples:",
            "  sluice connections --search sensor-7",
            "  sluice connections --sort buffered",
            "  sluice connections --close 42"
        })
final class ConnectionsCommand implements Callable<Integer> {
    @Mixin
    private ServerOption server = new ServerOption();

    @Option(
            names = "--search",
            paramLabel = "TEXT",
            description = "Only those with this in the user, client id, protocol or address.")
    private String search = "";

    @Option(
            names = "--sort",
            paramLabel = "ORDER",
            description = "The top 1000 by published or delivered, which are rates, or by buffered. Default: id.")
    private String order = "id";

    @Option(names = "--close", paramLabel = "ID", description = "Close this one. Its client may connect again.")
    private @Nullable Long closed;

    @Mixin
    private ListOptions listing = new ListOptions();

    @Override
    public Integer call() throws IOException {
        HttpTransport broker = server.http();
        if (closed != null) {
            byte[] unused = broker.call("DELETE", "/connections/" + closed, null);
        } else {
            listing.print(
                    broker.list(
                            "/connections?search=" + HttpTransport.encode(search) + "&limit=1000&sort="
                                    + HttpTransport.encode(order),
                            "connections"),
                    JsonObject::toJson,
                    ClientReport.CONNECTIONS,
                    ClientReport::connection);
        }
        return 0;
    }
}

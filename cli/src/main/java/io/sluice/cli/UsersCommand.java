package io.sluice.cli;

import io.sluice.cli.internal.report.ClientReport;
import io.sluice.client.internal.HttpTransport;
import io.sluice.client.internal.JsonObject;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "users",
        description = {
            "Lists a running broker's users, with their use of their limits.",
            "'sluice passwd' changes them."
        },
        footer = {"", "Example:", "  sluice users --near-limit"})
final class UsersCommand implements Callable<Integer> {
    @Mixin
    private ServerOption server = new ServerOption();

    @Option(names = "--search", paramLabel = "TEXT", description = "Only those with this in the name.")
    private String search = "";

    @Option(names = "--near-limit", description = "Only those at nine tenths of a limit that is above 1.")
    private boolean isNearLimit;

    @Mixin
    private ListOptions listing = new ListOptions();

    @Override
    public Integer call() throws IOException {
        listing.print(
                server.http()
                        .list("/users?search=" + HttpTransport.encode(search) + "&attention=" + isNearLimit, "users"),
                JsonObject::toJson,
                ClientReport.USERS,
                ClientReport::user);
        return 0;
    }
}

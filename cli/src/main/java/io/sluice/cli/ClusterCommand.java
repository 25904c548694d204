package io.sluice.cli;

import static io.sluice.client.internal.HttpTransport.encode;

import io.sluice.cli.internal.io.Failure;
import io.sluice.cli.internal.io.Stdout;
import io.sluice.cli.internal.report.Answer;
import io.sluice.cli.internal.report.ClusterReport;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Address;
import io.sluice.client.internal.HttpTransport;
import java.io.IOException;
import java.time.Duration;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "cluster",
        description = "Shows a cluster's nodes, adds and removes them, and moves its leadership.",
        synopsisSubcommandLabel = "COMMAND",
        footer = {
            "",
            "Examples:",
            "  sluice cluster status --server 10.0.0.1,10.0.0.2,10.0.0.3",
            "  sluice cluster add 10.0.0.4:7474",
            "  sluice cluster handover"
        })
final class ClusterCommand {
    private static final String NODE = "Its address for its peers, as in its 'serve --node'.";

    /** The broker takes up to two minutes to add a node. */
    private static final Duration ADD_TIMEOUT = Duration.ofMinutes(3);

    private static final Duration OUTCOME_TIMEOUT = Duration.ofSeconds(30);
    private static final Duration POLL_INTERVAL = Duration.ofMillis(100);

    /** How the cluster is printed. */
    static final class Output {
        @Option(names = "--json", description = "Print one JSON object.")
        boolean json;

        void print(byte[] cluster) {
            Stdout out = new Stdout();
            (json ? out.write(cluster) : out.writeLines(ClusterReport.table(Answer.parse(cluster)))).flush();
        }
    }

    @Command(description = "Shows the leader, and each node's role, state and lag. Exits with 1 if no node leads.")
    void status(@Mixin ServerOption server, @Mixin Output output) throws IOException {
        byte[] cluster = server.http().cluster();
        output.print(cluster);
        if (leaderOf(cluster).isEmpty()) {
            throw new Failure(Failure.FAILED, "the cluster has no leader; a majority of its nodes must be in touch");
        }
    }

    @Command(description = "Adds a running node, and waits until it has caught up.")
    void add(
            @Mixin ServerOption server,
            @Mixin Output output,
            @Parameters(paramLabel = "NODE", description = NODE) String node)
            throws IOException {
        HttpTransport http = server.http(ADD_TIMEOUT);
        String path = "/cluster/nodes/" + checked(node);
        output.print(ServerOption.blamingArguments(() -> http.call("PUT", path, null)));
    }

    @Command(description = "Removes a node. If it is the leader, waits until another leads.")
    void remove(
            @Mixin ServerOption server,
            @Mixin Output output,
            @Parameters(paramLabel = "NODE", description = NODE) String node)
            throws IOException, InterruptedException {
        String path = "/cluster/nodes/" + checked(node);
        HttpTransport http = server.http();
        // So that a server which cannot be reached is not taken for one that closed the connection.
        byte[] unused = http.get("/cluster");
        output.print(change(
                http,
                "DELETE",
                path,
                cluster -> Answer.parse(cluster).get("nodes").items().stream()
                                .noneMatch(each -> each.get("node").text().equals(node))
                        && !leaderOf(cluster).equals(node),
                node + " is still a member"));
    }

    @Command(description = "Makes another node the leader. Every client is disconnected for a moment.")
    void handover(
            @Mixin ServerOption server,
            @Mixin Output output,
            @Parameters(
                            paramLabel = "NODE",
                            arity = "0..1",
                            description = "The new leader. Default: the cluster picks.")
                    @Nullable
                    String node)
            throws IOException, InterruptedException {
        String target = "/cluster/handover" + (node == null ? "" : "?to=" + checked(node));
        HttpTransport http = server.http();
        String old = leaderOf(http.get("/cluster"));
        byte[] after = change(
                http,
                "POST",
                target,
                cluster -> old.equals(node) || !leaderOf(cluster).equals(old),
                old + " still leads");
        output.print(after);
        if (node != null && !leaderOf(after).equals(node)) {
            throw new Failure(Failure.FAILED, leaderOf(after) + " has become the leader, and not " + node);
        }
    }

    /**
     * Makes a request that may move the leadership, and returns the cluster once it has a leader and {@code isDone}. The move
     * closes the connection, perhaps before the answer.
     */
    private static byte[] change(
            HttpTransport http, String method, String target, Predicate<byte[]> isDone, String notDone)
            throws InterruptedException {
        byte[] cluster = null;
        try {
            cluster = ServerOption.blamingArguments(() -> http.call(method, target, null));
        } catch (SluiceException e) {
            if (e.code() != Code.DISCONNECTED) {
                throw e;
            }
        }
        long deadline = System.nanoTime() + OUTCOME_TIMEOUT.toNanos();
        String obstacle = notDone;
        while (cluster == null || leaderOf(cluster).isEmpty() || !isDone.test(cluster)) {
            if (System.nanoTime() - deadline >= 0) {
                throw new Failure(
                        Failure.FAILED,
                        "no sign of the change after " + OUTCOME_TIMEOUT.toSeconds() + " s: " + obstacle);
            }
            Thread.sleep(POLL_INTERVAL.toMillis());
            try {
                cluster = http.cluster();
                obstacle = leaderOf(cluster).isEmpty() ? "the cluster has no leader" : notDone;
            } catch (SluiceException e) {
                if (!e.isRetryable()) {
                    throw e;
                }
                obstacle = String.valueOf(e.getMessage());
            }
        }
        return cluster;
    }

    /** Empty if there is none. */
    private static String leaderOf(byte[] cluster) {
        return Answer.parse(cluster).get("leader").text();
    }

    /** Returns the node as a part of a URL. */
    private static String checked(String node) {
        try {
            Address unused = Address.parse(node);
        } catch (IllegalArgumentException e) {
            throw new Failure(
                    Failure.WRONG_CALL, "'" + node + "' is not a node; write HOST:PORT, as in its 'serve --node'");
        }
        return encode(node);
    }
}

package io.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Calendar;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Puts three nodes under load through seeded faults, and then checks the guarantees. Its arguments are the seed, the
 * number of faults, and the kinds to choose from if not all. It must run in network and mount namespaces of its own, as
 * {@link ClusterFaultsIT} has it.
 */
final class ClusterFaults {
    private enum Fault {
        KILL,
        ISOLATE,
        WIPE,
        FULL_DISK,
        PAUSE,
        CUT_ONE_LINK,
        DROP_OUTGOING,
        DROP_INCOMING,
        REFUSE_CALLS,
        KILL_ALL,
        RESTART
    }

    private final HttpClient http = HttpClient.newHttpClient();
    private final List<NamespaceNode> nodes = new ArrayList<>();
    private final Random random;

    private ClusterFaults(long seed) {
        random = new Random(seed);
    }

    public static void main(String[] arguments) throws Exception {
        ClusterFaults run = new ClusterFaults(Long.parseLong(arguments[0]));
        try {
            run.run(
                    Integer.parseInt(arguments[1]),
                    arguments.length > 2
                            ? Stream.of(arguments).skip(2).map(Fault::valueOf).toList()
                            : List.of(Fault.values()));
        } catch (Exception | AssertionError e) {
            e.printStackTrace();
            for (NamespaceNode node : run.nodes) {
                System.err.println(run.statusAt(node) + "\n" + node.lastLines());
                if (node.isAlive()) {
                    // Its threads' stacks go into its log.
                    node.signal("QUIT");
                    Thread.sleep(500);
                }
            }
            run.nodes.forEach(NamespaceNode::close);
            System.exit(1);
        }
        run.nodes.forEach(NamespaceNode::close);
        System.exit(0);
    }

    static void await(String what, Callable<Boolean> condition) throws Exception {
        for (long start = System.nanoTime(); !condition.call(); Thread.sleep(100)) {
            assertThat(Duration.ofNanos(System.nanoTime() - start)).as(what).isLessThan(Duration.ofSeconds(90));
        }
    }

    private void run(int faults, List<Fault> kinds) throws Exception {
        NamespaceNode.prepare();
        for (int number = 1; number <= NamespaceNode.COUNT; number++) {
            nodes.add(new NamespaceNode(number));
            nodes.get(number - 1).start();
        }
        awaitAllReady();
        ClusterLoad load = new ClusterLoad(nodes.stream().map(node -> node.host).toList());
        for (int round = 0; round < faults; round++) {
            // The first rounds take the faults in turn, so that a short run has several kinds.
            Fault fault = kinds.get(round < kinds.size() ? round : random.nextInt(kinds.size()));
            // Some faults come before the cluster has recovered. A disk is lost only while the others have the data.
            if (round == 0 || random.nextInt(4) > 0 || fault == Fault.WIPE) {
                awaitProgress(load);
            }
            // A node refuses to start on a full disk, so that fault waits until all have started.
            if (fault == Fault.WIPE || fault == Fault.FULL_DISK) {
                awaitAllReady();
            }
            NamespaceNode other = nodes.get(random.nextInt(nodes.size()));
            NamespaceNode victim = round == 0 || random.nextBoolean() ? leader().orElse(other) : other;
            long millis = 200L + random.nextInt(5000);
            System.out.printf(
                    "%tT %d: %s on %s for %d ms%n", Calendar.getInstance(), round, fault, victim.host, millis);
            inflict(fault, victim, millis);
        }
        awaitProgress(load);
        awaitAllReady();
        String summary = load.finish();
        // Until the last lazy changes have been committed, and applied everywhere.
        Thread.sleep(3000);
        await("no node lags", () -> statusAt(nodes.get(0)).split("\"lag\":0\\b", -1).length == nodes.size() + 1);
        Set<String> digests = new HashSet<>();
        for (NamespaceNode node : nodes) {
            node.signal("STOP");
        }
        for (NamespaceNode node : nodes) {
            node.stop("KILL");
            digests.add(node.digest());
        }
        assertThat(digests).as("the nodes' data").hasSize(1);
        System.out.println(faults + " faults, " + summary);
    }

    private void inflict(Fault fault, NamespaceNode victim, long millis) throws Exception {
        List<NamespaceNode> others =
                nodes.stream().filter(node -> !node.equals(victim)).toList();
        for (NamespaceNode node : nodes) {
            assertThat(node.isAlive()).as("%s is running", node.host).isTrue();
        }
        switch (fault) {
            case KILL, WIPE -> victim.stop("KILL");
            case RESTART -> victim.stop("TERM");
            case PAUSE -> victim.signal("STOP");
            case FULL_DISK -> victim.fillDisk();
            case CUT_ONE_LINK -> victim.dropPacketsTo(others.get(random.nextInt(others.size())));
            default -> {}
        }
        for (NamespaceNode other : others) {
            if (fault == Fault.ISOLATE || fault == Fault.DROP_OUTGOING) {
                victim.dropPacketsTo(other);
            }
            if (fault == Fault.ISOLATE || fault == Fault.DROP_INCOMING) {
                other.dropPacketsTo(victim);
            }
            if (fault == Fault.REFUSE_CALLS) {
                other.dropCallsTo(victim);
            }
        }
        for (NamespaceNode node : fault == Fault.KILL_ALL ? nodes : List.<NamespaceNode>of()) {
            node.stop("KILL");
        }
        Thread.sleep(millis);
        if (fault == Fault.WIPE) {
            victim.wipe();
        }
        for (NamespaceNode node : nodes) {
            node.mend();
            if (node.isAlive()) {
                node.signal("CONT");
            } else {
                assertThat(fault)
                        .as("%s has ended", node.host)
                        .isIn(Fault.KILL, Fault.WIPE, Fault.RESTART, Fault.KILL_ALL);
                node.start();
            }
        }
    }

    private void awaitProgress(ClusterLoad load) throws Exception {
        List<Integer> before = load.progress();
        await(
                "publishing resumes",
                () -> IntStream.range(0, before.size())
                        .allMatch(i -> load.progress().get(i) > before.get(i)));
    }

    /** Each says so itself, since what it says of the others may be old. */
    private void awaitAllReady() throws Exception {
        await(
                "all nodes are ready",
                () -> nodes.stream().allMatch(node -> get(node, "/health").contains("\"ready\":true")));
    }

    private Optional<NamespaceNode> leader() {
        return nodes.stream()
                .filter(node -> get(node, "/health").contains("\"leading\":true"))
                .findFirst();
    }

    private String statusAt(NamespaceNode node) {
        return get(node, "/cluster");
    }

    private String get(NamespaceNode node, String path) {
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://" + node.host + ":7373" + path))
                .timeout(Duration.ofSeconds(5))
                .build();
        return http.sendAsync(request, HttpResponse.BodyHandlers.ofString())
                .handle((answer, failure) -> failure == null ? answer.body() : failure.toString())
                .join();
    }
}

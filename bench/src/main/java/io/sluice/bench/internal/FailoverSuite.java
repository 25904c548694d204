package io.sluice.bench.internal;

import io.sluice.client.QueueDefinition;
import io.sluice.client.SetFilter;
import io.sluice.client.SluiceClient;
import java.io.IOException;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** The longest that a publisher waits for an answer when a cluster's leader hands over or is killed. */
final class FailoverSuite {
    /** Publishing is watched for this long after it has resumed, in case it stalls again. */
    private static final Duration AFTERMATH = Duration.ofSeconds(3);

    private final AtomicLong longestWait = new AtomicLong();
    private final AtomicLong acknowledged = new AtomicLong();
    private volatile boolean isOver;

    private FailoverSuite() {}

    static void run(Setup setup, Report report) throws Exception {
        Data data = setup.data("alerts", setup.subscriptions());
        Table table = new Table(
                "failover",
                String.format(
                        Locale.ROOT,
                        "The longest wait of a publisher to three nodes, with %,d stored alerts filters",
                        data.filters.size()),
                "round",
                "handover, s",
                "leader killed, s");
        try (ScratchFolder folder = ScratchFolder.create();
                LocalCluster cluster = new LocalCluster(setup.builds("failover").get(0), folder.path())) {
            cluster.awaitReady();
            new FailoverSuite().measure(cluster, data, setup.chosenRounds().orElse(3), row -> report.add(table, row));
        }
        report.finish(table);
    }

    private void measure(LocalCluster cluster, Data data, int rounds, Consumer<Object[]> rows) throws Exception {
        try (SluiceClient client = SluiceClient.builder(cluster.servers())
                .timeout(Duration.ofMinutes(2))
                .connect()) {
            client.admin()
                    .loadFilters(
                            "alerts",
                            IntStream.range(0, data.filters.size())
                                    .mapToObj(i -> SetFilter.of("alert-" + i, data.filters.get(i)))
                                    .iterator());
            client.admin().createQueue("matched", QueueDefinition.empty().set("alerts"));
            client.admin().createQueue("all", QueueDefinition.empty().topic("#"));
            Future<?> publisher = Daemon.submit("publisher", () -> publish(client, data));
            for (int round = 1; round <= rounds; round++) {
                int first = settle(cluster);
                cluster.handOver(first);
                double handover = secondsLost(publisher);
                int leader = settle(cluster);
                if (leader == first) {
                    throw new IllegalStateException("the leader has not handed over");
                }
                cluster.kill(leader);
                rows.accept(new Object[] {round, handover, secondsLost(publisher)});
                cluster.start(leader);
            }
            isOver = true;
            publisher.get();
            long stored = client.admin().queue("all").events();
            if (stored != acknowledged.get()) {
                throw new IllegalStateException(acknowledged + " events were acknowledged, and " + stored + " stored");
            }
        }
    }

    private int settle(LocalCluster cluster) throws IOException, InterruptedException {
        cluster.awaitReady();
        Thread.sleep(AFTERMATH.toMillis());
        int leader = cluster.awaitReady();
        longestWait.set(0);
        return leader;
    }

    private double secondsLost(Future<?> publisher) throws InterruptedException {
        Thread.sleep(AFTERMATH.toMillis());
        for (long before = acknowledged.get(); acknowledged.get() == before && !publisher.isDone(); ) {
            Thread.sleep(10);
        }
        Thread.sleep(AFTERMATH.toMillis());
        return longestWait.get() / 1e9;
    }

    /** One stored event at a time. */
    private long publish(SluiceClient client, Data data) throws InterruptedException {
        for (; !isOver; Thread.sleep(10)) {
            long start = System.nanoTime();
            client.publish("bench", data.events.get((int) (acknowledged.get() % data.events.size())));
            longestWait.accumulateAndGet(System.nanoTime() - start, Math::max);
            acknowledged.incrementAndGet();
        }
        return acknowledged.get();
    }
}

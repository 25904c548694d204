package io.sluice.bench.internal;

import io.sluice.client.Message;
import io.sluice.client.QueueDefinition;
import io.sluice.client.SluiceAdmin;
import io.sluice.client.SluiceClient;
import java.util.SplittableRandom;

/** Grows a broker with a large store into a cluster whose nodes have small heaps. */
final class JoinSuite {
    /** So a million subscriptions, the default, stand for 5 GB. */
    private static final int EVENT_BYTES = 5000;

    private JoinSuite() {}

    static void run(Setup setup, Report report) throws Exception {
        SluiceBroker build = setup.builds("join").get(0).withHeap("512m");
        Table table = new Table(
                "join",
                "Two nodes with 512 MiB of heap copy a store of random events",
                "events",
                "GB",
                "s until both vote");
        try (ScratchFolder folder = ScratchFolder.create()) {
            int events = setup.subscriptions();
            try (SluiceBroker.Connections single = build.start(LocalCluster.storageOf(folder.path(), 0))) {
                fill(single.connect(), events);
            }
            long start = System.nanoTime();
            try (LocalCluster cluster = new LocalCluster(build, folder.path())) {
                cluster.awaitReady();
                double seconds = Rounds.secondsSince(start);
                cluster.kill(0);
                SluiceAdmin admin = SluiceClient.builder(cluster.servers()).admin();
                if (admin.queue("all").events() != events
                        || admin.peek("all", events).count() != 1) {
                    throw new IllegalStateException("the copy lacks events");
                }
                report.add(table, events, events * (EVENT_BYTES / 1e9), seconds);
            }
        }
        report.finish(table);
    }

    private static void fill(SluiceClient client, int events) {
        client.admin().createQueue("all", QueueDefinition.empty().topic("#"));
        SplittableRandom random = new SplittableRandom(1);
        for (int event = 0; event < events; event++) {
            byte[] body = new byte[EVENT_BYTES];
            random.nextBytes(body);
            client.send(Message.of("bench", body));
        }
        client.flush();
    }
}

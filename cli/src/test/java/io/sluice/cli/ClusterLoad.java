package io.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.broker.internal.runtime.Failures;
import io.sluice.client.Message;
import io.sluice.client.QueueDefinition;
import io.sluice.client.SluiceClient;
import io.sluice.client.SubscribeOptions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.LongStream;

/** The publishers, the worker and the rule of {@link ClusterFaults}, and the check of what became of their events. */
final class ClusterLoad {
    private static final int WINDOW = 50;
    private static final int BURST = 20;

    private final String servers;
    private final List<Publisher> publishers = new ArrayList<>();
    private final SluiceClient worker;
    private volatile boolean isPublishing = true;

    /** Its events are numbered from 0. */
    private final class Publisher {
        final String topic = "in/" + publishers.size();
        final BitSet worked = new BitSet();

        /** A refused event is not sent again, so it must never appear. */
        final BitSet refused = new BitSet();

        final AtomicInteger answered = new AtomicInteger();
        final CompletableFuture<Void> done;

        Publisher(String address) {
            done = CompletableFuture.runAsync(() -> publish(address), task -> new Thread(task).start());
        }

        private void publish(String address) {
            try (SluiceClient client = connect(address)) {
                for (int n = 0; isPublishing; answered.set(n)) {
                    List<CompletableFuture<?>> answers = new ArrayList<>();
                    for (int end = n + BURST; n < end; n++) {
                        int own = n;
                        answers.add(client.publishAsync(
                                        Message.of(topic, "{\"n\":" + n + ",\"pad\":\"" + "x".repeat(200) + "\"}"))
                                .exceptionally(failure -> refuse(own, failure)));
                    }
                    answers.forEach(CompletableFuture::join);
                    LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(50));
                }
            }
        }

        private synchronized Void refuse(int n, Throwable failure) {
            assertThat(Failures.unwrap(failure)).hasMessageContaining("the disk is full");
            refused.set(n);
            return null;
        }

        List<Long> acknowledged() {
            return LongStream.range(0, answered.get())
                    .filter(n -> !refused.get((int) n))
                    .boxed()
                    .toList();
        }
    }

    /** One publisher knows all the servers. The other knows one, and so is mostly relayed. */
    ClusterLoad(List<String> addresses) {
        servers = String.join(",", addresses);
        worker = connect(servers);
        worker.admin().createQueue("work", QueueDefinition.empty().topic("in/#"));
        worker.admin()
                .createRule(
                        "sums",
                        "SELECT SUM(n) AS n FROM 'in/0' TIME BY FROM_EPOCH_SECONDS(n) WINDOW TUMBLING " + WINDOW
                                + " SECONDS");
        publishers.add(new Publisher(servers));
        publishers.add(new Publisher(addresses.get(0)));
        worker.subscribe(SubscribeOptions.queue("work"), event -> {
            BitSet worked = publishers.get(event.topic().equals("in/0") ? 0 : 1).worked;
            synchronized (worked) {
                worked.set((int) numberOf(event));
            }
        });
    }

    /** Throws if a publisher has failed. */
    List<Integer> progress() {
        publishers.forEach(publisher -> publisher.done.getNow(null));
        return publishers.stream().map(publisher -> publisher.answered.get()).toList();
    }

    /** Stops publishing. Returns a summary, or throws at the first breach of a guarantee. */
    String finish() throws Exception {
        isPublishing = false;
        for (Publisher publisher : publishers) {
            publisher.done.get(2, TimeUnit.MINUTES);
        }
        try (worker) {
            for (Publisher publisher : publishers) {
                expect(publisher.topic, publisher.acknowledged());
            }
            ClusterFaults.await(
                    "the queue and the rule catch up",
                    () -> worker.admin().queue("work").events()
                                    + worker.admin().rule("sums").lag()
                            == 0);
            TreeMap<Long, Long> sums = new TreeMap<>();
            publishers.get(0).acknowledged().forEach(n -> sums.merge(n / WINDOW, n, Long::sum));
            // The last window is still open.
            sums.pollLastEntry();
            expect("rules/sums", List.copyOf(sums.values()));
            int events = 0;
            int refusals = 0;
            for (Publisher publisher : publishers) {
                synchronized (publisher.worked) {
                    assertThat(publisher.worked.stream()
                                    .asLongStream()
                                    .boxed()
                                    .toList()
                                    .equals(publisher.acknowledged()))
                            .as("the worker got each event of %s", publisher.topic)
                            .isTrue();
                    events += publisher.worked.cardinality();
                }
                refusals += publisher.refused.cardinality();
            }
            return events + " events acknowledged, " + refusals + " refused for a full disk, " + sums.size() + " rows";
        }
    }

    /** So nothing is lost, stored twice or out of order. */
    private void expect(String topic, List<Long> expected) {
        List<Long> stored = Collections.synchronizedList(new ArrayList<>());
        worker.subscribe(topic, "", SubscribeOptions.fromEarliest().untilNow(), event -> stored.add(numberOf(event)))
                .completion()
                .join();
        for (int i = 0; i < Math.max(stored.size(), expected.size()); i++) {
            Object found = i < stored.size() ? stored.get(i) : "nothing";
            Object wanted = i < expected.size() ? expected.get(i) : "nothing";
            assertThat(found)
                    .withFailMessage("on %s, %s came in place of %s", topic, found, wanted)
                    .isEqualTo(wanted);
        }
    }

    private static long numberOf(Message event) {
        return Long.parseLong(event.text().split("[:,}]", 3)[1]);
    }

    private static SluiceClient connect(String address) {
        return SluiceClient.builder(address)
                .timeout(Duration.ofMinutes(10))
                .listener(KillIT.QUIET)
                .connect();
    }
}

package io.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.client.ConnectionListener;
import io.sluice.client.Message;
import io.sluice.client.SluiceClient;
import io.sluice.client.SluiceException;
import io.sluice.client.SubscribeOptions;
import java.nio.file.Path;
import java.util.List;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Kills a broker under load, at seeded moments. A longer run is {@code -Dsluice.kills=100}. */
@Tag("slow")
class KillIT {
    private static final int KILLS = Integer.getInteger("sluice.kills", 3);
    private static final int PUBLISHERS = 3;
    static final ConnectionListener QUIET = new ConnectionListener() {
        @Override
        public void onDisconnected(SluiceException cause) {}

        @Override
        public void onReconnected() {}
    };

    private final AtomicBoolean isPublishing = new AtomicBoolean(true);
    private final Queue<String> faults = new ConcurrentLinkedQueue<>();

    @TempDir
    Path folder;

    /** Expects each publisher's events once each and in order, apart from marked redeliveries. */
    private final class Reader implements Consumer<Message> {
        final AtomicLong distinct = new AtomicLong();
        private final long[] next = new long[PUBLISHERS];
        private long lastOffset;

        @Override
        public void accept(Message message) {
            String[] parts = message.text().split(" ", 3);
            int publisher = Integer.parseInt(parts[0]);
            long number = Long.parseLong(parts[1]);
            boolean isNew = message.offset() > lastOffset;
            if ((isNew ? number != next[publisher]++ : !message.isRedelivered() || number >= next[publisher])
                    && faults.size() < 5) {
                faults.add("event " + number + " of publisher " + publisher + " came at offset " + message.offset()
                        + ", after " + lastOffset);
            }
            lastOffset = Math.max(lastOffset, message.offset());
            distinct.addAndGet(isNew ? 1 : 0);
        }
    }

    @Test
    @Timeout(value = 1, unit = TimeUnit.HOURS)
    void nothingAcknowledgedIsLostOrStoredTwiceAndOrderHolds() throws Exception {
        SplittableRandom random = new SplittableRandom(Long.getLong("sluice.seed", 1));
        Sluice serve = Sluice.start(folder, "sluice serve --max-tries 1000 --port 0");
        String address = serve.address();
        Reader present = new Reader();
        Reader away = new Reader();
        ExecutorService threads = Executors.newFixedThreadPool(PUBLISHERS + 1);
        try (SluiceClient client = SluiceClient.builder(address).listener(QUIET).connect()) {
            client.subscribe("t", "", SubscribeOptions.durable("present"), present);
            client.subscribe("t", "", SubscribeOptions.durable("away"), away).unsubscribe();
            List<CompletableFuture<Long>> published = IntStream.range(0, PUBLISHERS)
                    .mapToObj(publisher -> CompletableFuture.supplyAsync(() -> publish(address, publisher), threads))
                    .toList();
            JmsWorker worker = new JmsWorker(address);
            CompletableFuture<Void> worked = CompletableFuture.runAsync(() -> worker.work(isPublishing::get), threads);
            for (int kill = 0; kill < KILLS; kill++) {
                // Mostly once the clients are back, and otherwise at any moment of the start.
                if (kill == 0 || random.nextInt(5) > 0) {
                    for (long before = present.distinct.get(); present.distinct.get() == before; Thread.sleep(5)) {
                        serve.address();
                    }
                }
                Thread.sleep(random.nextInt(1200));
                serve.close();
                serve.awaitExit();
                serve = Sluice.start(folder, "sluice serve --max-tries 1000 --port " + address.replaceFirst(".*:", ""));
            }
            isPublishing.set(false);
            long acknowledged =
                    published.stream().mapToLong(CompletableFuture::join).sum();
            client.subscribe("t", "", SubscribeOptions.durable("away"), away);
            for (Reader reader : List.of(present, away)) {
                for (long before = -1;
                        reader.distinct.get() > before;
                        Thread.sleep(before < acknowledged ? 5000 : 200)) {
                    before = reader.distinct.get();
                }
                assertThat(faults).isEmpty();
                assertThat(reader.distinct).hasValue(acknowledged);
            }
            worked.join();
            worker.check();
            System.out.printf("%d kills, %,d events acknowledged and read%n", KILLS, acknowledged);
        } finally {
            isPublishing.set(false);
            threads.shutdownNow();
            serve.close();
        }
    }

    private long publish(String address, int publisher) {
        try (SluiceClient client = SluiceClient.builder(address).listener(QUIET).connect()) {
            long sent = 0;
            while (isPublishing.get()) {
                for (int i = 0; i < 1 + 40 * publisher * publisher; i++) {
                    client.send(Message.of("t", publisher + " " + sent++ + " " + "x".repeat(200)));
                }
                client.flush();
            }
            return sent;
        }
    }
}

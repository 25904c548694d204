package io.sluice.bench.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongConsumer;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/** One publisher, and subscribers that take everything, on a running broker. */
final class LoadGenerator {
    /** The publisher stays within this many events of the slowest subscriber, since some brokers drop what piles up. */
    private static final int WINDOW = 50_000;

    private static final int EVENTS_PER_STEP = 500;
    private static final long STALL_NANOS = TimeUnit.SECONDS.toNanos(30);

    private final MeasuredBroker.Publisher publisher;
    private final List<AtomicLong> received = new ArrayList<>();
    private final byte[][] bodies;
    private long sent;
    private volatile @Nullable LongConsumer onArrival;

    LoadGenerator(MeasuredBroker.Running broker, int subscribers, Data data) throws Exception {
        this.bodies = data.events.stream().map(json -> json.getBytes(UTF_8)).toArray(byte[][]::new);
        for (int i = 0; i < subscribers; i++) {
            AtomicLong count = new AtomicLong();
            received.add(count);
            broker.subscribe(() -> {
                LongConsumer listener = onArrival;
                if (listener != null) {
                    listener.accept(count.get());
                }
                count.lazySet(count.get() + 1);
            });
        }
        this.publisher = broker.publisher();
    }

    /** Publishes at full speed, waits until all has arrived, and returns deliveries a second. */
    double deliveryRate(Duration duration) {
        long before = sent;
        long start = System.nanoTime();
        while (System.nanoTime() - start < duration.toNanos()) {
            for (int i = 0; i < EVENTS_PER_STEP; i++) {
                publish();
            }
            awaitReceived(sent - WINDOW / received.size());
        }
        awaitReceived(sent);
        return (sent - before) * received.size() / Rounds.secondsSince(start);
    }

    /** Publishes at a steady rate. A latency, in nanoseconds, runs from when the event was due and not from when it went. */
    Histogram latencies(int eventsPerSecond, Duration duration) {
        Histogram nanos = new Histogram(3);
        long interval = 1_000_000_000L / eventsPerSecond;
        long first = sent;
        long start = System.nanoTime();
        onArrival = event -> nanos.recordValue(Math.max(0, System.nanoTime() - start - (event - first) * interval));
        for (long due = 0; due < duration.toNanos(); due += interval) {
            Rounds.waitUntil(start + due);
            publish();
        }
        awaitReceived(sent);
        onArrival = null;
        return nanos;
    }

    private void publish() {
        try {
            publisher.publish(bodies[(int) (sent++ % bodies.length)]);
        } catch (Exception e) {
            throw new IllegalStateException("publishing failed: " + e.getMessage(), e);
        }
    }

    private void awaitReceived(long events) {
        long start = System.nanoTime();
        for (AtomicLong count : received) {
            while (count.get() < events) {
                if (System.nanoTime() - start > STALL_NANOS) {
                    throw new IllegalStateException("a subscriber got " + count + " of " + sent + " events");
                }
                LockSupport.parkNanos(500_000);
            }
        }
    }
}

package io.sluice.broker;

import static org.assertj.core.api.Assertions.assertThat;

import io.sluice.client.Message;
import io.sluice.client.SluiceClient;
import io.sluice.client.Subscription;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SlowSubscriberTest extends BrokerFixture {
    /** Far more than the sockets and both clients can hold. */
    private static final int EVENTS = 4000;

    private static final byte[] BODY = new byte[10_000];
    private static final Duration PATIENT = Duration.ofSeconds(60);

    private CompletableFuture<Void> flood(Broker broker, String topic, AtomicInteger acknowledged) {
        SluiceClient publisher = closeLater(SluiceClient.builder(broker.address())
                .heartbeat(Duration.ofMillis(300))
                .reconnect(false)
                .connect());
        return CompletableFuture.runAsync(
                () -> {
                    for (int i = 0; i < EVENTS; i++) {
                        CompletableFuture<?> unused =
                                publisher.publishAsync(Message.of(topic, BODY)).thenRun(acknowledged::incrementAndGet);
                    }
                    publisher.flush();
                },
                task -> new Thread(task).start());
    }

    private static void awaitStandstill(AtomicInteger progress) throws InterruptedException {
        for (int before = -1; before != progress.get() || before == 0; Thread.sleep(400)) {
            before = progress.get();
        }
    }

    private void assertStalledReaderIsCutOffAndOthersLoseNothing(Broker.Builder settings, String reason)
            throws Exception {
        Broker broker = start(settings);
        RawClient stalled = closeLater(RawClient.subscribed(broker, "#"));
        AtomicInteger received = new AtomicInteger();
        Subscription healthy = connect(broker).subscribe("#", "", message -> received.incrementAndGet());
        flood(broker, "t", new AtomicInteger()).get();
        healthy.unsubscribe();
        assertThat(received).hasValue(EVENTS);
        assertThat(stalled.closeReason()).startsWith("7 1 0 too slow").contains(reason);
    }

    @Test
    void byDefaultAReaderThatStopsHasTwoSeconds() throws Exception {
        assertStalledReaderIsCutOffAndOthersLoseNothing(settings(), "did not drain by half within 2000 ms");
    }

    @Test
    void holdingPublishersForTooMuchOfAMinuteEndsTheConnection() throws Exception {
        assertStalledReaderIsCutOffAndOthersLoseNothing(
                settings().drainTimeout(PATIENT).maxHoldPerMinute(Duration.ofSeconds(1)), "1000 ms of the last minute");
    }

    @Test
    void theTotalBudgetIsFreedFromAStalledReaderToo() throws Exception {
        assertStalledReaderIsCutOffAndOthersLoseNothing(
                settings()
                        .subscriberBufferBytes(1L << 30)
                        .totalBufferBytes(4 << 20)
                        .drainTimeout(Duration.ofSeconds(1)),
                "did not drain by half");
    }

    @Test
    void onlyThePublishersThatFeedAFullBufferAreHeldAndABurstLosesNothing() throws Exception {
        Broker broker = start(
                settings().subscriberBufferBytes(1 << 20).drainTimeout(PATIENT).maxHoldPerMinute(PATIENT));
        CompletableFuture<Void> gate = new CompletableFuture<>();
        AtomicInteger received = new AtomicInteger();
        Subscription paused = connect(broker).subscribe("slow", "", message -> {
            gate.join();
            received.incrementAndGet();
        });
        connect(broker).subscribe("fast", "", message -> {});
        AtomicInteger acknowledged = new AtomicInteger();
        CompletableFuture<Void> held = flood(broker, "slow", acknowledged);
        awaitStandstill(acknowledged);
        flood(broker, "fast", new AtomicInteger()).get();
        // Several of the held publisher's heart-beat intervals, which it must survive.
        Thread.sleep(1500);
        assertThat(acknowledged).hasValueLessThan(EVENTS);
        gate.complete(null);
        held.get();
        paused.unsubscribe();
        assertThat(received).hasValue(EVENTS);
    }

    @Test
    void aSubscriberThatVanishesReleasesItsPublishers() throws Exception {
        Broker broker = start(settings().drainTimeout(PATIENT).maxHoldPerMinute(PATIENT));
        AtomicInteger acknowledged = new AtomicInteger();
        RawClient stalled = RawClient.subscribed(broker, "#");
        CompletableFuture<Void> held = flood(broker, "t", acknowledged);
        awaitStandstill(acknowledged);
        assertThat(held).isNotDone();
        stalled.close();
        held.get(30, TimeUnit.SECONDS);
    }

    @Test
    void fewEventsFromManyBatchesArriveWholeAfterAPause() throws Exception {
        Broker broker =
                start(settings().drainTimeout(PATIENT).maxHoldPerMinute(PATIENT).subscriberBufferBytes(1L << 30));
        CompletableFuture<Void> gate = new CompletableFuture<>();
        List<String> received = new ArrayList<>();
        Subscription paused = connect(broker).subscribe("wanted/#", "", message -> {
            gate.join();
            received.add(message.headers().getOrDefault("n", "filler")
                    + (message.topic().equals("wanted") ? message.text() : ""));
        });
        flood(broker, "wanted/filler", new AtomicInteger()).get();
        SluiceClient publisher = connect(broker);
        for (int n = 0; n < 500; n++) {
            publisher.send(Message.of("other", BODY));
            publisher.send(Message.of("wanted", "=" + n).withHeader("n", "" + n));
        }
        publisher.flush();
        gate.complete(null);
        paused.unsubscribe();
        assertThat(received.subList(EVENTS, received.size()))
                .isEqualTo(IntStream.range(0, 500).mapToObj(n -> n + "=" + n).toList());
    }

    @Test
    void eventsWithVeryManyMatchesOvershootTheTotalOnlyALittle() throws Exception {
        Broker broker = start(settings().totalBufferBytes(4 << 20).drainTimeout(Duration.ofSeconds(1)));
        RawClient stalled = closeLater(RawClient.welcomed(broker));
        for (int id = 0; id < 5000; id++) {
            stalled.send(6, id, "#", "");
            stalled.expect(8);
        }
        SluiceClient publisher = connect(broker);
        IntStream.range(0, 8000).forEach(i -> publisher.send(Message.of("t", "{}")));
        publisher.flush();
        assertThat(Long.parseLong(stalled.closeReason().replaceFirst(".*too slow: ([0-9]+) bytes.*", "$1")))
                .isLessThan(6 << 20);
    }
}

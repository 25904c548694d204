package io.sluice.broker;

import static io.sluice.client.SubscribeOptions.durable;
import static io.sluice.client.SubscribeOptions.fromEarliest;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.broker.internal.store.MutationBatch;
import io.sluice.broker.internal.store.rocks.RocksStore;
import io.sluice.client.Message;
import io.sluice.client.SluiceClient;
import io.sluice.client.SluiceException.Code;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A broker on a data folder that was restored, filled or robbed of a part. */
class RecoveryTest extends StoreFixture {
    private Broker.Builder withHistory(Path data) {
        return settings().data(data).retain("t", Duration.ofDays(1));
    }

    /** Leaves a copy with the events 0 to 4, and a running broker with 0 to 9. */
    private Path backUpHalfWay() throws IOException {
        publish(restart(withHistory(data())), "t", 0, 5);
        broker.close();
        Path backup = folder.resolve("backup");
        copy(data(), backup);
        publish(restart(withHistory(data())), "t", 5, 10);
        return backup;
    }

    /** The new events get offsets that the first broker has used already. */
    private void publishElsewhere(Path backup, int count) throws IOException {
        try (Broker restored = withHistory(backup).start()) {
            publish(connect(restored), "t", 100, 100 + count);
        }
    }

    private RawText stream(String query, String header) throws IOException {
        return closeLater(RawText.to(broker))
                .write("GET /subscribe?topic=t" + query + " HTTP/1.1\r\nHost: localhost\r\n" + header + "\r\n\r\n");
    }

    private void changeStore(MutationBatch change) throws IOException {
        broker.close();
        try (RocksStore store = new RocksStore(data())) {
            store.open();
            store.write(change);
        }
    }

    @Test
    void aReplayThatReconnectsToAnOlderCopyIsToldAndSkipsNothing() throws Exception {
        Path backup = backUpHalfWay();
        closeLater(listened().connect()).subscribe("t", "", fromEarliest(), got::add);
        assertThat(takeNumbers(10)).isEqualTo(range(0, 10));
        publishElsewhere(backup, 8);
        restart(withHistory(backup));
        assertThat(next(heard)).isEqualTo("expired");
        assertThat(takeNumbers(8)).isEqualTo(range(100, 108));
    }

    @Test
    void aLastEventIdBeyondTheEndOfAnOlderCopyIsToldAndSkipsNothing() throws Exception {
        publish(restart(withHistory(backUpHalfWay())), "t", 100, 102);
        assertThat(stream("", "Last-Event-ID: 10").until("{\"n\":101}"))
                .containsSubsequence("event: expired", "restored", "id: 6\ndata: {\"n\":100}", "id: 7\n");
    }

    @Test
    void aStreamThatNamesItsEpochIsToldEvenWhenTheOffsetsHaveBeenUsedAgain() throws Exception {
        Path backup = backUpHalfWay();
        String epoch;
        try (RawText before = stream("", "Accept: */*")) {
            epoch = before.until(": subscribed").replaceFirst("(?is).*sluice-epoch: (\\d+).*", "$1");
        }
        publishElsewhere(backup, 8);
        restart(withHistory(backup));
        assertThat(stream("&from=11&epoch=" + epoch, "Accept: */*").until("{\"n\":107}"))
                .containsSubsequence("event: expired", "id: 6\ndata: {\"n\":100}", "id: 13\n");
    }

    @Test
    void aDeletedLogIsRefused() throws Exception {
        Path running = folder.resolve("running");
        publish(restart(withHistory(running)), "t", 0, 5);
        publish(restart(withHistory(running)), "t", 5, 10);
        copy(running, data());
        try (Stream<Path> files = Files.list(data().resolve("db"))) {
            for (Path log :
                    files.filter(file -> file.toString().endsWith(".log")).toList()) {
                Files.delete(log);
            }
        }
        assertThatThrownBy(() -> start(withHistory(data()))).hasMessageContainingAll("it is damaged", ".log");
    }

    @Test
    void aFolderThatWasFullHasRoomOnceItsQueueIsDeletedWhateverRestartsComeBetween() throws Exception {
        SluiceClient filler = restart(storing().maxDataBytes(2 << 20));
        filler.subscribe("t", "", durable("d"), got::add).unsubscribe();
        byte[] body = new byte[100_000];
        new SplittableRandom(1).nextBytes(body);
        assertRefused(
                () -> IntStream.range(0, 40).forEach(i -> filler.publish(Message.of("t", body))),
                Code.STORAGE,
                "max-data");
        restart(storing().maxDataBytes(2 << 20)).deleteSubscription("d");

        SluiceClient client = restart(withHistory(data()).maxDataBytes(2 << 20));
        while (client.publishAsync(Message.of("t", "{\"n\":1}"))
                .handle((done, failure) -> failure != null)
                .get()) {
            Thread.sleep(50);
        }
        client.subscribe("t", "", fromEarliest(), got::add);
        assertThat(takeNumbers(1)).containsExactly(1);
    }

    @Test
    void aStartThatFailsWhileLoadingLeavesNoThreadAndNoLock() throws Exception {
        restart(storing()).subscribe("t", "", durable("d"), got::add);
        byte[] brokenQueue = {'D', 0, 0, 0, 0, 0, 0, 0, 99};
        changeStore(new MutationBatch().put(brokenQueue, new byte[] {'D'}));
        Set<Thread> before = Thread.getAllStackTraces().keySet();

        assertThatThrownBy(() -> start(storing())).hasMessageContaining("a stored record ends inside a field");
        for (Thread thread : Thread.getAllStackTraces().keySet()) {
            if (thread.getName().startsWith("sluice-") && !before.contains(thread)) {
                thread.join(TimeUnit.SECONDS.toMillis(20));
                assertThat(thread.isAlive()).as(thread.getName()).isFalse();
            }
        }
        changeStore(new MutationBatch().delete(brokenQueue));
        restart(storing()).deleteSubscription("d");
    }

    @Test
    void theBrokerStopsIfItsStoresThreadDies() throws Exception {
        SluiceClient first = restart(storing());
        first.subscribe("t", "", durable("d"), got::add).unsubscribe();
        publish(first, "t", 0, 1);
        changeStore(new MutationBatch().deleteRange(new byte[] {'E'}, new byte[] {'F'}));

        var unused = restart(storing()).subscribeAsync("t", "", durable("d"), got::add);
        assertThat(broker.stopped())
                .failsWithin(Duration.ofSeconds(30))
                .withThrowableThat()
                .withMessageContaining("a stored event is missing");
    }
}

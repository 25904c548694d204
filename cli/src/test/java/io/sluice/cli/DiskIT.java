package io.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.sluice.client.Message;
import io.sluice.client.SluiceClient;
import io.sluice.client.SubscribeOptions;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A real broker on a disk that is slow or full, played by src/test/c/disk.c. */
@Tag("slow")
class DiskIT {
    private final BlockingQueue<String> got = new LinkedBlockingQueue<>();

    @TempDir
    Path folder;

    private Sluice serve(String options) throws Exception {
        assumeTrue(
                System.getProperty("os.name").equals("Linux")
                        && Sluice.run(folder, "command -v gcc").status() == 0,
                "it needs gcc on Linux");
        assertThat(Sluice.run(
                                folder,
                                "gcc -Wall -Werror -shared -fPIC -o disk.so '"
                                        + Path.of("src/test/c/disk.c").toAbsolutePath() + "'")
                        .err())
                .isEmpty();
        return Sluice.start(folder, "LD_PRELOAD=$PWD/disk.so exec sluice serve --port 0 " + options);
    }

    private SluiceClient subscribed(Sluice serve) throws Exception {
        SluiceClient client =
                SluiceClient.builder(serve.address()).reconnect(false).connect();
        client.subscribe("kept", "", SubscribeOptions.durable("d"), message -> got.add(message.text()));
        return client;
    }

    private void awaitHeldSync() throws InterruptedException {
        while (!Files.exists(folder.resolve("sync-is-held"))) {
            Thread.sleep(10);
        }
    }

    @Test
    void healthIsStalledWhileASyncHangs() throws Exception {
        try (Sluice serve = serve("");
                SluiceClient client = subscribed(serve)) {
            Path hold = Files.createFile(folder.resolve("hold-syncs"));
            client.send(Message.of("kept", "stored"));
            awaitHeldSync();
            HttpResponse<String> health = HttpClient.newHttpClient()
                    .send(
                            HttpRequest.newBuilder(URI.create("http://" + serve.address() + "/health"))
                                    .version(HttpClient.Version.HTTP_1_1)
                                    .build(),
                            HttpResponse.BodyHandlers.ofString());
            Files.delete(hold);
            assertThat(health.statusCode()).isEqualTo(503);
            assertThat(health.body()).contains("\"status\":\"stalled\"");
        }
    }

    @Test
    void neitherAcknowledgementNorDeliveryComesBeforeTheSync() throws Exception {
        try (Sluice serve = serve("");
                SluiceClient client = subscribed(serve)) {
            client.subscribe("kept", "", message -> got.add("live"));
            Path hold = Files.createFile(folder.resolve("hold-syncs"));
            CompletableFuture<Void> published = client.publishAsync(Message.of("kept", "stored"));
            awaitHeldSync();
            assertThat(got.poll(500, TimeUnit.MILLISECONDS)).isNull();
            assertThat(published).isNotDone();
            Files.delete(hold);
            published.get();
            assertThat(List.of(got.take(), got.take())).containsExactlyInAnyOrder("live", "stored");
        }
    }

    @Test
    void aFailedSyncIsNeverReportedAsARefusalAndTheEventIsStoredOnce() throws Exception {
        try (Sluice serve = serve("");
                SluiceClient client = SluiceClient.connect(serve.address())) {
            client.subscribe("kept", "", SubscribeOptions.durable("d"), message -> {})
                    .unsubscribe();
            Path fault = Files.createFile(folder.resolve("fail-sync"));
            client.publish("kept", "in doubt");
            assertThat(fault).doesNotExist();
            client.publish("kept", "after");
            subscribed(serve);
            assertThat(List.of(got.take(), got.take())).containsExactly("in doubt", "after");
        }
    }

    @Test
    void eventsThatNeedNoStoreFlowWhileTheStoreOpens() throws Exception {
        try (Sluice serve = serve("--retain kept=1h");
                SluiceClient storing = SluiceClient.connect(serve.address());
                SluiceClient other = SluiceClient.connect(serve.address())) {
            Path hold = Files.createFile(folder.resolve("hold-syncs"));
            CompletableFuture<Void> first = storing.publishAsync(Message.of("kept", "stored"));
            awaitHeldSync();
            other.subscribe("live", "", message -> got.add(message.text()));
            other.publish("live", "not stored");
            assertThat(got.take()).isEqualTo("not stored");
            assertThat(first).isNotDone();
            Files.delete(hold);
            first.get();
        }
    }

    @Test
    void withAnIntervalTheSyncFollowsTheAcknowledgement() throws Exception {
        try (Sluice serve = serve("--sync-interval 2");
                SluiceClient client = subscribed(serve)) {
            Files.createFile(folder.resolve("hold-syncs"));
            client.publish("kept", "stored");
            awaitHeldSync();
            assertThat(got.take()).isEqualTo("stored");
        }
    }

    @Test
    void onAFullDiskPublishesAreRefusedUntilThereIsRoomAndNothingIsLost() throws Exception {
        try (Sluice serve = serve("");
                SluiceClient client = subscribed(serve)) {
            client.subscribe("kept", "", SubscribeOptions.durable("away"), message -> {})
                    .unsubscribe();
            client.publish("kept", "before");
            Path full = Files.createFile(folder.resolve("disk-full"));
            // Long enough for the broker to try the disk again.
            for (int i = 0; i < 5; i++) {
                assertThatThrownBy(() -> client.publish("kept", "refused"))
                        .hasMessageContaining("No space left on device");
                client.publish("not kept", "");
                Thread.sleep(300);
            }
            assertThatThrownBy(() -> client.deleteSubscription("away")).hasMessageContaining("No space left on device");
            Files.delete(full);
            while (client.publishAsync(Message.of("kept", "after"))
                    .handle((done, failure) -> failure != null)
                    .get()) {
                Thread.sleep(50);
            }
            assertThat(List.of(got.take(), got.take())).containsExactly("before", "after");
        }
        try (Sluice serve = Sluice.start(folder, "sluice serve --port 0")) {
            assertThat(Sluice.run(folder, "sluice sub --name away --topic kept --raw --count 2" + serve.server())
                            .out())
                    .isEqualTo("before\nafter\n");
        }
    }
}

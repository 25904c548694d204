package io.sluice.broker;

import static io.sluice.broker.internal.backup.ProgressListener.NONE;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.broker.internal.backup.Backup;
import io.sluice.broker.internal.backup.Manifest;
import io.sluice.broker.internal.backup.ProgressListener;
import io.sluice.broker.internal.backup.Restore;
import io.sluice.client.Message;
import io.sluice.client.SluiceClient;
import io.sluice.client.SluiceException;
import io.sluice.client.SubscribeOptions;
import io.sluice.client.internal.Credentials;
import io.sluice.client.internal.HttpTransport;
import io.sluice.client.internal.Servers;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/** Backups of a running broker, over its routes. */
class BackupTest extends UsersFixture {
    @Test
    void aBackupUnderLoadHasQueuesSetsRulesAndSessionsAsOfOneMoment() throws Exception {
        SluiceClient client = restart(retaining(data()));
        call("PUT /sets/s/filters/all", "{`where`:`n >= 0`}").ok();
        call("PUT /queues/plain", "{`topic`:`t`,`exclusive`:true}").ok();
        call("PUT /queues/fed", "{`topic`:`t`,`set`:`s`,`exclusive`:true}").ok();
        call("PUT /queues/rows", "{`topic`:`rules/r`,`exclusive`:true}").ok();
        call("PUT /rules/r", "{`statement`:`SELECT n FROM 't'`}").ok();
        try (RawMqtt device = new RawMqtt(RawText.port(broker), 4)) {
            device.resume("away");
            device.subscribe("m", 1);
            device.disconnect();
        }
        client.publish("m", "kept");
        publish(client, "t", 0, 100);
        AtomicInteger acknowledged = new AtomicInteger(100);
        AtomicBoolean isStopped = new AtomicBoolean();
        SluiceClient publisher = client();
        CompletableFuture<Void> load = CompletableFuture.runAsync(() -> {
            for (int n = 100; !isStopped.get(); n += 20) {
                publish(publisher, "t", n, n + 20);
                acknowledged.set(n + 20);
            }
        });
        int before;
        Manifest manifest;
        try {
            take(NONE);
            before = acknowledged.get();
            manifest = take(NONE);
        } finally {
            isStopped.set(true);
        }
        load.get(30, SECONDS);
        assertThat(data().resolve("checkpoints")).isEmptyDirectory();

        client = restart(retaining(restore()));
        int count = Integer.parseInt(call("GET /queues/plain").at("events"));
        assertThat(count).isBetween(before, acknowledged.get());
        client.publish("t", "{\"n\":" + count + "}");
        for (SubscribeOptions queue : List.of(
                SubscribeOptions.queue("plain"), SubscribeOptions.queue("fed"), SubscribeOptions.queue("rows"))) {
            client.subscribe(queue, got::add);
            assertThat(takeNumbers(count + 1)).isEqualTo(range(0, count + 1));
        }
        client.subscribe("t", "", SubscribeOptions.fromEarliest(), got::add);
        assertThat(takeNumbers(count + 1)).isEqualTo(range(0, count + 1));
        try (RawMqtt device = new RawMqtt(RawText.port(broker), 4)) {
            assertThat(device.resume("away")).isEqualTo("CONNACK present");
            assertThat(device.next()).startsWith("PUBLISH m kept");
        }
        assertThat(Long.parseLong(call("GET /status").at("store", "epoch"))).isGreaterThan(manifest.epoch());
    }

    @Test
    void aReaderThatWasAheadOfTheBackupIsToldAndGetsWhatTheRestoredStoreTakes() throws Exception {
        SluiceClient client = restart(retaining(data()));
        publish(client, "t", 0, 2);
        long epoch = take(NONE).epoch();
        publish(client, "t", 2, 4);
        publish(restart(retaining(restore())), "t", 10, 15);
        assertThat(call("GET /subscribe?topic=t&from=5&until=now&epoch=" + epoch)
                        .ok())
                .containsSubsequence("event: expired", "{\"n\":10}", "{\"n\":14}")
                .doesNotContain("{\"n\":1}");
    }

    @Test
    void aBrokerThatRestartsUnderABackupLeavesThePreviousOne() throws Exception {
        SluiceClient client = restart(retaining(data()));
        publish(client, "t", 0, 1);
        Manifest previous = take(NONE);
        byte[] large = new byte[900_000];
        for (int seed = 0; seed < 3; seed++) {
            new Random(seed).nextBytes(large);
            client.publish(Message.of("t", large));
        }
        assertThatThrownBy(() -> take((done, total) -> restartQuietly()))
                .isInstanceOf(SluiceException.class)
                .hasMessageContaining("checkpoint is gone");
        assertThat(data().resolve("checkpoints")).doesNotExist();
        assertThat(Restore.check(backup(), NONE)).isEqualTo(previous);
        assertThat(take(NONE).bytes()).isGreaterThan(3L * large.length);
    }

    @Test
    void aBrokerThatHasStoredNothingGivesAnEmptyBackupAndStillWritesNothing() throws Exception {
        restart(storing());
        assertThat(take(NONE).files()).isEmpty();
        assertThat(data()).doesNotExist();
        SluiceClient client = restart(retaining(restore()));
        client.subscribe("t", "", SubscribeOptions.fromEarliest(), got::add);
        publish(client, "t", 0, 1);
        assertThat(next(got).offset()).isOne();
    }

    @Test
    void onlyTheSameStoreOrOneRestoredFromItReplacesABackup() throws Exception {
        publish(restart(retaining(data())), "t", 0, 2);
        Manifest first = take(NONE);

        publish(restart(retaining(folder.resolve("new-disk"))), "t", 0, 5);
        assertThatThrownBy(() -> take(NONE)).hasMessageContaining("the backup of another store");
        assertThat(Restore.check(backup(), NONE)).isEqualTo(first);

        restart(retaining(restore()));
        assertThat(take(NONE).epoch()).isGreaterThan(first.epoch());
    }

    @Test
    void onlyAnAdminMayAndItIsLoggedAndCounted() throws Exception {
        startWith("ann publish=# subscribe=#");
        call("PUT /queues/q", "{}", bearer("root")).ok();
        String path = "/backups/" + callAs("root", "POST /backups").at("id");
        for (String line :
                List.of("POST /backups", "GET " + path + "/files", "GET " + path + "/files/FORMAT", "DELETE " + path)) {
            callAs("ann", line).isError(403, "only an admin");
            call(line).isError(401);
        }
        assertThat(callAs("root", "GET " + path + "/files/FORMAT?offset=2&limit=4")
                        .ok())
                .isEqualTo("uice");
        callAs("root", "GET " + path + "/files/..%2F..%2FFORMAT").isError(404, "has no file");
        callAs("root", "GET " + path + "/files/FORMAT?offset=-1").isError(400, "offset");
        callAs("root", "GET " + path + "/files/FORMAT?limit=1048577").isError(400, "limit");
        callAs("root", "DELETE " + path).ok();
        callAs("root", "DELETE " + path).isError(404, "gone");
        assertThat(lastBackupSeconds()).isZero();
        try (CapturedLog log = new CapturedLog()) {
            Manifest manifest = Backup.take(transport(new Credentials("", token("root"))), backup(), NONE)
                    .manifest();
            assertThat(lastBackupSeconds()).isEqualTo(manifest.time().toEpochMilli() / 1e3);
            assertThat(log.lines)
                    .anyMatch(line -> line.matches("admin root .*: POST /backups"))
                    .anyMatch(line -> line.matches("admin root .*: DELETE /backups/\\w+\\?finished=true"));
        }
    }

    private double lastBackupSeconds() {
        return Double.parseDouble(callAs("root", "GET /metrics")
                .ok()
                .replaceFirst("(?s).*\nsluice_last_backup_timestamp_seconds (\\S+).*", "$1"));
    }

    private static Broker.Builder retaining(Path data) {
        return settings().data(data).retain("t", Duration.ofDays(1));
    }

    private void restartQuietly() {
        try {
            restart(retaining(data()));
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }

    private Path backup() {
        return folder.resolve("backup");
    }

    private HttpTransport transport(@Nullable Credentials login) {
        return new HttpTransport(Servers.parse(broker.address()), login, null, Duration.ofSeconds(60));
    }

    private Manifest take(ProgressListener progress) throws IOException {
        Backup.Result result = Backup.take(transport(null), backup(), progress);
        assertThat(result.warnings()).isEmpty();
        return result.manifest();
    }

    private Path restore() throws IOException {
        Restore.restore(backup(), folder.resolve("restored"), NONE);
        return folder.resolve("restored");
    }
}

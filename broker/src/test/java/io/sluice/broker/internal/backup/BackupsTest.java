package io.sluice.broker.internal.backup;

import static io.sluice.broker.internal.security.User.ANYONE;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.broker.internal.backup.CheckpointTaker.Taken;
import io.sluice.broker.internal.metrics.Meters;
import io.sluice.broker.internal.runtime.Folders;
import io.sluice.broker.internal.runtime.SerialExecutor;
import io.sluice.broker.internal.store.Checkpoint;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The broker's side: how long checkpoints live, and how their files are listed. */
class BackupsTest extends BackupFixture implements SerialExecutor {
    private record Timer(long dueMillis, Runnable task) {}

    private final List<Timer> timers = new ArrayList<>();
    private final Queue<CompletableFuture<Taken>> requests = new ArrayDeque<>();
    private final Meters meters = new Meters(0, this);
    private final Backups backups = new Backups(this::request, this, this, new Random(1), meters, this);
    private Path table;
    private Path checkpoints;

    @BeforeEach
    void makeTable() throws IOException {
        table = Files.writeString(temp.resolve("table"), "0123456789");
        checkpoints = Files.createDirectory(temp.resolve("checkpoints"));
    }

    @Override
    public void execute(Runnable task) {
        task.run();
    }

    @Override
    public Future<?> schedule(Runnable task, long delayMillis) {
        timers.add(new Timer(nowMillis + delayMillis, task));
        return new CompletableFuture<>();
    }

    @Test
    void aCheckpointLivesWhileItIsUsedAndExpiresWhenItIsNot() throws IOException {
        String id = open();
        for (int i = 0; i < 3; i++) {
            pass(Backups.IDLE_MILLIS - 1);
            assertThat(backups.read(ANYONE, id, "db/1.sst", 7, 5).join())
                    .asString()
                    .isEqualTo("789");
        }
        pass(Backups.IDLE_MILLIS);
        assertThat(checkpoints).isEmptyDirectory();
        assertThatThrownBy(() -> backups.list(ANYONE, id, "")).hasMessageContaining("checkpoint is gone");
        assertThat(timers).isEmpty();
        assertThat(meters.lastBackupMillis.get()).isZero();
    }

    @Test
    void theLimitCountsThoseBeingTakenAndNotThoseThatFailedOrWereReleased() throws IOException {
        String first = open();
        for (int i = 1; i < Backups.MAX_OPEN; i++) {
            assertThat(backups.open(ANYONE)).isNotDone();
        }
        assertThatThrownBy(this::open).hasMessageContaining("8 backups are being taken");
        requests.remove().completeExceptionally(new SluiceException(Code.STORAGE, true, "no room"));
        assertThat(backups.open(ANYONE)).isNotDone();
        assertThatThrownBy(this::open).hasMessageContaining("8 backups are being taken");
        backups.release(ANYONE, first, false).join();
        assertThat(backups.open(ANYONE)).isNotDone();
    }

    @Test
    void theMetricHasTheTimeOfTheNewestCheckpointThatWasFinished() throws IOException {
        String older = open();
        pass(10);
        String newer = open();
        long taken = nowMillis;
        pass(10);
        backups.release(ANYONE, open(), false).join();
        backups.release(ANYONE, newer, true).join();
        backups.release(ANYONE, older, true).join();
        assertThat(meters.lastBackupMillis.get()).isEqualTo(taken);
        assertThat(checkpoints).isEmptyDirectory();
    }

    @Test
    void closingDeletesThoseThatAreOpenOrStillToCome() throws IOException {
        open();
        CompletableFuture<?> late = backups.open(ANYONE);
        backups.close();
        requests.remove().complete(take());
        assertThat(late).isCompletedExceptionally();
        assertThat(checkpoints).isEmptyDirectory();
    }

    @Test
    void aTableIsHashedOnceAndAnotherOfItsNameAndSizeAgain() throws IOException {
        String first = digestOfTable();
        FileTime written = Files.getLastModifiedTime(table);
        // Only a second reading could notice this.
        Files.setLastModifiedTime(Files.writeString(table, "9876543210"), written);
        assertThat(digestOfTable()).isEqualTo(first);
        table = Files.setLastModifiedTime(Files.writeString(temp.resolve("other"), "9876543210"), written);
        assertThat(digestOfTable()).isNotEqualTo(first);
    }

    @Test
    void aPageEndsOnceMuchHasBeenRead() throws IOException {
        try (RandomAccessFile file = new RandomAccessFile(table.toFile(), "rw")) {
            file.setLength(64 << 20);
        }
        String id = open();
        Backups.Listing first = backups.list(ANYONE, id, "").join();
        assertThat(first.files()).extracting(BackupFile::name).containsExactly("db/1.sst");
        Backups.Listing last =
                backups.list(ANYONE, id, requireNonNull(first.next())).join();
        assertThat(last.files()).extracting(BackupFile::name).containsExactly("db/CURRENT");
        assertThat(last.next()).isNull();
        assertThat(backups.list(ANYONE, id, "").join().files()).hasSize(2);
    }

    @Test
    void aFailedReadDoesNotHoldUpTheNext() throws IOException {
        String id = open();
        Files.delete(checkpoints.resolve(Folders.names(checkpoints).get(0)).resolve("db/CURRENT"));
        assertThatThrownBy(backups.read(ANYONE, id, "db/CURRENT", 0, 1)::join)
                .hasMessageContaining("cannot read its checkpoint");
        assertThat(backups.read(ANYONE, id, "db/1.sst", 0, 1).join()).asString().isEqualTo("0");
    }

    private String digestOfTable() throws IOException {
        return backups.list(ANYONE, open(), "").join().files().get(0).sha256();
    }

    private CompletableFuture<Taken> request() {
        CompletableFuture<Taken> request = new CompletableFuture<>();
        requests.add(request);
        return request;
    }

    private String open() throws IOException {
        CompletableFuture<Backups.Opened> opened = backups.open(ANYONE);
        requests.remove().complete(take());
        return opened.join().id();
    }

    private Taken take() throws IOException {
        Path folder = Files.createTempDirectory(checkpoints, "");
        Files.createLink(Files.createDirectory(folder.resolve("db")).resolve("1.sst"), table);
        Files.writeString(folder.resolve("db/CURRENT"), "MANIFEST-1");
        return new Taken(1, new Checkpoint(folder), 1, nowMillis);
    }

    private void pass(long millis) {
        nowMillis += millis;
        for (Timer timer : List.copyOf(timers)) {
            if (timer.dueMillis <= nowMillis) {
                timers.remove(timer);
                timer.task.run();
            }
        }
    }
}

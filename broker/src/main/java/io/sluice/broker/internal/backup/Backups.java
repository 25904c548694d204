package io.sluice.broker.internal.backup;

import io.sluice.broker.internal.backup.CheckpointTaker.Taken;
import io.sluice.broker.internal.metrics.Meters;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.runtime.Log;
import io.sluice.broker.internal.runtime.SerialExecutor;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.store.Checkpoint;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * The checkpoints that admins are copying. Each keeps the tables that the store has since compacted away on the disk, so
 * they are few, and expire. A refusal is a {@link SluiceException}. For any thread.
 */
public final class Backups implements AutoCloseable {
    public static final int MAX_READ_BYTES = 1 << 20;

    static final int MAX_OPEN = 8;
    static final long IDLE_MILLIS = 120_000;

    public record Opened(String id, long storeId, long epoch, long timeMillis) {}

    /** One page. {@code next} is the {@code after} of the next page, or null. */
    public record Listing(List<BackupFile> files, @Nullable String next) {}

    private record Lease(Taken taken, long usedAtNanos) {}

    private interface FileWork<T> {
        T run() throws IOException;
    }

    private final Supplier<CompletableFuture<Taken>> checkpoints;
    private final Executor background;
    private final SerialExecutor timers;
    private final RandomGenerator random;
    private final Meters meters;
    private final Clock clock;
    private final FileLister lister = new FileLister();
    private final Map<String, Lease> leases = new HashMap<>();
    private int beingTaken;
    private boolean isClosed;

    /** Work on files runs in turn. So it takes one thread, and no checkpoint is deleted under a read. */
    private CompletableFuture<?> lastWork = CompletableFuture.completedFuture(null);

    public Backups(
            Supplier<CompletableFuture<Taken>> checkpoints,
            Executor background,
            SerialExecutor timers,
            RandomGenerator random,
            Meters meters,
            Clock clock) {
        this.checkpoints = checkpoints;
        this.background = background;
        this.timers = timers;
        this.random = random;
        this.meters = meters;
        this.clock = clock;
    }

    public synchronized CompletableFuture<Opened> open(User user) {
        checkAdmin(user);
        if (leases.size() + beingTaken >= MAX_OPEN) {
            throw new SluiceException(
                    Code.LIMIT_REACHED,
                    true,
                    MAX_OPEN + " backups are being taken already; one that was abandoned expires after "
                            + IDLE_MILLIS / 1000 + " s");
        }
        beingTaken++;
        return checkpoints.get().whenComplete(this::onTaken).thenApply(this::lease);
    }

    /** In the order of their names. */
    public CompletableFuture<Listing> list(User user, String id, String after) {
        Checkpoint checkpoint = use(user, id).checkpoint();
        return inTurn(() -> checkpoint == null ? new Listing(List.of(), null) : lister.list(checkpoint, after));
    }

    /** Gives fewer bytes than {@code most} only at the file's end. */
    public CompletableFuture<byte[]> read(User user, String id, String name, long offset, int most) {
        Checkpoint checkpoint = use(user, id).checkpoint();
        if (checkpoint == null || !checkpoint.files().containsKey(name)) {
            throw new SluiceException(Code.NOT_FOUND, false, "the checkpoint has no file '" + Log.oneLine(name) + "'");
        }
        return inTurn(() -> checkpoint.read(name, offset, Math.min(most, MAX_READ_BYTES)));
    }

    /** Deletes the checkpoint. {@code isFinished} says whether the client now has a whole backup of it. */
    public synchronized CompletableFuture<?> release(User user, String id, boolean isFinished) {
        Taken taken = use(user, id);
        if (isFinished) {
            meters.lastBackupMillis.accumulate(taken.timeMillis());
        }
        leases.remove(id);
        return deleteInTurn(taken);
    }

    /** Deletes the checkpoints that are open, on the caller's thread. */
    @Override
    public synchronized void close() {
        isClosed = true;
        leases.values().forEach(lease -> delete(lease.taken));
        leases.clear();
    }

    private synchronized void onTaken(@Nullable Taken taken, @Nullable Throwable failure) {
        if (failure != null) {
            beingTaken--;
        }
    }

    private synchronized Opened lease(Taken taken) {
        beingTaken--;
        if (isClosed) {
            delete(taken);
            throw new SluiceException(Code.SHUTTING_DOWN, true, "the broker is stopping");
        }
        // Random, so that no other node, and no later run of this one, takes the id for one of its own.
        String id = HexFormat.of().toHexDigits(random.nextLong());
        leases.put(id, new Lease(taken, clock.nanoTime()));
        Future<?> unused = timers.schedule(() -> expireIfIdle(id), IDLE_MILLIS);
        return new Opened(id, taken.storeId(), taken.epoch(), taken.timeMillis());
    }

    private synchronized Taken use(User user, String id) {
        checkAdmin(user);
        Lease lease = leases.get(id);
        if (lease == null) {
            throw new SluiceException(
                    Code.NOT_FOUND,
                    false,
                    "the backup's checkpoint is gone: it was unused for " + IDLE_MILLIS / 1000
                            + " s, or the broker has restarted or failed over");
        }
        leases.put(id, new Lease(lease.taken, clock.nanoTime()));
        return lease.taken;
    }

    private synchronized void expireIfIdle(String id) {
        Lease lease = leases.get(id);
        if (lease == null) {
            return;
        }
        long leftMillis = IDLE_MILLIS - TimeUnit.NANOSECONDS.toMillis(clock.nanoTime() - lease.usedAtNanos);
        if (leftMillis > 0) {
            Future<?> unused = timers.schedule(() -> expireIfIdle(id), leftMillis);
        } else {
            Log.warn("the backup " + id + " was abandoned; its checkpoint is deleted");
            leases.remove(id);
            Future<?> unused = deleteInTurn(lease.taken);
        }
    }

    private CompletableFuture<?> deleteInTurn(Taken taken) {
        return inTurn(() -> {
            delete(taken);
            return taken;
        });
    }

    private synchronized <T> CompletableFuture<T> inTurn(FileWork<T> work) {
        CompletableFuture<T> result = lastWork.thenApplyAsync(previous -> attempt(work), background);
        lastWork = result.handle((value, failure) -> null);
        return result;
    }

    private static <T> T attempt(FileWork<T> work) {
        try {
            return work.run();
        } catch (IOException e) {
            throw new SluiceException(Code.STORAGE, true, "the broker cannot read its checkpoint: " + e.getMessage());
        }
    }

    private static void delete(Taken taken) {
        try {
            if (taken.checkpoint() != null) {
                taken.checkpoint().close();
            }
        } catch (IOException | UncheckedIOException e) {
            Log.warn("cannot delete a backup's checkpoint, which stays until the next start: " + e.getMessage());
        }
    }

    /** A checkpoint has every user's events, and webhooks' secrets. */
    private static void checkAdmin(User user) {
        if (!user.isAdmin()) {
            throw new SluiceException(Code.FORBIDDEN, false, "only an admin may take a backup");
        }
    }
}

package io.sluice.broker.internal.store;

import static java.util.Objects.requireNonNull;

import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.FrameReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The data folder, which is made only when something is to be kept. Writes gather in a transaction, and reads see them
 * after {@link #commit}. After a write has failed, none is tried until there is room to open the database again.
 */
public final class Store implements AutoCloseable {
    private static final System.Logger LOG = System.getLogger("io.sluice.broker");
    private static final long REOPEN_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** A larger folder would take too long to read at every start, so its damage is found where it is read. */
    private static final long MAX_VERIFIED_BYTES = 4L << 30;

    /** With a sync interval of zero, each commit that is acknowledged is synced. */
    public record Settings(Path folder, Duration syncInterval, long maxDataBytes, long minFreeBytes) {}

    /** Its size, and whether it takes more. */
    public record Condition(long bytes, boolean isAccepting) {}

    final Room room;

    private final Settings settings;
    private @Nullable DataFolder folder;
    private @Nullable Database database;
    private @Nullable Transaction transaction;
    private @Nullable SluiceException failure;
    private @Nullable SluiceException shortage;
    private long triedAt = System.nanoTime() - REOPEN_NANOS;
    private long commits;
    private long nextOffset = 1;
    private long syncedAt = System.nanoTime();
    private boolean owesSync;
    private volatile Condition condition = new Condition(0, true);

    /** Opens the folder if it holds data. */
    public Store(Settings settings) throws IOException {
        this.settings = settings;
        this.room = new Room(settings.folder().resolve("db"), settings);
        try {
            if (DataFolder.holdsData(settings.folder())) {
                open();
            }
        } catch (IOException e) {
            throw new IOException(cannot("open", describe(e)), e);
        }
    }

    public boolean isReadable() {
        return database != null;
    }

    public boolean isWritable() {
        return database != null && failure == null;
    }

    /** Whether there is anything for {@link #tend} to do. */
    public boolean exists() {
        return folder != null;
    }

    /** Why nothing can be written, or null. It makes the folder if need be. */
    public @Nullable SluiceException refusalToWrite() {
        if (folder == null && System.nanoTime() - triedAt >= REOPEN_NANOS) {
            triedAt = System.nanoTime();
            try {
                open();
                if (commits > 0) {
                    close();
                    throw new IOException(
                            "another broker has stored data in it since this one started; restart this one");
                }
                failure = null;
            } catch (IOException e) {
                fail(e);
            }
        }
        return failure;
    }

    /** Why nothing new can be kept, or null. What frees room can still be written. */
    public @Nullable SluiceException refusalToAdd() {
        if (refusalToWrite() != null) {
            return failure;
        }
        String cause = room.shortage();
        if (cause == null) {
            shortage = null;
        } else if (shortage == null) {
            shortage = new SluiceException(Code.STORAGE, true, cannot("add to", cause));
            LOG.log(System.Logger.Level.WARNING, "{0}", shortage.getMessage());
        }
        return shortage;
    }

    /** For any thread. As {@link #tend} last found it. */
    public Condition condition() {
        return condition;
    }

    public long nextOffset() {
        return nextOffset;
    }

    /** Only while the store is writable. */
    public Transaction transaction() {
        if (transaction == null) {
            transaction = new Transaction(database());
        }
        return transaction;
    }

    /** Writes the transaction, if there is one. If that fails, it undoes its changes in memory and returns the cause. */
    public @Nullable SluiceException commit() {
        try (Transaction done = transaction) {
            if (done == null) {
                return null;
            }
            done.finish();
            done.put(
                    Keys.PROGRESS,
                    Keys.value(Keys.PROGRESS[0]).varint(commits + 1).varint(nextOffset));
            transaction = null;
            try {
                boolean syncs = done.mustSync
                        || (done.isAcknowledged && settings.syncInterval().isZero());
                database().write(done.batch, syncs);
                commits++;
                owesSync = !syncs;
                return null;
            } catch (IOException e) {
                done.undo();
                return fail(e);
            }
        }
    }

    /** To be called often, between transactions: syncs, compacts, and recovers from a failed write. */
    public void tend() {
        long now = System.nanoTime();
        try {
            if (isWritable()) {
                long interval = settings.syncInterval().isZero()
                        ? REOPEN_NANOS
                        : settings.syncInterval().toNanos();
                if (owesSync && now - syncedAt >= interval) {
                    syncedAt = now;
                    owesSync = false;
                    database().sync();
                }
                room.compactIfWorthIt(database());
            } else if (folder != null && now - triedAt >= REOPEN_NANOS && room.hasFreeSpace()) {
                triedAt = now;
                reopen(folder);
            }
        } catch (IOException e) {
            fail(e);
        }
        condition = folder == null
                ? new Condition(0, failure == null)
                : new Condition(room.used(), failure == null && room.shortage() == null);
    }

    @Override
    public void close() throws IOException {
        try (DataFolder held = folder;
                Database open = database;
                Transaction unfinished = transaction) {
            if (open != null && failure == null) {
                open.sync();
                open.flush();
            }
        } finally {
            transaction = null;
            database = null;
            folder = null;
        }
    }

    long takeOffset() {
        return nextOffset++;
    }

    Database database() {
        return requireNonNull(database);
    }

    private void open() throws IOException {
        DataFolder taken = DataFolder.take(settings.folder());
        Database opened = null;
        try {
            opened = new Database(taken.database(), !taken.isComplete(), false);
            if (room.used() < MAX_VERIFIED_BYTES) {
                opened.verify();
            }
            FrameReader progress = progress(opened);
            commits = progress.varlong();
            nextOffset = progress.varlong();
            if (!taken.isComplete()) {
                if (commits > 0) {
                    throw new IOException("it is damaged: its file FORMAT is missing");
                }
                taken.markComplete();
            }
        } catch (IOException e) {
            if (opened != null) {
                opened.close();
            }
            taken.close();
            throw e;
        }
        folder = taken;
        database = opened;
        room.measure();
    }

    private void reopen(DataFolder held) throws IOException {
        if (database != null) {
            database.close();
            database = null;
        }
        database = new Database(held.database(), false, true);
        // A write whose sync failed may be there after all, and then only a fresh start agrees with the disk.
        if (progress(database).varlong() != commits) {
            String message = cannot(
                    "go on with", "after a failed write it differs from what the broker knew; start the broker again");
            throw new UncheckedIOException(message, new IOException(message));
        }
        failure = null;
        LOG.log(System.Logger.Level.INFO, "the data folder can be written again");
    }

    private SluiceException fail(IOException error) {
        triedAt = System.nanoTime();
        if (failure == null) {
            LOG.log(System.Logger.Level.WARNING, "{0}", cannot("write to", describe(error)));
        }
        failure = new SluiceException(Code.STORAGE, true, cannot("write to", describe(error)));
        return failure;
    }

    private static FrameReader progress(Database open) {
        byte[] stored = open.get(Keys.PROGRESS);
        return new FrameReader(
                stored != null
                        ? stored
                        : Keys.value(Keys.PROGRESS[0]).varint(0).varint(1).toArray());
    }

    private String cannot(String action, String cause) {
        return "cannot " + action + " the data folder " + settings.folder() + ": " + cause;
    }

    private static String describe(IOException error) {
        return error instanceof AccessDeniedException ? "permission denied" : String.valueOf(error.getMessage());
    }
}

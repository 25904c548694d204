package io.sluice.broker.internal.store;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.runtime.Log;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.core.internal.codec.RecordReader;
import java.io.IOException;
import java.security.SecureRandom;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Transactions over the key-value store, which is created only when there is something to keep. Writes gather in the
 * current transaction, and scans see them after {@link #commit}. After a refused commit, all writes are refused until
 * the store has been opened again.
 */
public final class Database implements AutoCloseable {
    private static final long RETRY_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** How long changes that nobody was told of, such as consumers' acknowledgements, may stay unsynced. */
    private static final long LAZY_SYNC_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** The store's size, and whether it takes more. */
    public record Status(long bytes, boolean isAccepting) {}

    private final KeyValueStore store;
    private final CommitLog log;
    private final Offsets offsets;
    private final DiskQuota quota;
    private final Clock clock;
    private final long syncIntervalNanos;
    private @Nullable Transaction transaction;
    private @Nullable SluiceException writeFailure;
    private @Nullable SluiceException shortage;
    private boolean exists;
    private long commits;
    private long triedAt;
    private long syncedAt;
    private boolean owesSync;
    private volatile Status status = new Status(0, true);

    public Database(
            KeyValueStore store, CommitLog log, Offsets offsets, DiskQuota quota, StoreSettings settings, Clock clock) {
        this.store = store;
        this.log = log;
        this.offsets = offsets;
        this.quota = quota;
        this.clock = clock;
        this.syncIntervalNanos = settings.syncInterval().toNanos();
        this.syncedAt = clock.nanoTime();
        this.triedAt = syncedAt - RETRY_NANOS;
    }

    /** Opens the store if it holds data, and brings it to the present format. */
    public void load() throws IOException {
        try {
            if (!store.exists()) {
                return;
            }
            store.open();
            exists = true;
            // A killed broker's last commits may not be on the disk yet, and this one is about to rely on them.
            store.sync();
            new Format1Migration(store, log).runIfNeeded();
        } catch (IOException e) {
            throw new IOException(cannot("open", e), e);
        }
        byte[] stored = store.get(Keys.PROGRESS);
        if (stored != null) {
            RecordReader progress = Keys.fields(stored);
            commits = progress.number();
            offsets.load(progress, store);
        }
        updateStatus();
    }

    /** Whether a broker has ever committed to that open store. */
    public static boolean hasCommits(KeyValueStore store) {
        return store.get(Keys.PROGRESS) != null;
    }

    public boolean exists() {
        return exists;
    }

    /**
     * Tells this store, and those restored from it, from all others. It is made when it is first asked for. Only
     * between transactions.
     */
    public long storeId() {
        byte[] stored = exists ? store.get(Keys.STORE_ID) : null;
        if (stored != null) {
            return Keys.fields(stored).number();
        }
        checkWritable();
        // Short enough for any reader of JSON.
        long id = new SecureRandom().nextLong(1, 1L << 53);
        byte[] value = Keys.newValue(Keys.STORE_ID[0]).number(id).toArray();
        if (!submit(new MutationBatch().put(Keys.STORE_ID, value), true)) {
            throw requireNonNull(writeFailure);
        }
        return id;
    }

    /** Whether {@link #maintain} may have anything to do. It has not, until something is first written. */
    public boolean needsMaintenance() {
        return exists || writeFailure != null;
    }

    public boolean isReadable() {
        return exists && store.isOpen();
    }

    public boolean isWritable() {
        return isReadable() && writeFailure == null;
    }

    /** For any thread. As of the last {@link #maintain}. */
    public Status status() {
        return status;
    }

    /** Why nothing can be written, or null. Creates the store if need be. */
    public @Nullable SluiceException refusalToWrite() {
        if (!exists && clock.nanoTime() - triedAt >= RETRY_NANOS) {
            try {
                create();
            } catch (IOException e) {
                fail(e);
            }
        }
        return writeFailure;
    }

    /** Throws {@link SluiceException} while a store that has data cannot be opened. */
    public void checkReadable() {
        if (exists && !store.isOpen()) {
            throw requireNonNull(writeFailure);
        }
    }

    /** Throws what {@link #refusalToWrite} returns. */
    public void checkWritable() {
        if (refusalToWrite() != null) {
            throw requireNonNull(writeFailure);
        }
    }

    /** Throws what {@link #refusalToAdd} returns. */
    public void checkRoom() {
        SluiceException refusal = refusalToAdd();
        if (refusal != null) {
            throw refusal;
        }
    }

    /** Why nothing new can be kept, or null. Writes that free room are still taken. */
    public @Nullable SluiceException refusalToAdd() {
        if (refusalToWrite() != null) {
            return writeFailure;
        }
        String cause = quota.shortage();
        if (cause == null) {
            shortage = null;
        } else if (shortage == null) {
            shortage = new SluiceException(Code.STORAGE, true, "cannot add to " + store.description() + ": " + cause);
            Log.warn(String.valueOf(shortage.getMessage()));
        }
        return shortage;
    }

    /** The current transaction. Only while the store is writable. */
    public Transaction transaction() {
        if (transaction == null) {
            transaction = new Transaction(store);
        }
        return transaction;
    }

    /**
     * Commits the current transaction, if there is one. If that is refused, undoes it and returns the cause.
     *
     * @throws UnknownCommitException if nobody can tell whether it took effect
     */
    public @Nullable SluiceException commit() {
        Transaction done = transaction;
        if (done == null) {
            return null;
        }
        transaction = null;
        done.writeTotals();
        done.put(Keys.PROGRESS, offsets.writeTo(Keys.newValue(Keys.PROGRESS[0]).number(commits + 1)));
        boolean isCommitted = submit(done.batch, done.mustSync || (done.isAcknowledged && syncIntervalNanos == 0));
        commits += isCommitted ? 1 : 0;
        done.finish(isCommitted);
        return isCommitted ? null : writeFailure;
    }

    /** To be called often, between transactions: syncs, compacts, and recovers from a refused commit or a failed creation. */
    public void maintain() {
        long now = clock.nanoTime();
        if (isWritable()) {
            if (owesSync && now - syncedAt >= (syncIntervalNanos == 0 ? LAZY_SYNC_NANOS : syncIntervalNanos)) {
                submit(new MutationBatch(), true);
            }
            quota.compactIfWorthIt();
        } else if (exists && now - triedAt >= RETRY_NANOS && quota.hasRoomToReopen()) {
            reopen();
        } else if (!exists && writeFailure != null && now - triedAt >= RETRY_NANOS) {
            createUnlessTaken();
        }
        updateStatus();
    }

    @Override
    public void close() throws IOException {
        store.close();
    }

    /** Reads what has been committed. */
    byte @Nullable [] get(byte[] key) {
        return store.get(key);
    }

    /** Reads what has been committed. */
    void scan(byte[] from, byte[] end, KeyValueStore.Visitor visitor) {
        store.scan(from, end, visitor);
    }

    private boolean submit(MutationBatch batch, boolean isDurable) {
        CommitLog.Outcome outcome = log.commit(batch, isDurable);
        if (outcome instanceof CommitLog.Unknown unknown) {
            throw new UnknownCommitException(cannot("sync", unknown.cause()), unknown.cause());
        }
        if (outcome instanceof CommitLog.Refused refused) {
            fail(refused.cause());
            // Earlier commits may have been acknowledged, and must not stay unsynced for as long as the fault lasts.
            if (owesSync && !batch.mutations().isEmpty()) {
                submit(new MutationBatch(), true);
            }
            return false;
        }
        owesSync = !isDurable;
        syncedAt = isDurable ? clock.nanoTime() : syncedAt;
        return true;
    }

    private void create() throws IOException {
        store.open();
        if (storedCommits() > 0) {
            store.close();
            throw new IOException("another broker has stored data in it since this one started; restart this one");
        }
        exists = true;
        writeFailure = null;
    }

    /** A folder that has appeared may be another broker's, whose lock must not be fought over every second. */
    private void createUnlessTaken() {
        try {
            if (!store.exists()) {
                create();
            }
        } catch (IOException e) {
            fail(e);
        }
    }

    private void reopen() {
        try {
            store.open();
        } catch (IOException e) {
            fail(e);
            return;
        }
        if (storedCommits() != commits) {
            throw new UnknownCommitException(
                    "after a failed write, " + store.description() + " differs from what the broker knew", null);
        }
        writeFailure = null;
        Log.info("the data folder can be written again");
    }

    private long storedCommits() {
        byte[] progress = store.get(Keys.PROGRESS);
        return progress == null ? 0 : Keys.fields(progress).number();
    }

    private void fail(IOException error) {
        triedAt = clock.nanoTime();
        if (writeFailure == null) {
            Log.warn(cannot("write to", error));
        }
        writeFailure = new SluiceException(Code.STORAGE, true, cannot("write to", error));
    }

    private void updateStatus() {
        status = new Status(
                exists ? quota.usedBytes() : 0, writeFailure == null && (!exists || quota.shortage() == null));
    }

    private String cannot(String action, IOException cause) {
        return "cannot " + action + " " + store.description() + ": " + cause.getMessage();
    }
}

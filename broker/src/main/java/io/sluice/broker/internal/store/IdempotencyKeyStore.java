package io.sluice.broker.internal.store;

import io.sluice.broker.internal.runtime.Clock;
import java.util.UUID;
import java.util.concurrent.TimeUnit;

/**
 * The idempotency keys of the last week. They are filed under the day on which they were first seen, so that one deletion
 * sweeps a whole day, and none is kept in memory.
 */
public final class IdempotencyKeyStore {
    /** Whole days, after the one on which a key came. Senders' retries end after about three. */
    public static final int KEPT_DAYS = 7;

    private final Database database;
    private final DiskQuota disk;
    private final Clock clock;

    /** No key is filed under a day before this one. */
    private long sweptUntil;

    public IdempotencyKeyStore(Database database, DiskQuota disk, Clock clock) {
        this.database = database;
        this.disk = disk;
        this.clock = clock;
    }

    /** Also sees what the current transaction has added. */
    public boolean contains(UUID key) {
        long today = today();
        // From tomorrow, in case the clock has been set back across midnight.
        for (long day = today + 1; day >= today - KEPT_DAYS; day--) {
            if (database.transaction().get(keyOf(day, key)) != null) {
                return true;
            }
        }
        return false;
    }

    public void add(UUID key) {
        Transaction transaction = database.transaction();
        transaction.set(keyOf(today(), key), Keys.newValue(Keys.IDEMPOTENCY_KEY));
        transaction.isAcknowledged = true;
    }

    /** The chore that deletes the days that have passed. */
    public boolean sweep() {
        long firstKept = today() - KEPT_DAYS;
        if (firstKept > sweptUntil) {
            long before = sweptUntil;
            sweptUntil = firstKept;
            byte[] from = Keys.of(Keys.IDEMPOTENCY_KEY, before);
            byte[] end = Keys.of(Keys.IDEMPOTENCY_KEY, firstKept);
            database.scan(from, end, (key, value) -> {
                Transaction transaction = database.transaction();
                transaction.batch.deleteRange(from, end);
                transaction.onFailure(() -> sweptUntil = before);
                // Any garbage at all lets a full store be compacted.
                disk.deleted(key.length);
                return false;
            });
        }
        return false;
    }

    private long today() {
        return TimeUnit.MILLISECONDS.toDays(clock.currentTimeMillis());
    }

    private static byte[] keyOf(long day, UUID key) {
        return Keys.of(Keys.IDEMPOTENCY_KEY, day, key.getMostSignificantBits(), key.getLeastSignificantBits());
    }
}

package io.sluice.broker.internal.store.rocks;

import java.io.IOException;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Compacts a database on a thread of its own, one compaction at a time. */
final class Compactor {
    private final RocksDatabase database;
    private @Nullable Thread thread;
    private volatile boolean hasFailed;

    Compactor(RocksDatabase database) {
        this.database = database;
    }

    boolean isRunning() {
        return thread != null && thread.isAlive();
    }

    /** After a failure, as for lack of room, RocksDB writes no more tables until it is opened again. */
    boolean hasFailed() {
        return hasFailed;
    }

    void start() {
        thread = new Thread(this::compact, "sluice-compaction");
        thread.start();
    }

    /** Waits even if it is interrupted, since closing the database under a compaction would crash the process. */
    void stop() {
        database.cancelBackgroundWork();
        while (isRunning()) {
            LockSupport.parkNanos(1_000_000);
        }
    }

    private void compact() {
        try {
            database.compact();
        } catch (IOException e) {
            hasFailed = true;
        }
    }
}

package io.sluice.cluster.internal;

import io.netty.util.concurrent.DefaultThreadFactory;
import io.sluice.broker.internal.runtime.Log;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/** Replaces the store of a running member that needs entries which the leader's log no longer has. */
final class CatchUp implements AutoCloseable {
    private static final long RETRY_MILLIS = 2000;

    private final String self;
    private final Peers peers;
    private final NodeFolder folder;
    private final Replica replica;
    private final ExecutorService thread =
            Executors.newSingleThreadExecutor(new DefaultThreadFactory("sluice-catch-up", true));

    CatchUp(String self, Peers peers, NodeFolder folder, Replica replica) {
        this.self = self;
        this.peers = peers;
        this.folder = folder;
        this.replica = replica;
    }

    /**
     * If the download fails, the leader asks again.
     *
     * @param onBroken is told if the store has been left closed
     */
    CompletableFuture<?> from(String leader, Consumer<IOException> onBroken) {
        return CompletableFuture.runAsync(
                () -> {
                    download(leader);
                    try {
                        replica.replace(folder::swapIn);
                        Log.info("this node has caught up from a checkpoint");
                    } catch (IOException e) {
                        onBroken.accept(e);
                        throw new UncheckedIOException(e);
                    }
                },
                thread);
    }

    @Override
    public void close() {
        thread.shutdownNow();
        try {
            thread.awaitTermination(1, TimeUnit.MINUTES);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void download(String leader) {
        try {
            CheckpointCopy.download(peers, self, leader, folder, /* hasLog= */ true);
        } catch (IOException e) {
            Log.warn("cannot copy the leader's data yet: " + e.getMessage());
            // The leader would ask again at once, and make a checkpoint each time.
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(RETRY_MILLIS));
            throw new UncheckedIOException(e);
        }
    }
}

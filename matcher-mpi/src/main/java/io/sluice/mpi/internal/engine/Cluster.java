package io.sluice.mpi.internal.engine;

import static java.util.Objects.requireNonNull;

import io.sluice.mpi.RankException;
import io.sluice.mpi.internal.wire.Daemons;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.Lock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Ranks that do not fail, until they have failed too often. One lost rank ends an MPI job, so all are replaced and given
 * their filters again, while callers wait and then ask again. That wait is what holds publishers back.
 */
final class Cluster implements AutoCloseable {
    /** Generations in a row that ended with work waiting and no block matched. */
    static final int MAX_FAILURES = 10;

    /**
     * Doubled for each further failure in a row, so that a host that is away for some seconds does not use them all up. The
     * property is for tests.
     */
    private static final long FIRST_PAUSE_MILLIS = Long.getLong("sluice.mpi.firstPauseMillis", 100);

    private static final System.Logger LOG = System.getLogger("io.sluice.mpi");

    private final Supplier<Generation> generations;
    private final Placement placement;
    private final Lock matching;
    private final CompletableFuture<Void> givenUp = new CompletableFuture<>();

    // Guarded by this.
    private Generation newest;
    private boolean restored;
    private @Nullable RuntimeException end;

    private volatile boolean vectorized;
    private volatile boolean isReady;
    private final AtomicLong restarts = new AtomicLong();

    /** Returns once the first ranks run. Those get one try: what stops them is a mistake, and not a fault. */
    Cluster(Supplier<Generation> generations, Placement placement, Lock matching) {
        this.generations = generations;
        this.placement = placement;
        this.matching = matching;
        Generation first = generations.get();
        this.newest = first;
        if (!restore(first)) {
            throw failure("cannot start the ranks: ", first.fault().join());
        }
        Daemons.start("sluice-ranks-keeper", () -> keep(first));
    }

    /** Sends the changes that nobody has sent yet, and waits for them, which keeps a large load from piling up here. */
    void sendChanges() {
        call(null);
    }

    /** Sends the changes so far and then the request, as often as it takes. */
    Answer ask(byte[] request) {
        return requireNonNull(call(request));
    }

    Map<String, Long> state() {
        return Map.of("ready", isReady ? 1L : 0L, "restarts", restarts.get());
    }

    boolean isVectorized() {
        return vectorized;
    }

    void whenGivenUp(Runnable action) {
        CompletableFuture<?> unused = givenUp.thenRun(action);
    }

    @Override
    public void close() {
        Generation last;
        synchronized (this) {
            giveUp(new CancellationException("the engine is closed"));
            last = newest;
        }
        last.close();
    }

    private @Nullable Answer call(byte @Nullable [] request) {
        try {
            while (true) {
                Generation ranks = awaitRanks();
                try {
                    CompletableFuture<Answer> last = send(ranks, request);
                    return last == null ? null : last.get();
                } catch (ExecutionException lost) {
                    // The keeper is replacing them.
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CancellationException("interrupted");
        }
    }

    /** Returns the answer to the last thing sent, if anything was. */
    private @Nullable CompletableFuture<Answer> send(Generation ranks, byte @Nullable [] request)
            throws InterruptedException {
        ranks.sending.lockInterruptibly();
        try {
            List<byte[]> changes;
            matching.lock();
            try {
                // Changes that a lost generation took would be missing from one that has been restored already.
                changes = ranks.fault().isDone() ? List.of() : placement.takeUnsent();
            } finally {
                matching.unlock();
            }
            CompletableFuture<Answer> last = null;
            for (byte[] change : changes) {
                last = ranks.send(change);
            }
            return request == null ? last : ranks.send(request);
        } finally {
            ranks.sending.unlock();
        }
    }

    private synchronized Generation awaitRanks() throws InterruptedException {
        while (end == null && (!restored || newest.fault().isDone())) {
            wait();
        }
        if (end != null) {
            throw end;
        }
        return newest;
    }

    private void keep(Generation first) {
        try {
            int failures = 0;
            for (Generation ranks = first; ranks != null; ) {
                Throwable cause = ranks.fault().join();
                isReady = false;
                restarts.incrementAndGet();
                failures = ranks.wasOfUse() ? 1 : failures + 1;
                ranks = replace(cause, failures);
                if (ranks != null && restore(ranks)) {
                    LOG.log(Level.INFO, "the ranks are back, with their filters");
                }
            }
        } catch (InterruptedException | RuntimeException | Error e) {
            giveUp(failure("cannot restore the ranks: ", e));
        }
        givenUp.complete(null);
    }

    private synchronized void giveUp(RuntimeException reason) {
        end = end != null ? end : reason;
        notifyAll();
    }

    /** Null if there are to be no more. */
    private synchronized @Nullable Generation replace(Throwable cause, int failures) throws InterruptedException {
        if (failures == MAX_FAILURES) {
            giveUp(failure("the ranks have failed " + failures + " times in a row; the last time, ", cause));
        }
        if (end == null) {
            LOG.log(Level.WARNING, "restarting the ranks: {0}", describe(cause));
        }
        long resume = System.nanoTime()
                + (failures < 2 ? 0 : TimeUnit.MILLISECONDS.toNanos(FIRST_PAUSE_MILLIS << (failures - 2)));
        while (end == null && resume - System.nanoTime() > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, resume - System.nanoTime());
        }
        if (end != null) {
            return null;
        }
        restored = false;
        newest = generations.get();
        return newest;
    }

    private boolean restore(Generation ranks) {
        AtomicReference<CompletableFuture<Answer>> last = new AtomicReference<>();
        matching.lock();
        try {
            placement.restore(request -> last.set(ranks.send(request)));
        } finally {
            matching.unlock();
        }
        try {
            vectorized = ((Answer.State) requireNonNull(last.get()).join()).vectorized();
        } catch (CompletionException | CancellationException lost) {
            return false;
        }
        synchronized (this) {
            restored = true;
            isReady = true;
            notifyAll();
        }
        return true;
    }

    private static UncheckedIOException failure(String what, Throwable cause) {
        IOException failure = new RankException(what + describe(cause));
        failure.initCause(cause);
        return new UncheckedIOException(failure.getMessage(), failure);
    }

    private static String describe(Throwable cause) {
        return cause instanceof IOException || cause instanceof UncheckedIOException
                ? String.valueOf(cause.getMessage())
                : cause.toString();
    }
}

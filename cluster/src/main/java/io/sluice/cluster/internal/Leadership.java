package io.sluice.cluster.internal;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.store.MutationBatch;
import java.io.IOException;
import java.security.SecureRandom;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * This node's right to commit, from its {@link Entry.Kind#BEGIN} until a commit fails. Its token fences it: a proposal
 * that was given up on may still reach the log, but counts for nothing once another leadership has begun.
 */
final class Leadership {
    /** A leader without a majority steps down long before this. */
    private static final long COMMIT_TIMEOUT_SECONDS = 60;

    /** Completes once a majority has synced the entry and this node has applied it, with {@link Replica#apply}'s answer. */
    interface Proposer {
        CompletableFuture<Boolean> propose(Entry entry);
    }

    final long token = new SecureRandom().nextLong(1, Long.MAX_VALUE);

    private final Proposer log;
    private final Replica replica;
    private final Runnable onEnd;
    private volatile @Nullable IOException end;
    private volatile @Nullable CompletableFuture<Boolean> awaited;

    Leadership(Proposer log, Replica replica, Runnable onEnd) {
        this.log = log;
        this.replica = replica;
        this.onEnd = onEnd;
    }

    /** For {@link Entry.Kind#BEGIN} and {@link Entry.Kind#COMPACT}. */
    synchronized void announce(Entry.Kind kind) throws IOException {
        propose(Entry.empty(kind, token));
    }

    /** If it throws, nobody knows whether the batch is committed, and the leadership is over. */
    synchronized void commit(MutationBatch batch) throws IOException {
        for (Entry part :
                Entry.partsOf(batch, token, requireNonNull(replica.position()).commits())) {
            propose(part);
        }
    }

    /** Whether the store has nothing of a later leadership's. */
    boolean ownsStore() {
        Position now = replica.position();
        return now != null && now.token() == token;
    }

    boolean isOver() {
        return end != null;
    }

    /** For any thread. A commit that is waiting fails. */
    void end(String cause) {
        if (end == null) {
            end = new IOException(cause);
            Optional.ofNullable(awaited).ifPresent(waiting -> waiting.complete(false));
            onEnd.run();
        }
    }

    private void propose(Entry entry) throws IOException {
        try {
            if (end == null) {
                CompletableFuture<Boolean> isApplied = log.propose(entry);
                awaited = isApplied;
                if (end == null && isApplied.get(COMMIT_TIMEOUT_SECONDS, TimeUnit.SECONDS)) {
                    return;
                }
            }
            end("another node has taken over");
        } catch (ExecutionException | TimeoutException e) {
            end("a commit did not reach a majority");
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            end("the node is stopping");
        }
        throw requireNonNull(end);
    }
}

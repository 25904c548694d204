package io.sluice.cluster.internal;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.replication.ClusterHost;
import io.sluice.broker.internal.runtime.Log;
import io.sluice.broker.internal.store.UnknownCommitException;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the broker's core in step with Raft: following, leading, or neither while it loads. Only the node's thread calls
 * it, apart from {@link #leadership}.
 */
final class Role {
    /** A node that has stepped down waits this long to load its filters, since it may share cores with its successor. */
    private static final long REST_NANOS = TimeUnit.SECONDS.toNanos(1);

    private static final long LONG_INDEXING_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Replica replica;
    private final Function<ReplicatedStore, ClusterHost.Core> cores;
    private final Runnable wake;
    private ReplicatedStore store;
    private ClusterHost.Core core;
    private boolean isLoaded;
    private long restsUntil = System.nanoTime();
    private volatile boolean isServing;
    private volatile @Nullable Leadership leadership;

    Role(Replica replica, Function<ReplicatedStore, ClusterHost.Core> cores, Runnable wake) {
        this.replica = replica;
        this.cores = cores;
        this.wake = wake;
        this.store = new ReplicatedStore(replica);
        this.core = cores.apply(store);
    }

    /** For any thread. Null unless this node may commit. */
    @Nullable
    Leadership leadership() {
        Leadership own = leadership;
        return own == null || own.isOver() ? null : own;
    }

    /** For any thread. Whether it leads, or could do so at once. */
    boolean isReady() {
        return isWarm() && !replica.isIndexingSince(System.nanoTime() - LONG_INDEXING_NANOS);
    }

    /** For any thread. */
    boolean isServing() {
        return isServing;
    }

    void step(RaftMember raft) {
        Leadership own = leadership;
        if (own != null && (own.isOver() || !raft.isLeader() || !own.ownsStore())) {
            if (isServing) {
                Log.warn("this node no longer leads; closing all connections");
            }
            stepDown(false);
        }
        if (!isWarm() && (raft.isLeader() || System.nanoTime() - restsUntil >= 0)) {
            if (isLoaded) {
                replaceCore(false);
            }
            isLoaded = true;
            replica.follow(core::loadFilters, core::follow);
        }
        if (!isServing && isWarm() && raft.isLeader()) {
            takeOver(raft);
        }
    }

    /** In order, what clients have sent is committed first. */
    void stepDown(boolean isInOrder) {
        Leadership own = leadership;
        if (own != null && !isInOrder) {
            own.end("this node no longer leads");
        }
        if (isServing) {
            isServing = false;
            replaceCore(isInOrder);
            restsUntil = System.nanoTime() + REST_NANOS;
        }
        if (own != null) {
            own.end("this node no longer leads");
        }
        leadership = null;
    }

    private boolean isWarm() {
        return isServing || replica.isFollowed();
    }

    private void takeOver(RaftMember raft) {
        Leadership own = leadership;
        try {
            if (own == null) {
                own = new Leadership(raft::propose, replica, wake);
                own.announce(Entry.Kind.BEGIN);
                leadership = own;
            }
            // A founder is at first alone, and must not acknowledge what only it has.
            if (raft.members().size() > replica.founders().size() / 2 && replica.stopFollowingFor(own.token)) {
                isServing = true;
                store.lead(own);
                core.lead();
                Log.info("this node leads, in term " + raft.term());
            }
        } catch (IOException | UnknownCommitException e) {
            if (!requireNonNull(own).isOver()) {
                throw new IllegalStateException(e.getMessage(), e);
            }
            // The next step starts again.
        }
    }

    private void replaceCore(boolean isInOrder) {
        core.close(isInOrder);
        store = new ReplicatedStore(replica);
        core = cores.apply(store);
        isLoaded = false;
    }
}

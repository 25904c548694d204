package io.sluice.cluster.internal;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.proto.RaftProtos.RoleInfoProto;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftGroupMemberId;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.statemachine.SnapshotInfo;
import org.apache.ratis.statemachine.TransactionContext;
import org.apache.ratis.statemachine.impl.BaseStateMachine;
import org.apache.ratis.statemachine.impl.FileListSnapshotInfo;
import org.apache.ratis.util.LifeCycle;
import org.jspecify.annotations.Nullable;

/** A {@link Replica}, as the state machine that Ratis drives. Its snapshot is the store itself, as of the last sync. */
final class ReplicaMachine extends BaseStateMachine {
    static final Message APPLIED = Message.valueOf("applied");

    private final Replica replica;
    private final CatchUp catchUp;
    private final Runnable onChange;
    private volatile @Nullable Throwable failure;
    private volatile boolean needsCheckpoint;

    /** {@code onChange} is told when the leader may have changed, and must not wait. */
    ReplicaMachine(Replica replica, CatchUp catchUp, Runnable onChange) {
        this.replica = replica;
        this.catchUp = catchUp;
        this.onChange = onChange;
    }

    /** Why Ratis must be closed. Nothing more is applied after it. */
    @Nullable
    Throwable failure() {
        return failure;
    }

    /** Whether the leader has said that its log no longer reaches back to this node's. */
    boolean needsCheckpoint() {
        return needsCheckpoint;
    }

    @Override
    public void initialize(RaftServer server, RaftGroupId group, RaftStorage storage) throws IOException {
        super.initialize(server, group, storage);
        reinitialize();
    }

    @Override
    public void pause() {
        getLifeCycle().transition(LifeCycle.State.PAUSING);
        getLifeCycle().transition(LifeCycle.State.PAUSED);
    }

    @Override
    public void reinitialize() {
        getLifeCycle().transition(LifeCycle.State.STARTING);
        Optional.ofNullable(getLatestSnapshot())
                .ifPresent(snapshot -> setLastAppliedTermIndex(snapshot.getTermIndex()));
        getLifeCycle().transition(LifeCycle.State.RUNNING);
    }

    @Override
    public @Nullable SnapshotInfo getLatestSnapshot() {
        Position synced = replica.synced();
        return synced == null || synced.index() < 0
                ? null
                : new FileListSnapshotInfo(List.of(), synced.term(), synced.index());
    }

    @Override
    public CompletableFuture<Message> applyTransaction(TransactionContext transaction) {
        // Ratis goes on after a failed entry, and the store must not skip one.
        if (failure != null) {
            return CompletableFuture.failedFuture(failure);
        }
        LogEntryProto logged = transaction.getLogEntry();
        try {
            Entry entry =
                    Entry.read(logged.getStateMachineLogEntry().getLogData().toByteArray());
            boolean isApplied = replica.apply(logged.getTerm(), logged.getIndex(), entry);
            updateLastAppliedTermIndex(logged.getTerm(), logged.getIndex());
            needsCheckpoint = false;
            return CompletableFuture.completedFuture(isApplied ? APPLIED : Message.EMPTY);
        } catch (IOException | RuntimeException e) {
            fail(e);
            // Not thrown: Ratis, if it is already closing, would wait for ever for this entry to be applied.
            return CompletableFuture.failedFuture(e);
        }
    }

    /** Ratis's own transfer of snapshots holds them in the heap, so it is turned off. */
    @Override
    public CompletableFuture<TermIndex> notifyInstallSnapshotFromLeader(RoleInfoProto role, TermIndex firstInLog) {
        String leader = role.getFollowerInfo().getLeaderInfo().getId().getId().toStringUtf8();
        needsCheckpoint = true;
        return catchUp.from(leader, this::fail).thenApply(done -> {
            needsCheckpoint = false;
            return requireNonNull(getLatestSnapshot()).getTermIndex();
        });
    }

    @Override
    public void notifyLogFailed(Throwable cause, @Nullable LogEntryProto entry) {
        fail(cause);
    }

    @Override
    public void notifyLeaderChanged(RaftGroupMemberId member, @Nullable RaftPeerId leader) {
        onChange.run();
    }

    @Override
    public void notifyLeaderReady() {
        onChange.run();
    }

    @Override
    public void notifyNotLeader(Collection<TransactionContext> pending) {
        onChange.run();
    }

    private void fail(Throwable cause) {
        failure = requireNonNullElse(failure, cause);
        onChange.run();
    }
}

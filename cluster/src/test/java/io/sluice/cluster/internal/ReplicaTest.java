package io.sluice.cluster.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.broker.internal.store.CommitLog;
import io.sluice.broker.internal.store.MutationBatch;
import io.sluice.broker.internal.store.UnknownCommitException;
import io.sluice.core.internal.codec.RecordWriter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.proto.RaftProtos.RaftPeerRole;
import org.apache.ratis.proto.RaftProtos.StateMachineLogEntryProto;
import org.apache.ratis.statemachine.TransactionContext;
import org.apache.ratis.statemachine.impl.BaseStateMachine;
import org.apache.ratis.thirdparty.com.google.protobuf.ByteString;
import org.junit.jupiter.api.Test;

class ReplicaTest extends ReplicaFixture {
    private static final String LARGE = "x".repeat(9 << 20);

    @Test
    void aProposalThatWasGivenUpOnCountsForNothingAfterTheNextBeginning() throws IOException {
        Leadership old = begin();
        Leadership next = begin();

        assertThatThrownBy(() -> old.commit(put("k", "old"))).hasMessage("another node has taken over");
        next.commit(put("j", "new"));

        assertThat(old.isOver()).isTrue();
        assertThat(get(replica, "k")).isNull();
        assertThat(get(replica, "j")).isEqualTo("new");
    }

    @Test
    void theLeaderWritesNothingBeforeItsEntryIsApplied() throws IOException {
        Leadership refused = new Leadership(
                entry -> entry.kind() == Entry.Kind.BEGIN
                        ? append(entry)
                        : CompletableFuture.failedFuture(new IOException()),
                replica,
                () -> {});
        refused.announce(Entry.Kind.BEGIN);
        ReplicatedStore store = new ReplicatedStore(replica);
        store.lead(refused);

        // Never Refused: during a handover, Ratis fails commits that the next leader may have.
        assertThat(store.commit(put("k", "v"), true)).isInstanceOf(CommitLog.Unknown.class);
        assertThat(store.commit(put("k", "v"), false)).isInstanceOf(CommitLog.Unknown.class);
        assertThat(get(replica, "k")).isNull();
    }

    /** The broker stops on any other exception, and a node with a full disk must wait for room. */
    @Test
    void aLeaderWhoseStoreIsClosedGivesUpItsLeadership() throws IOException {
        Leadership leadership = begin();
        ReplicatedStore store = new ReplicatedStore(replica);
        store.lead(leadership);
        replica.use(rocks -> {
            rocks.close();
            return true;
        });

        assertThatThrownBy(() -> store.get(new byte[] {'k'})).isInstanceOf(UnknownCommitException.class);
        assertThat(leadership.isOver()).isTrue();
        assertThat(replica.isOpen()).isFalse();
    }

    @Test
    void aBatchOfAnySizeGoesInEntriesThatRatisTakes() throws IOException {
        begin().commit(put("k", LARGE));

        assertThat(log).hasSize(11).allMatch(entry -> entry.toBytes().length < 4 << 20);
        assertThat(LARGE.equals(get(replica, "k"))).isTrue();
    }

    @Test
    void aNodeThatRestartsBetweenPartsAppliesEachBatchOnceAndWhole() throws IOException {
        Leadership leadership = begin();
        leadership.commit(put("j", "first"));
        leadership.commit(put("k", LARGE));
        try (Replica follower = open("follower")) {
            applyTo(follower, 5);
            assertThat(get(follower, "k")).isNull();

            follower.open();
            assertThat(follower.position().index()).isEqualTo(1);
            applyTo(follower, log.size());

            assertThat(LARGE.equals(get(follower, "k"))).isTrue();
            assertThat(follower.position()).isEqualTo(replica.position());
        }
    }

    @Test
    void thePartsOfABatchThatALeaderLeftUnfinishedAreDropped() throws IOException {
        Leadership old = begin();
        append(Entry.partsOf(put("k", LARGE), old.token, 0).get(0)).join();

        begin().commit(put("j", "next"));

        assertThat(get(replica, "k")).isNull();
        assertThat(get(replica, "j")).isEqualTo("next");
    }

    @Test
    void aNodeThatLacksEarlierCommitsStops() throws IOException {
        Leadership leadership = begin();
        leadership.commit(put("j", "missed"));
        leadership.commit(put("k", "v"));
        try (Replica follower = open("follower")) {
            applyTo(follower, 1);

            assertThatThrownBy(() -> follower.apply(1, 2, log.get(2)))
                    .isInstanceOf(Refusal.class)
                    .hasMessageContaining("has 0 commits where the cluster had 1");
            assertThat(get(follower, "k")).isNull();
        }
    }

    @Test
    void theSnapshotThatRatisSeesIsOnlyWhatHasBeenSynced() throws IOException {
        ReplicaMachine machine = new ReplicaMachine(replica, null, () -> {});
        begin().commit(put("k", "v"));
        assertThat(machine.getLatestSnapshot()).isNull();

        replica.sync();

        assertThat(machine.getLatestSnapshot().getIndex()).isEqualTo(1);
    }

    @Test
    void anEntryThatCannotBeAppliedFailsWithoutThrowingAndSoDoAllAfterIt() throws IOException {
        Leadership leadership = begin();
        leadership.commit(put("j", "first"));
        leadership.commit(put("k", "second"));
        try (Replica follower = open("follower")) {
            applyTo(follower, 1);
            ReplicaMachine machine = new ReplicaMachine(follower, null, () -> {});

            assertThat(machine.applyTransaction(transaction(2))).isCompletedExceptionally();
            assertThat(machine.applyTransaction(transaction(1))).isCompletedExceptionally();

            assertThat(machine.failure()).isInstanceOf(Refusal.class);
            assertThat(get(follower, "j")).isNull();
        }
    }

    @Test
    void aFollowerIsSeenToBeIndexingOnlyWhileItHasABatch() throws IOException {
        Leadership leadership = begin();
        long before = System.nanoTime() - 1;
        List<Boolean> seen = new ArrayList<>();
        replica.follow(
                () -> {},
                batch -> seen.addAll(
                        List.of(replica.isIndexingSince(before), replica.isIndexingSince(System.nanoTime()))));

        leadership.commit(put("k", "v"));

        assertThat(seen).containsExactly(false, true);
        assertThat(replica.isIndexingSince(System.nanoTime())).isFalse();
    }

    @Test
    void aLentCheckpointFollowsACommitAndKeepsTheLogAfterIt() throws IOException {
        Leadership leadership = begin();
        try (CheckpointLender lender =
                new CheckpointLender(replica, () -> List.of("a:1"), () -> leadership.commit(new MutationBatch()))) {
            assertThat(lender.expire(node -> -1, 9)).isEqualTo(Long.MAX_VALUE);

            lender.lend(new RecordWriter().text("b:1").flag(true).toArray());
            assertThat(log).as("for a borrower that has its log").hasSize(1);
            lender.lend(new RecordWriter().text("b:1").flag(false).toArray());

            assertThat(log).hasSize(2);
            assertThat(lender.expire(node -> -1, 9)).isZero();
            assertThat(lender.expire(node -> 5, 9)).isEqualTo(4);
            assertThat(lender.expire(node -> 9, 9)).isEqualTo(Long.MAX_VALUE);
        }
    }

    private TransactionContext transaction(int index) {
        return TransactionContext.newBuilder()
                .setStateMachine(new BaseStateMachine())
                .setServerRole(RaftPeerRole.FOLLOWER)
                .setLogEntry(LogEntryProto.newBuilder()
                        .setTerm(1)
                        .setIndex(index)
                        .setStateMachineLogEntry(StateMachineLogEntryProto.newBuilder()
                                .setLogData(ByteString.copyFrom(log.get(index).toBytes())))
                        .build())
                .build();
    }

    private void applyTo(Replica follower, int end) throws IOException {
        for (int index = 0; index < end; index++) {
            follower.apply(1, index, log.get(index));
        }
    }
}

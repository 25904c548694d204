package io.sluice.cluster.internal;

import io.netty.util.concurrent.DefaultThreadFactory;
import io.sluice.broker.internal.replication.ClusterSettings;
import io.sluice.broker.internal.replication.ClusterStatus;
import io.sluice.broker.internal.runtime.Log;
import io.sluice.broker.internal.store.MutationBatch;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Adds and removes voters, one at a time, on the leader. For any thread. */
final class Membership implements AutoCloseable {
    /** How long a node that is to be added may take to start, and to copy the store. */
    private static final long JOIN_WAIT_NANOS = TimeUnit.SECONDS.toNanos(60);

    private static final long SUCCESSOR_WAIT_NANOS = TimeUnit.SECONDS.toNanos(2);

    private interface Change {
        void run() throws IOException, InterruptedException;
    }

    private final String self;
    private final Peers peers;
    private final ExecutorService thread =
            Executors.newSingleThreadExecutor(new DefaultThreadFactory("sluice-members", true));
    private final AtomicBoolean isChanging = new AtomicBoolean();

    Membership(String self, Peers peers) {
        this.self = self;
        this.peers = peers;
    }

    /** Whether it has the cluster's store, and waits for entries. */
    static boolean isWaitingToJoin(PeerStatus node, UUID cluster) {
        return cluster.equals(node.cluster()) && node.applied() >= 0;
    }

    CompletableFuture<?> add(RaftMember raft, UUID cluster, String node) {
        return change(() -> {
            List<String> members = new ArrayList<>(raft.members());
            if (!members.contains(node)) {
                if (members.size() >= ClusterSettings.MAX_NODES) {
                    throw conflict("a cluster has at most " + ClusterSettings.MAX_NODES + " nodes");
                }
                awaitJoiner(cluster, node);
                members.add(node);
                raft.setMembers(members);
                Log.info(node + " has joined the cluster");
                peers.ask(List.of(node), raft.commitIndex()).join();
            }
        });
    }

    CompletableFuture<?> remove(RaftMember raft, Leadership leadership, String node) {
        return change(() -> {
            List<String> members = new ArrayList<>(raft.members());
            if (!members.remove(node)) {
                throw notFound(raft, node);
            }
            List<String> others =
                    members.stream().filter(member -> !member.equals(self)).toList();
            peers.ask(others, raft.commitIndex()).join();
            long up = peers.statusesOf(others).stream()
                            .filter(peer -> peer.applied() >= 0)
                            .count()
                    + members.size()
                    - others.size();
            if (up <= members.size() / 2) {
                throw conflict("without " + node + ", the nodes that are up would be no majority");
            }
            leadership.commit(new MutationBatch().delete(Replica.FOUNDERS));
            raft.setMembers(members);
            Log.info(node + " has left the cluster");
        });
    }

    /** The follower that can take over soonest. Throws {@link SluiceException} if the wanted one cannot, or none can. */
    String successor(RaftMember raft, Leadership leadership, @Nullable String wanted) {
        List<String> candidates = raft.members().stream()
                .filter(node -> !node.equals(self) && (wanted == null || wanted.equals(node)))
                .toList();
        if (wanted != null && candidates.isEmpty()) {
            throw notFound(raft, wanted);
        }
        long awaited = raft.commitIndex() + 1;
        long start = System.nanoTime();
        do {
            // Ratis hands over only to a node that has taken an entry from this leader, and clients would wait
            // meanwhile.
            try {
                leadership.commit(new MutationBatch());
            } catch (IOException e) {
                throw conflict("this node no longer leads");
            }
            // A silent node must not hold up the handover to another.
            peers.ask(candidates, raft.commitIndex())
                    .completeOnTimeout(null, 200, TimeUnit.MILLISECONDS)
                    .join();
            Optional<PeerStatus> best = peers.statusesOf(candidates).stream()
                    .filter(peer -> peer.state() == ClusterStatus.State.READY && peer.applied() >= awaited)
                    .max(Comparator.comparingLong(PeerStatus::applied));
            if (best.isPresent()) {
                return best.get().node();
            }
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(20));
        } while (!candidates.isEmpty() && System.nanoTime() - start < SUCCESSOR_WAIT_NANOS);
        throw conflict((wanted == null ? "no other node is" : wanted + " is not") + " ready to lead");
    }

    @Override
    public void close() {
        thread.shutdownNow();
    }

    private void awaitJoiner(UUID cluster, String node) throws InterruptedException {
        for (long start = System.nanoTime(); ; Thread.sleep(200)) {
            peers.ask(List.of(node), 0).join();
            Peers.Answer answer = peers.answerOf(node);
            long waited = System.nanoTime() - start;
            if (answer == null) {
                if (waited > JOIN_WAIT_NANOS / 6) {
                    throw conflict("cannot reach " + node + " (" + peers.whySilent(node)
                            + "); start it first, with --node " + node);
                }

            } else if (isWaitingToJoin(answer.status(), cluster)) {
                return;
            } else if (answer.status().cluster() != null
                    && !cluster.equals(answer.status().cluster())) {
                throw conflict(node + " is in another cluster; start it with an empty folder");
            } else if (waited > JOIN_WAIT_NANOS) {
                throw conflict(node + " has not yet copied the cluster's data; its log says when it has");
            }
        }
    }

    private CompletableFuture<?> change(Change change) {
        if (isChanging.getAndSet(true)) {
            return CompletableFuture.failedFuture(conflict("another node is being added or removed; try again"));
        }
        return CompletableFuture.runAsync(
                () -> {
                    try {
                        change.run();
                    } catch (IOException | InterruptedException e) {
                        throw new SluiceException(
                                Code.SHUTTING_DOWN,
                                true,
                                "the change may not have been made: " + Log.oneLine(String.valueOf(e.getMessage())));
                    } finally {
                        isChanging.set(false);
                    }
                },
                thread);
    }

    private static SluiceException notFound(RaftMember raft, String node) {
        return new SluiceException(
                Code.NOT_FOUND,
                false,
                "the cluster has no node " + node + "; its nodes are " + String.join(", ", raft.members()));
    }

    private static SluiceException conflict(String reason) {
        return new SluiceException(Code.CONFLICT, true, reason);
    }
}

package io.sluice.cluster.internal;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.replication.ClusterSettings;
import io.sluice.broker.internal.replication.ClusterStatus;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What this node knows of itself and of its peers, and so who leads. The node's thread writes it, and any thread reads. */
final class ClusterView {
    /** Null until the node has started. */
    volatile @Nullable Role role;
    /** Null while Ratis is not running. */
    volatile @Nullable RaftMember raft;
    /** Null until the node has founded or found a cluster. */
    volatile NodeFolder.@Nullable Identity identity;
    /** Whether the folder holds a single broker's data. */
    volatile boolean hasData;

    private final ClusterSettings settings;
    private final Peers peers;
    private volatile @Nullable String relayedTo;

    ClusterView(ClusterSettings settings, Peers peers) {
        this.settings = settings;
        this.peers = peers;
    }

    /** What the other nodes last said. */
    List<PeerStatus> peerStatuses() {
        return peers.statusesOf(others());
    }

    ClusterStatus status() {
        RaftMember member = raft;
        PeerStatus own = ownStatus();
        List<ClusterStatus.Member> members = new ArrayList<>();
        for (String node : knownNodes()) {
            Peers.Answer answer = node.equals(own.node())
                    ? new Peers.Answer(own, member == null ? 0 : Math.max(0, member.commitIndex() - own.applied()))
                    : peers.answerOf(node);
            members.add(
                    answer == null
                            ? new ClusterStatus.Member(node, ClusterStatus.State.UNREACHABLE, null)
                            : new ClusterStatus.Member(
                                    node,
                                    answer.status().state(),
                                    member == null || answer.status().applied() < 0 ? null : answer.lag()));
        }
        return new ClusterStatus(own.node(), leader(), member == null ? 0 : member.term(), members);
    }

    PeerStatus ownStatus() {
        RaftMember member = raft;
        Role core = role;
        NodeFolder.Identity own = identity;
        List<String> members = member == null ? List.of() : member.members();
        return new PeerStatus(
                settings.node(),
                own == null ? null : own.cluster(),
                hasData,
                settings.seeds(),
                settings.storage(),
                member == null || !members.contains(settings.node())
                        ? ClusterStatus.State.JOINING
                        : core != null && core.isReady() && !member.needsCheckpoint()
                                ? ClusterStatus.State.READY
                                : ClusterStatus.State.LOADING,
                member != null && member.isLeader(),
                members,
                member == null ? -1 : member.membersIndex(),
                member == null ? -1 : member.appliedIndex());
    }

    /** Those that it asks for their status. The seeds may know of members that the log here does not. */
    List<String> others() {
        return Stream.of(
                        knownNodes().stream(),
                        settings.seeds().stream(),
                        peers.statusesOf(settings.seeds()).stream().flatMap(peer -> peer.members().stream()))
                .flatMap(nodes -> nodes)
                .filter(node -> !node.equals(settings.node()))
                .distinct()
                .toList();
    }

    /** A leader stops sending to a node as soon as that is removed, so the node may have to hear of it by asking. */
    boolean isRemoved(RaftMember member) {
        return !member.members().contains(settings.node())
                ? member.commitIndex() >= member.membersIndex()
                : leaderAmongPeers()
                        .filter(leader -> leader.membersIndex() > member.membersIndex()
                                && !leader.members().contains(settings.node()))
                        .isPresent();
    }

    /** Returns the leader, and ends the connections that are relayed to any earlier one. */
    @Nullable
    String followLeader() {
        String leader = leader();
        String before = relayedTo;
        relayedTo = leader;
        if (before != null && !before.equals(leader)) {
            peers.disconnect(before);
        }
        return leader;
    }

    void askPeers() {
        RaftMember member = raft;
        CompletableFuture<?> unused = peers.ask(others(), member == null ? 0 : member.commitIndex());
        followLeader();
    }

    private @Nullable String leader() {
        RaftMember member = raft;
        if (member == null || !member.members().contains(settings.node())) {
            return leaderAmongPeers().map(PeerStatus::node).orElse(null);
        }
        String leader = member.leader();
        return settings.node().equals(leader) && !requireNonNull(role).isServing() ? null : leader;
    }

    private Optional<PeerStatus> leaderAmongPeers() {
        NodeFolder.Identity own = identity;
        return peers.statusesOf(others()).stream()
                .filter(peer -> peer.isLeader() && own != null && own.cluster().equals(peer.cluster()))
                .max(Comparator.comparingLong(PeerStatus::membersIndex));
    }

    /** The voters, or the seeds until this node is one of those. */
    private List<String> knownNodes() {
        RaftMember member = raft;
        List<String> members = member == null ? List.of() : member.members();
        return members.contains(settings.node()) ? members : settings.seeds();
    }
}

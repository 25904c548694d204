package io.sluice.broker.internal.replication;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A cluster, as one node sees it.
 *
 * @param node the one that sees it
 * @param leader null during an election, and without a majority
 */
public record ClusterStatus(String node, @Nullable String leader, long term, List<Member> members) {
    public enum State {
        /** It votes, and its filters are indexed. */
        READY,
        /** It votes, and is indexing the stored filters or copying a checkpoint. */
        LOADING,
        /** It does not vote yet. */
        JOINING,
        UNREACHABLE
    }

    /** The lag is the commits that it has yet to apply, or null if that is unknown. */
    public record Member(String node, State state, @Nullable Long lag) {}

    /** Whether this node should be given clients. */
    public boolean isReady() {
        return leader != null
                && members.stream().anyMatch(member -> member.node.equals(node) && member.state == State.READY);
    }

    public boolean isLeading() {
        return node.equals(leader);
    }

    /** The same, for a client that has called another node. Null stands for this one. */
    public ClusterStatus seenFrom(@Nullable String other) {
        return other == null ? this : new ClusterStatus(other, leader, term, members);
    }
}

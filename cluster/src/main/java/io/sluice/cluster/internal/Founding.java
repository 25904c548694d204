package io.sluice.cluster.internal;

import java.util.List;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Decides, from what its peers say, what a node is to do about a cluster. It waits for nothing and calls nobody. */
final class Founding {
    sealed interface Step {}

    /** This node starts a cluster, of which it is at first the only member. */
    record Found() implements Step {}

    record CopyFrom(String leader, UUID cluster) implements Step {}

    record Wait(String reason) implements Step {}

    private Founding() {}

    /**
     * For a node that has no log. A cluster is founded only when all the seeds say that they are in none, since a silent
     * one may hold the only copy of the data.
     */
    static Step next(PeerStatus self, List<PeerStatus> peers, UnaryOperator<String> whySilent) throws Refusal {
        check(self, peers);
        for (PeerStatus peer : peers) {
            UUID cluster = peer.cluster();
            if (cluster != null && self.hasData()) {
                throw new Refusal("the data folder holds a single broker's data, and " + peer.node()
                        + " is in a cluster already; to keep this data, stop that cluster and empty its nodes' folders,"
                        + " or else start this node with an empty one");
            }
            if (cluster != null && peer.isLeader() && (self.cluster() == null || cluster.equals(self.cluster()))) {
                return new CopyFrom(peer.node(), cluster);
            }
        }
        List<PeerStatus> all = Stream.concat(Stream.of(self), peers.stream()).toList();
        if (all.stream().anyMatch(node -> node.cluster() != null)) {
            return new Wait("waiting for the cluster to have a leader, to copy its data");
        }
        for (String seed : self.seeds()) {
            if (all.stream().noneMatch(node -> node.node().equals(seed))) {
                return new Wait("waiting for " + seed + " (" + whySilent.apply(seed)
                        + "); a new cluster starts once all its nodes are up");
            }
        }
        for (PeerStatus peer : peers) {
            if (!peer.seeds().equals(self.seeds())) {
                return new Wait("waiting, since --cluster is " + String.join(",", peer.seeds()) + " on " + peer.node()
                        + "; the nodes of a new cluster need the same list");
            }
        }
        List<String> holders = all.stream()
                .filter(PeerStatus::hasData)
                .map(PeerStatus::node)
                .sorted()
                .toList();
        if (holders.size() > 1) {
            String cause = String.join(" and ", holders) + " each hold data, and only one of a new cluster's nodes may";
            if (self.hasData()) {
                throw new Refusal(cause);
            }
            return new Wait("waiting, since " + cause);
        }
        String founder = holders.isEmpty() ? self.seeds().get(0) : holders.get(0);
        return founder.equals(self.node()) ? new Found() : new Wait("waiting for " + founder + " to found the cluster");
    }

    /** Throws if this node is the odd one out: its folder is another cluster's, or its settings are not the majority's. */
    static void check(PeerStatus self, List<PeerStatus> peers) throws Refusal {
        List<PeerStatus> foreign = peers.stream()
                .filter(peer -> self.cluster() != null
                        && peer.cluster() != null
                        && !self.cluster().equals(peer.cluster()))
                .toList();
        if (foreign.size() > self.seeds().size() / 2
                || foreign.stream()
                        .anyMatch(peer -> peer.isLeader() && peer.members().contains(self.node()))) {
            throw new Refusal("the data folder is from another cluster than that of "
                    + foreign.get(0).node() + "; to join that one, start with an empty folder");
        }
        checkStorage(
                self, peers.stream().filter(peer -> !foreign.contains(peer)).toList(), PeerStatus::isLeader);
    }

    /** As {@link #check}, before the node listens. It never gives its vote to one with other settings. */
    static void checkAtStart(PeerStatus self, List<PeerStatus> peers) throws Refusal {
        check(self, peers);
        checkStorage(
                self,
                peers.stream()
                        .filter(peer -> self.cluster() == null
                                || peer.cluster() == null
                                || self.cluster().equals(peer.cluster()))
                        .toList(),
                peer -> true);
    }

    private static void checkStorage(PeerStatus self, List<PeerStatus> peers, Predicate<PeerStatus> winsATie)
            throws Refusal {
        List<PeerStatus> differing = peers.stream()
                .filter(peer -> peer.differenceFrom(self.storage()) != null)
                .toList();
        int agreeing = 1 + peers.size() - differing.size();
        if (differing.size() > agreeing
                || (differing.size() == agreeing && differing.stream().anyMatch(winsATie))) {
            throw new Refusal(
                    differing.get(0).differenceFrom(self.storage()) + "; all nodes need the same storage settings");
        }
    }
}

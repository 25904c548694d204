package io.sluice.cluster.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sluice.broker.internal.replication.ClusterStatus;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class FoundingTest {
    private static final List<String> SEEDS = List.of("a:1", "b:1", "c:1");
    private static final UUID OURS = new UUID(0, 1);
    private static final UUID THEIRS = new UUID(0, 2);

    @Test
    void theFirstSeedFoundsOnceAllHaveAnswered() throws Refusal {
        assertThat(next(empty("a:1"), empty("b:1"), empty("c:1"))).isEqualTo(new Founding.Found());
        assertThat(next(empty("b:1"), empty("a:1"), empty("c:1")))
                .isEqualTo(new Founding.Wait("waiting for a:1 to found the cluster"));
    }

    @Test
    void twoEmptyNodesFoundNothingWhileTheThirdMayHoldTheData() throws Refusal {
        assertThat(next(empty("a:1"), empty("b:1")).toString()).contains("waiting for c:1 (down)");
        assertThat(next(empty("a:1"), empty("b:1"), member("c:1", OURS, false)).toString())
                .contains("to have a leader");
    }

    @Test
    void theNodeWithASingleBrokersDataFounds() throws Refusal {
        assertThat(next(holder("c:1"), empty("a:1"), empty("b:1"))).isEqualTo(new Founding.Found());
        assertThat(next(empty("a:1"), empty("b:1"), holder("c:1"))).isInstanceOf(Founding.Wait.class);
    }

    @Test
    void aSingleBrokersDataIsNeverOverwritten() {
        assertThatThrownBy(() -> next(holder("a:1"), holder("b:1"), empty("c:1")))
                .hasMessageStartingWith("a:1 and b:1 each hold data");
        assertThatThrownBy(() -> next(holder("a:1"), member("b:1", OURS, true)))
                .hasMessageContaining("b:1 is in a cluster already");
    }

    @Test
    void aNodeWithoutALogCopiesOnlyFromItsOwnLeader() throws Refusal {
        assertThat(next(empty("a:1"), member("b:1", OURS, false), member("c:1", OURS, true)))
                .isEqualTo(new Founding.CopyFrom("c:1", OURS));
        assertThatThrownBy(() -> next(member("a:1", OURS, false), member("c:1", THEIRS, true)))
                .hasMessageContaining("from another cluster");
    }

    @Test
    void aStrangerStopsAndTheMembersDoNot() throws Refusal {
        Founding.check(member("a:1", OURS, false), List.of(member("c:1", THEIRS, false)));
        assertThatThrownBy(() -> Founding.check(
                        member("c:1", THEIRS, false), List.of(member("a:1", OURS, false), member("b:1", OURS, false))))
                .hasMessageContaining("from another cluster");
    }

    @Test
    void theMinorityStopsAndNamesTheSettingEvenIfItLeads() throws Refusal {
        PeerStatus odd = status("a:1", OURS, false, true, Map.of("retain", ""));
        PeerStatus b = member("b:1", OURS, false);
        PeerStatus c = status("c:1", OURS, false, false, Map.of("retain", "a/#=1s", "of-a-later-release", "1"));

        Founding.checkAtStart(b, List.of(odd, c));
        assertThatThrownBy(() -> Founding.check(odd, List.of(b, c)))
                .hasMessage("--retain is not set here, and 'a/#=1s' on b:1; all nodes need the same storage settings");
    }

    @Test
    void inATieTheNewcomerStopsOrElseTheFollower() throws Refusal {
        PeerStatus odd = status("a:1", OURS, false, false, Map.of("retain", ""));
        PeerStatus leader = member("b:1", OURS, true);

        Founding.check(leader, List.of(odd));
        assertThatThrownBy(() -> Founding.check(odd, List.of(leader))).isInstanceOf(Refusal.class);
        assertThatThrownBy(() -> Founding.checkAtStart(member("c:1", OURS, false), List.of(odd)))
                .isInstanceOf(Refusal.class);
    }

    private static Founding.Step next(PeerStatus self, PeerStatus... peers) throws Refusal {
        return Founding.next(self, List.of(peers), node -> "down");
    }

    private static PeerStatus empty(String node) {
        return status(node, null, false, false);
    }

    private static PeerStatus holder(String node) {
        return status(node, null, true, false);
    }

    private static PeerStatus member(String node, UUID cluster, boolean isLeader) {
        return status(node, cluster, false, isLeader);
    }

    private static PeerStatus status(String node, UUID cluster, boolean hasData, boolean isLeader) {
        return status(node, cluster, hasData, isLeader, Map.of("retain", "a/#=1s"));
    }

    /** By way of its bytes, as a peer would see it. */
    private static PeerStatus status(
            String node, UUID cluster, boolean hasData, boolean isLeader, Map<String, String> storage) {
        return PeerStatus.read(
                new PeerStatus(node, cluster, hasData, SEEDS, storage, ClusterStatus.State.READY, isLeader, SEEDS, 0, 0)
                        .toBytes());
    }
}

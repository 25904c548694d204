package io.sluice.broker.internal.admin;

import io.sluice.broker.internal.replication.ClusterStatus;
import java.util.Locale;

/** A cluster's status, as the routes give it. */
public final class ClusterJson {
    private ClusterJson() {}

    public static Json of(ClusterStatus status) {
        return new Json()
                .withOrNull("leader", status.leader())
                .with("node", status.node())
                .with("term", status.term())
                .with(
                        "nodes",
                        status.members().stream()
                                .map(member -> new Json()
                                        .with("node", member.node())
                                        .with("role", member.node().equals(status.leader()) ? "leader" : "follower")
                                        .with("state", member.state().name().toLowerCase(Locale.ROOT))
                                        .withOrNull("lag", member.lag()))
                                .toList());
    }
}

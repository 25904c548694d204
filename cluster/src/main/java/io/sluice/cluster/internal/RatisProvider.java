package io.sluice.cluster.internal;

import io.sluice.broker.internal.replication.Cluster;
import io.sluice.broker.internal.replication.ClusterHost;
import io.sluice.broker.internal.replication.ClusterSettings;
import java.io.IOException;
import java.nio.file.Path;

/** Starts a {@link Node}. */
public final class RatisProvider implements Cluster.Provider {
    @Override
    public Cluster start(ClusterSettings settings, Path data, ClusterHost host) throws IOException {
        Node node = new Node(settings, data, host);
        node.start();
        return node;
    }
}

package io.sluice.broker.internal.replication;

import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ServiceLoader;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** This node's part in a cluster. For any thread. A request that is refused fails with a {@link SluiceException}. */
public interface Cluster extends AutoCloseable {
    /** Is found with {@link ServiceLoader}. */
    interface Provider {
        /** Returns once it listens to its peers and has given the host a core. If it throws, it leaves nothing running. */
        Cluster start(ClusterSettings settings, Path data, ClusterHost host) throws IOException;

        static Provider find() {
            return ServiceLoader.load(Provider.class, Provider.class.getClassLoader())
                    .findFirst()
                    .orElseThrow(() ->
                            new IllegalArgumentException("a node of a cluster needs sluice-cluster on the class path"));
        }
    }

    /** The folder, inside a data folder, that only a node of a cluster has. */
    String FOLDER = "cluster";

    /** The most bytes that a relayed connection has under way in each direction. */
    int RELAY_WINDOW_BYTES = 16 << 10;

    /** Does not wait. What it says of other nodes is up to a second old. */
    ClusterStatus status();

    /** Only the leader takes this, and the next two. */
    CompletableFuture<?> add(String node);

    CompletableFuture<?> remove(String node);

    /** Completes when the handover begins, since that closes every connection. With null, the cluster chooses. */
    CompletableFuture<?> handOver(@Nullable String node);

    /**
     * Opens a channel to the leader, whose {@link ClusterHost#acceptRelayed} gets the header. It reads nothing until it is
     * told to, and closes when the leader changes. It fails if no other node is serving as the leader.
     */
    CompletableFuture<Channel> relay(byte[] header, EventLoop loop);

    /** A leader hands over first. */
    @Override
    void close();
}

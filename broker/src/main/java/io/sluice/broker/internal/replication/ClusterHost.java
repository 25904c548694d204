package io.sluice.broker.internal.replication;

import io.netty.channel.Channel;
import io.sluice.broker.internal.store.CommitLog;
import io.sluice.broker.internal.store.KeyValueStore;
import io.sluice.broker.internal.store.MutationBatch;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** The broker, as a {@link Cluster} drives it. */
public interface ClusterHost {
    /**
     * One load of the broker's state. It follows, may then lead, and is then closed: what it has in memory by then may be
     * ahead of what the cluster has committed. Its methods are called one at a time.
     */
    interface Core {
        /** Indexes the stored filters. */
        void loadFilters();

        /** Brings the index up to date with a batch that is now in the store. */
        void follow(MutationBatch applied);

        /** Loads the rest, and serves clients. From now on it commits. */
        void lead() throws IOException;

        /** Closes its clients' connections. In order, it first answers what it has taken, and tells them why. */
        void close(boolean isInOrder);
    }

    /** Until it leads, it answers only health checks and the like, and other clients are relayed. */
    Core newCore(Cluster cluster, KeyValueStore store, CommitLog log);

    /** Registers the channel, and serves it as the client that the header describes. Returns false unless a core leads. */
    boolean acceptRelayed(byte[] header, Channel channel);

    /** The node cannot go on. The cause is null if it has been removed from its cluster. Must not wait. */
    void stop(@Nullable Throwable cause);
}

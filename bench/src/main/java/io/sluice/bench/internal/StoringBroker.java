package io.sluice.bench.internal;

import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;

/** A broker that acknowledges events once it has stored them. Peers are found through {@link java.util.ServiceLoader}. */
public interface StoringBroker {
    /** A broker and one connection to it. Every event that is published is kept. */
    interface Running extends AutoCloseable {
        CompletableFuture<?> publish(byte[] body);

        @Override
        void close() throws IOException;
    }

    /** With its sync policy. */
    String name();

    /** {@code isReplicated} asks for three nodes, each with a copy. */
    Running start(Path dataFolder, boolean isReplicated) throws Exception;
}

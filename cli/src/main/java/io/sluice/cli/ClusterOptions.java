package io.sluice.cli;

import static java.util.Objects.requireNonNullElse;

import io.sluice.broker.Broker;
import java.nio.file.Path;
import java.util.Optional;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The broker's settings as a node of a cluster. */
final class ClusterOptions {
    /** Kept here, since a logger that nothing refers to forgets its level. */
    private static final Logger RATIS = Logger.getLogger("org.apache.ratis");

    @Option(
            names = "--node",
            paramLabel = "HOST:PORT",
            description = "Be a node of a cluster, at this address for its peers.")
    private @Nullable String node;

    @Option(names = "--cluster", paramLabel = "NODES", description = "The addresses of all the nodes, with commas.")
    private @Nullable String nodes;

    @Option(
            names = "--cluster-cert",
            paramLabel = "PEM",
            description = "This node's certificate for its peers. Needed beyond loopback.")
    private @Nullable Path certificate;

    @Option(names = "--cluster-key", paramLabel = "PEM", description = "Its key. Default: in the same file.")
    private @Nullable Path key;

    @Option(
            names = "--cluster-ca",
            paramLabel = "PEM",
            description = "The authorities of the nodes' certificates. Whoever has one from them is a peer.")
    private @Nullable Path authorities;

    @Option(
            names = "--cluster-log",
            paramLabel = "SIZE",
            converter = Quantities.Size.class,
            description = "How much of the log to keep for a node that is behind. Default: 128m.")
    private @Nullable Long logBytes;

    /** Throws {@link IllegalArgumentException} for options that do not go together. */
    Broker.Builder applyTo(Broker.Builder settings) {
        if ((node == null) != (nodes == null)) {
            throw new IllegalArgumentException("--node and --cluster go together");
        }
        if ((certificate == null) != (authorities == null) || (key != null && certificate == null)) {
            throw new IllegalArgumentException(
                    "--cluster-cert and --cluster-ca go together, and --cluster-key with them");
        }
        if (node != null && nodes != null) {
            settings.cluster(node, nodes.split(",", -1));
            // Ratis logs every retry, and the node says what matters.
            RATIS.setLevel(requireNonNullElse(RATIS.getLevel(), Level.OFF));
        }
        if (certificate != null && authorities != null) {
            settings.clusterTls(certificate, requireNonNullElse(key, certificate), authorities);
        }
        Optional.ofNullable(logBytes).ifPresent(settings::clusterLogBytes);
        return settings;
    }
}

package io.sluice.broker.internal.replication;

import io.sluice.broker.internal.runtime.Log;
import io.sluice.client.internal.Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a node is started with.
 *
 * @param node this node's address for its peers, which is also its name
 * @param seeds the nodes that it asks for the cluster. With empty folders, they found one.
 * @param logBytes how much of the replicated log is kept for nodes that are behind
 * @param storage the settings that all nodes must share, by the names of their flags
 */
public record ClusterSettings(
        String node, List<String> seeds, @Nullable PeerTls tls, long logBytes, Map<String, String> storage) {
    public static final int MAX_NODES = 9;

    /** PEM files. Every node shows a certificate for its host, from one of the authorities. */
    public record PeerTls(Path certificate, Path key, Path authorities) {}

    public ClusterSettings {
        node = nameOf(node);
        seeds = Stream.concat(seeds.stream().map(ClusterSettings::nameOf), Stream.of(node))
                .distinct()
                .sorted()
                .toList();
        if (seeds.size() > MAX_NODES) {
            throw new IllegalArgumentException("a cluster has at most " + MAX_NODES + " nodes");
        }
        for (String seed : seeds) {
            InetAddress address = new InetSocketAddress(Address.parse(seed).host(), 0).getAddress();
            if (address != null && address.isAnyLocalAddress()) {
                throw new IllegalArgumentException(
                        seed + " is no address that a peer could call; give the node's own name or address");
            }
            if (tls == null && (address == null || !address.isLoopbackAddress())) {
                throw new IllegalArgumentException(seed + " is beyond loopback, where nodes use mutual TLS;"
                        + " give --cluster-cert and --cluster-ca");
            }
        }
    }

    /** The usual form of a node's address. Throws {@link IllegalArgumentException} for a text that is none. */
    public static String nameOf(String node) {
        String text = node.strip().toLowerCase(Locale.ROOT);
        if (!text.matches("(\\[[0-9a-f:.]+]|[a-z0-9._-]{1,253}):[0-9]+")) {
            throw new IllegalArgumentException(
                    "'" + Log.oneLine(node) + "' is not a node's address; write HOST:PORT, like 10.0.0.1:7474");
        }
        return Address.parse(text).toString();
    }
}

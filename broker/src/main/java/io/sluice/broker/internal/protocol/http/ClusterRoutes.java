package io.sluice.broker.internal.protocol.http;

import io.netty.handler.codec.http.HttpResponseStatus;
import io.sluice.broker.internal.admin.ClusterJson;
import io.sluice.broker.internal.replication.Cluster;
import io.sluice.broker.internal.replication.ClusterSettings;
import org.jspecify.annotations.Nullable;

/** The routes under {@code /cluster}. */
final class ClusterRoutes {
    private final @Nullable Cluster cluster;

    /** The cluster is null on a single broker. */
    ClusterRoutes(@Nullable Cluster cluster) {
        this.cluster = cluster;
    }

    void status(Request request, Exchange exchange) {
        exchange.answer(pageFor(exchange));
    }

    void add(Request request, Exchange exchange) {
        exchange.answer(forAdmin(exchange).add(nodeIn(request.argument(0))), done -> pageFor(exchange));
    }

    void remove(Request request, Exchange exchange) {
        exchange.answer(forAdmin(exchange).remove(nodeIn(request.argument(0))), done -> pageFor(exchange));
    }

    void handOver(Request request, Exchange exchange) {
        String to = request.parameter("to", "");
        exchange.answer(forAdmin(exchange).handOver(to.isEmpty() ? null : nodeIn(to)), begun -> pageFor(exchange));
    }

    private Page pageFor(Exchange exchange) {
        return Page.json(ClusterJson.of(cluster().status().seenFrom(exchange.relayingNode())));
    }

    private Cluster forAdmin(Exchange exchange) {
        Cluster own = cluster();
        if (!exchange.user().isAdmin()) {
            throw new HttpError(HttpResponseStatus.FORBIDDEN, "only an admin may change the cluster");
        }
        return own;
    }

    private Cluster cluster() {
        if (cluster == null) {
            throw new HttpError(HttpResponseStatus.NOT_FOUND, "this broker is not part of a cluster");
        }
        return cluster;
    }

    private static String nodeIn(String text) {
        try {
            return ClusterSettings.nameOf(text);
        } catch (IllegalArgumentException e) {
            throw HttpError.badRequest(String.valueOf(e.getMessage()));
        }
    }
}

package io.sluice.broker.internal.protocol.http;

import io.netty.handler.codec.http.HttpResponseStatus;
import io.sluice.broker.internal.admin.ClusterJson;
import io.sluice.broker.internal.admin.Inspector;
import io.sluice.broker.internal.admin.Json;
import io.sluice.broker.internal.admin.SubscriptionQuery;
import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.replication.Cluster;
import io.sluice.broker.internal.replication.ClusterStatus;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The routes that only look at the broker. */
final class MonitoringRoutes {
    private final Inspector inspector;
    private final Limits limits;

    /** Null on a single broker. */
    private final @Nullable Cluster cluster;

    /** What a health check asks. */
    private enum Check {
        ALIVE,
        READY,
        LEADING
    }

    MonitoringRoutes(Inspector inspector, Limits limits, @Nullable Cluster cluster) {
        this.cluster = cluster;
        this.inspector = inspector;
        this.limits = limits;
    }

    void health(Request request, Exchange exchange) {
        ClusterStatus own = clusterStatus(null);
        if (own == null) {
            exchange.answer(
                    inspector.health(), health -> healthPage(describe(health), health != Inspector.Health.STALLED));
            return;
        }
        ClusterStatus called = own.seenFrom(exchange.relayingNode());
        Check check = request.target().choice("check", Check.READY);
        exchange.answer(inspector.health(), health -> {
            boolean isAlive = health != Inspector.Health.STALLED;
            boolean isReady = isAlive && called.isReady();
            boolean isLeading = isReady && called.isLeading();
            return healthPage(
                    describe(health)
                            .with("status", isAlive && !isReady ? "unready" : null)
                            .with("ready", isReady)
                            .with("leading", isLeading),
                    check == Check.ALIVE ? isAlive : check == Check.READY ? isReady : isLeading);
        });
    }

    void metrics(Request request, Exchange exchange) {
        exchange.answer(
                inspector.metrics(exchange.user(), clusterStatus(null)),
                text -> new Page(HttpResponseStatus.OK, "text/plain; version=0.0.4; charset=utf-8", text));
    }

    void status(Request request, Exchange exchange) {
        ClusterStatus status = clusterStatus(exchange.relayingNode());
        answer(
                exchange,
                inspector
                        .status(exchange.user())
                        .thenApply(json -> json.with("cluster", status == null ? null : ClusterJson.of(status))));
    }

    void subscriptions(Request request, Exchange exchange) {
        int from = request.target().number("from", 0, 0, Integer.MAX_VALUE);
        answer(
                exchange,
                inspector.subscriptions(
                        exchange.user(),
                        new SubscriptionQuery(
                                from,
                                request.limit(),
                                request.search(),
                                request.target().flag("attention"),
                                request.target().choice("sort", SubscriptionQuery.Order.ID))));
    }

    void subscription(Request request, Exchange exchange) {
        answer(exchange, inspector.subscription(exchange.user(), request.argument(0)));
    }

    void check(Request request, Exchange exchange) {
        answer(
                exchange,
                inspector.check(exchange.user(), request.parameter("topic", "#"), request.parameter("where", "")));
    }

    void explain(Request request, Exchange exchange) {
        exchange.read(new WholeBody(
                request,
                Math.min(limits.maxFrameBytes(), Inspector.MAX_EXPLAINED_BYTES),
                "an event to explain",
                body -> answer(
                        exchange,
                        inspector.explain(
                                request.parameter("where", ""), body.unpack().toArray()))));
    }

    private @Nullable ClusterStatus clusterStatus(@Nullable String calledNode) {
        return cluster == null ? null : cluster.status().seenFrom(calledNode);
    }

    private static Json describe(Inspector.Health health) {
        return new Json().with("status", health.name().toLowerCase(Locale.ROOT));
    }

    private static Page healthPage(Json body, boolean isWell) {
        return Page.json(isWell ? HttpResponseStatus.OK : HttpResponseStatus.SERVICE_UNAVAILABLE, body);
    }

    /** A report can be long, so the inspector's thread encodes it. */
    private static void answer(Exchange exchange, CompletableFuture<Json> report) {
        exchange.answer(report.thenApply(Page::json), page -> page);
    }
}

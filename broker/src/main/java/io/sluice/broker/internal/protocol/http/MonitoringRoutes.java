package io.sluice.broker.internal.protocol.http;

import io.netty.handler.codec.http.HttpResponseStatus;
import io.sluice.broker.internal.admin.Inspector;
import io.sluice.broker.internal.admin.Json;
import io.sluice.broker.internal.limits.Limits;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;

/** The routes that only look at the broker. */
final class MonitoringRoutes {
    private final Inspector inspector;
    private final Limits limits;

    MonitoringRoutes(Inspector inspector, Limits limits) {
        this.inspector = inspector;
        this.limits = limits;
    }

    void health(Request request, Exchange exchange) {
        exchange.answer(
                inspector.health(),
                health -> Page.json(
                        health == Inspector.Health.STALLED
                                ? HttpResponseStatus.SERVICE_UNAVAILABLE
                                : HttpResponseStatus.OK,
                        new Json().with("status", health.name().toLowerCase(Locale.ROOT))));
    }

    void metrics(Request request, Exchange exchange) {
        exchange.answer(
                inspector.metrics(exchange.user()),
                text -> new Page(HttpResponseStatus.OK, "text/plain; version=0.0.4; charset=utf-8", text));
    }

    void status(Request request, Exchange exchange) {
        answer(exchange, inspector.status(exchange.user()));
    }

    void subscriptions(Request request, Exchange exchange) {
        int from = request.target().number("from", 0, 0, Integer.MAX_VALUE);
        answer(
                exchange,
                inspector.subscriptions(exchange.user(), from, request.limit(), request.parameter("search", "")));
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

    /** A report can be long, so the inspector's thread encodes it. */
    private static void answer(Exchange exchange, CompletableFuture<Json> report) {
        exchange.answer(report.thenApply(Page::json), page -> page);
    }
}

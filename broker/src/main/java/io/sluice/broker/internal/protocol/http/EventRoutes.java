package io.sluice.broker.internal.protocol.http;

import io.sluice.broker.internal.limits.Limits;

/** The routes that publish and subscribe. */
final class EventRoutes {
    private final Limits limits;

    EventRoutes(Limits limits) {
        this.limits = limits;
    }

    void publish(Request request, Exchange exchange) {
        Post post = new Post(request, limits, exchange);
        exchange.read(new WholeBody(
                request, limits.maxFrameBytes(), "max-frame", body -> exchange.publish(post, body.unpack())));
    }

    void subscribe(Request request, Exchange exchange) {
        exchange.stream(new EventStream(request));
    }
}

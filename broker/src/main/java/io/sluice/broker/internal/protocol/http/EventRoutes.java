package io.sluice.broker.internal.protocol.http;

import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.queue.QueueService;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.security.SignedTopics;
import io.sluice.broker.internal.security.Users;
import java.util.concurrent.CompletableFuture;

/** The routes that publish and subscribe. */
final class EventRoutes {
    private final QueueService queues;
    private final Users users;
    private final SignedTopics signedTopics;
    private final Limits limits;
    private final Clock clock;
    private final EventData data;

    EventRoutes(
            QueueService queues, Users users, SignedTopics signedTopics, EventData data, Limits limits, Clock clock) {
        this.queues = queues;
        this.users = users;
        this.signedTopics = signedTopics;
        this.limits = limits;
        this.clock = clock;
        this.data = data;
    }

    /** Whether a publish has a signature, right or wrong, that its topic takes in place of a login. */
    boolean isSigned(Request request) {
        return signedTopics.isSigned(request.argument(0), request::header);
    }

    void publish(Request request, Exchange exchange) {
        String topic = request.argument(0);
        // On a broker without users, leaving a signature out must not be a way around it.
        boolean isVerified = isSigned(request) || (users.isOpen() && signedTopics.covers(topic));
        Post post = new Post(request, isVerified, limits, exchange::check);
        if (!isVerified) {
            post.checkHead();
        }
        exchange.read(new WholeBody(request, limits.maxFrameBytes(), "max-frame", body -> {
            if (isVerified) {
                exchange.actAs(signedTopics.verify(topic, request::header, body.asSent(), clock.currentTimeMillis()));
            }
            exchange.publish(post, body.unpack());
        }));
    }

    void subscribe(Request request, Exchange exchange) {
        EventStream stream = new EventStream(request, data, clock.currentTimeMillis());
        // Asked before the subscription takes effect, so every event that it gets has a higher offset.
        exchange.stream(
                stream,
                stream.spec.storage() == null
                        ? queues.lastOffsetIfRetained(stream.spec.topicPattern())
                        : CompletableFuture.completedFuture(stream.offsetBeforeReplay()));
    }
}

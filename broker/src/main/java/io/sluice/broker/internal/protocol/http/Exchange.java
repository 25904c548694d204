package io.sluice.broker.internal.protocol.http;

import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.security.Login;
import io.sluice.broker.internal.security.User;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What a route may do with the connection that its request came on. Only for the connection's thread. */
interface Exchange {
    User user();

    /** Only for a route that needs one. */
    Login login();

    /** The follower that the client has called, or null if it has called this node. */
    @Nullable
    String relayingNode();

    /** For the rest of this request. */
    void actAs(User sender);

    /** Passes the request's body to {@code body} as it comes. */
    void read(Body body);

    /** Reads no more of the body until that is done. If it fails, so does the request. */
    void holdUntil(CompletableFuture<?> done);

    /** Makes the page on the connection's thread once the result is there. A failure becomes the error. */
    <T extends @Nullable Object> void answer(CompletableFuture<T> result, Function<T, Page> page);

    default void answer(Page page) {
        answer(CompletableFuture.completedFuture(page), ready -> ready);
    }

    /** As {@link ClientSession#check}. */
    InboundMessage check(InboundMessage message);

    /** As {@link ClientSession#checkRate}. */
    void checkRate(int events);

    /** Publishes the events in the body, all or none, and answers. */
    void publish(Post post, Span body);

    /** Answers with that stream, once it is known after which offset it starts, if any. */
    void stream(EventStream events, CompletableFuture<OptionalLong> firstId);
}

package io.sluice.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.netty.handler.ssl.SslContext;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Credentials;
import io.sluice.client.internal.EventLayout;
import io.sluice.client.internal.Storage;
import io.sluice.client.internal.Transport;
import io.sluice.client.internal.Welcome;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The callers' side of a client: checks and queues their calls, and waits for the answers. */
final class Session {
    record Settings(
            String host,
            int port,
            Duration timeout,
            Duration heartbeat,
            boolean reconnect,
            @Nullable String whenSlow,
            @Nullable Credentials credentials,
            @Nullable SslContext tls,
            ConnectionListener listener) {}

    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(5);

    /** A SUBSCRIBE frame's type, id and two lengths. */
    private static final int SUBSCRIBE_OVERHEAD = 16;

    private static final long CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    /** An unsubscribe: when the broker has confirmed it, and when the messages before that have been handled. */
    record Ending(CompletableFuture<Void> confirmed, CompletableFuture<Void> handled) {}

    private interface Wait {
        void run(long nanos) throws InterruptedException, ExecutionException, TimeoutException;
    }

    private final Connector connector;
    private final Duration timeout;

    private Session(Settings settings) {
        this.connector = new Connector(settings);
        this.timeout = settings.timeout();
    }

    static Session open(Settings settings) {
        Session session = new Session(settings);
        session.connector.start();
        try {
            session.await(() -> session.connector.firstWelcome);
            return session;
        } catch (SluiceException e) {
            session.connector.stopSoon(e);
            throw new SluiceException(
                    e.code(),
                    e.isRetryable(),
                    "cannot connect to " + Transport.format(settings.host(), settings.port()) + ": " + e.getMessage());
        }
    }

    /** The failure of an {@code awaited} publish reaches its caller, so {@link #flush} does not throw it again. */
    CompletableFuture<Void> publish(Message message, boolean awaited) {
        try {
            Welcome limits = connector.limits();
            long length = message.encodedLength();
            throwIfPresent(EventLayout.sizeFault(length, message.headers().size(), limits.maxEventBytes()));
            throwIfPresent(EventLayout.topicFault(message.topicBytes, 0, message.topicBytes.length));
            awaitRoom();
            return connector.queue.add(message, (int) length, limits.maxFrameBytes(), awaited);
        } catch (SluiceException e) {
            if (!awaited) {
                connector.onPublishFailed(e);
            }
            return CompletableFuture.failedFuture(e);
        }
    }

    void flush() {
        await(() -> connector.queue.allSettled());
        throwIfPresent(connector.firstPublishFailure.getAndSet(null));
    }

    Subscription newSubscription(String topicPattern, @Nullable SubscribeOptions options, Consumer<Message> handler) {
        requireNonNull(topicPattern);
        requireNonNull(handler);
        awaitRoom();
        if (options != null && options.storage() instanceof Storage.Replay) {
            connector.hasReplays = true;
        }
        return connector.subscriptions.add(id -> new Subscription(this, id, topicPattern, options, handler));
    }

    /** The first request of a subscription. */
    CompletableFuture<Subscription> start(Subscription subscription, String filter) {
        CompletableFuture<Subscription> started = new CompletableFuture<>();
        CompletableFuture<?> unused = subscribe(subscription, filter).whenComplete((confirmed, failure) -> {
            if (failure == null) {
                started.complete(subscription);
            } else {
                connector.subscriptions.remove(subscription);
                started.completeExceptionally(failure);
            }
        });
        return started;
    }

    Subscription subscribeAndWait(
            String topicPattern, String filter, @Nullable SubscribeOptions options, Consumer<Message> handler) {
        refuseNetworkThread();
        Subscription subscription = newSubscription(topicPattern, options, handler);
        CompletableFuture<Subscription> started = start(subscription, filter);
        try {
            await(() -> started);
            return subscription;
        } catch (SluiceException e) {
            // After a timeout the broker may yet confirm, and the caller has no handle to end it with.
            subscription.silenced = true;
            CompletableFuture<?> unused = started.thenCompose(Subscription::unsubscribeAsync);
            throw e;
        }
    }

    CompletableFuture<Void> subscribe(Subscription subscription, String filter) {
        Welcome limits = connector.limits();
        int filterBytes = filter.getBytes(UTF_8).length;
        int limit = Math.min(
                limits.maxFilterBytes(),
                limits.maxFrameBytes()
                        - SUBSCRIBE_OVERHEAD
                        - subscription.topicPattern().getBytes(UTF_8).length);
        if (filterBytes > limit) {
            return CompletableFuture.failedFuture(new SluiceException(
                    Code.TOO_LARGE,
                    false,
                    "the filter has " + filterBytes + " bytes; the broker's limit is " + limit
                            + (limit == limits.maxFilterBytes() ? " (max-filter)" : " (max-frame)")));
        }
        return request(subscription, filter);
    }

    Ending unsubscribe(Subscription subscription) {
        CompletableFuture<Void> confirmed =
                subscription.isNamed() ? leaveAfterHandler(subscription) : request(subscription, null);
        return new Ending(
                confirmed,
                confirmed.thenRunAsync(
                        () -> connector.subscriptions.remove(subscription), connector.handlers::execute));
    }

    void settle(Subscription subscription, long offset, boolean isAck) {
        // Once the subscription has gone, its id may be another's.
        if (subscription.equals(connector.subscriptions.get(subscription.id))) {
            connector.settlements.add(subscription.id, offset, isAck);
        }
    }

    CompletableFuture<Void> delete(String name) {
        return request(new Outgoing.Deletion(requireNonNull(name), new CompletableFuture<>()));
    }

    boolean isInHandler() {
        return connector.handlers.isCurrent();
    }

    void awaitRoom() {
        // The network thread is the one that makes room, so what it adds may overshoot.
        if (connector.queue.isFull() && !connector.loop.inEventLoop()) {
            waitFor(connector.queue::awaitRoom);
        }
    }

    void await(Supplier<CompletableFuture<?>> call) {
        refuseNetworkThread();
        CompletableFuture<?> answer = call.get();
        waitFor(nanos -> answer.get(nanos, TimeUnit.NANOSECONDS));
    }

    void close() {
        connector.handlers.dropMessages();
        boolean mayWait = !connector.loop.inEventLoop();
        try {
            if (mayWait && connector.isConnected()) {
                CompletableFuture.allOf(connector.queue.allSettled(), acknowledgementsTaken())
                        .get(CLOSE_TIMEOUT.toNanos(), TimeUnit.NANOSECONDS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (ExecutionException | TimeoutException e) {
            // Each publish's own future says what became of it.
        }
        connector.stopSoon(new SluiceException(Code.CLOSED, false, "the client is closed"));
        try {
            if (mayWait && !connector.handlers.isCurrent()) {
                connector.handlers.awaitEnd(CLOSE_TIMEOUT);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** The event that a handler has in hand is acknowledged first, unless that handler is the caller and may wait. */
    private CompletableFuture<Void> leaveAfterHandler(Subscription subscription) {
        if (isInHandler()) {
            connector.handlers.ackEventInHand(subscription);
            return request(subscription, null);
        }
        return connector.handlers.afterEventInHand().thenCompose(done -> request(subscription, null));
    }

    private CompletableFuture<Void> acknowledgementsTaken() {
        if (!connector.settlements.wasUsed() && !connector.handlers.owesAck()) {
            return CompletableFuture.completedFuture(null);
        }
        if (isInHandler()) {
            connector.handlers.ackEventInHand(null);
        }
        return connector
                .handlers
                .afterEventInHand()
                .thenCompose(done -> request(new Outgoing.Deletion(null, new CompletableFuture<>())));
    }

    private CompletableFuture<Void> request(Subscription subscription, @Nullable String filter) {
        return request(new Outgoing.Change(subscription, filter, new CompletableFuture<>(), false));
    }

    private CompletableFuture<Void> request(Outgoing.Request request) {
        try {
            connector.queue.add(request);
        } catch (SluiceException closed) {
            request.fail(closed);
        }
        return request.answer();
    }

    private void refuseNetworkThread() {
        if (connector.loop.inEventLoop()) {
            throw new IllegalStateException(
                    "a waiting call on the client's network thread would wait for itself; use the Async call");
        }
    }

    private void waitFor(Wait wait) {
        long deadline = System.nanoTime() + timeout.toNanos();
        while (true) {
            try {
                wait.run(Math.min(deadline - System.nanoTime(), CHECK_NANOS));
                return;
            } catch (ExecutionException e) {
                throw e.getCause() instanceof SluiceException cause ? cause : new CompletionException(e.getCause());
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new SluiceException(Code.CLOSED, true, "interrupted while waiting for the broker");
            } catch (TimeoutException e) {
                if (isInHandler() && !connector.handlers.hasRoom(true)) {
                    throw new SluiceException(
                            Code.TIMEOUT,
                            true,
                            "the answer is behind more events than the client will read ahead of its handlers; publish from handlers through a second client");
                }
                if (deadline - System.nanoTime() <= 0) {
                    throw new SluiceException(
                            Code.TIMEOUT,
                            true,
                            "no answer from the broker within " + timeout.toMillis() + " ms"
                                    + (connector.isConnected() ? "" : "; the client is not connected"));
                }
            }
        }
    }

    private static void throwIfPresent(@Nullable SluiceException failure) {
        if (failure != null) {
            throw failure;
        }
    }
}

package io.sluice.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.netty.handler.ssl.SslContext;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Credentials;
import io.sluice.client.internal.Servers;
import io.sluice.client.internal.Storage;
import io.sluice.client.internal.Transport;
import io.sluice.client.internal.Welcome;
import io.sluice.client.internal.Wire;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The callers' side of a client: checks and queues their calls, and waits for the answers. */
final class Session {
    record Settings(
            Servers servers,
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

    /** Giving an event back costs it a try, so after a refusal that may pass, such as a full queue, the client waits first. */
    private static final Duration RETRY_PAUSE = Duration.ofSeconds(1);

    /** An unsubscribe: when the broker has confirmed it, and when the messages before that have been handled. */
    record Ending(CompletableFuture<Void> confirmed, CompletableFuture<Void> handled) {}

    private interface Wait {
        void run(long nanos) throws InterruptedException, ExecutionException, TimeoutException;
    }

    private final Connector connector;
    private final Duration timeout;
    private final Steps steps = new Steps();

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
            SluiceException failure = session.connector.firstFailure(e);
            session.connector.stopSoon(e);
            throw failure;
        }
    }

    /** The failure of an {@code awaited} publish reaches its caller, so {@link #flush} does not throw it again. */
    CompletableFuture<Void> publish(Message message, boolean awaited) {
        try {
            Welcome limits = connector.limits();
            int length = message.checkedLength(limits.maxEventBytes());
            awaitRoom();
            return connector.queue.add(message, length, limits.maxFrameBytes(), awaited);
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

    Subscription newSubscription(String topicPattern, SubscribeOptions options, Consumer<Message> handler) {
        requireNonNull(topicPattern);
        requireNonNull(handler);
        awaitRoom();
        if (options.fields().storage() instanceof Storage.Replay) {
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
            String topicPattern, String filter, SubscribeOptions options, Consumer<Message> handler) {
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
        if (!limits.hasSets() && subscription.fields().needsSets()) {
            return CompletableFuture.failedFuture(unsupported("filter sets, joining a queue, or a replay with an end"));
        }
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
                        () -> {
                            connector.subscriptions.remove(subscription);
                            subscription.completion.complete(null);
                        },
                        connector.handlers::execute));
    }

    void settle(Subscription subscription, long offset, int outcome) {
        if (outcome == Wire.SETTLE_IN_PROGRESS && !connector.limits().hasSets()) {
            throw unsupported("asking for more time");
        }
        if (hasItsId(subscription)) {
            connector.settlements.add(subscription.id, offset, outcome);
        }
    }

    CompletableFuture<Void> step(Subscription subscription, Message event, List<Message> results) {
        List<Message> fixed = List.copyOf(results);
        if (event.isInStep) {
            throw new IllegalStateException("the message has been acknowledged with results already");
        }
        event.isInStep = true;
        CompletableFuture<Void> outcome = new CompletableFuture<>();
        CompletableFuture<?> unused = sendStep(subscription, event.offset(), fixed)
                .whenComplete((done, failure) -> {
                    if (failure == null) {
                        outcome.complete(null);
                    } else {
                        afterFailedStep(subscription, event, (SluiceException) failure);
                        outcome.completeExceptionally(failure);
                    }
                });
        return outcome;
    }

    /** A handler that takes one step for each event, and does not wait for its answer. */
    Consumer<Message> mapper(Function<Message, List<Message>> function) {
        if (!connector.limits().hasSets()) {
            throw unsupported("acknowledging with results");
        }
        return event -> {
            try {
                CompletableFuture<?> unused = event.ackAndPublishAsync(function.apply(event))
                        .whenComplete((done, failure) -> {
                            if (failure instanceof SluiceException cause && isRefusal(cause)) {
                                connector.report(cause);
                            }
                        });
            } catch (RuntimeException | Error e) {
                // The handlers' thread gives back only a group's events.
                if (!event.subscriptions().get(0).isInGroup()) {
                    event.nack();
                }
                throw e;
            }
        };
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

    private CompletableFuture<?> acknowledgementsTaken() {
        if (!connector.settlements.wasUsed() && !connector.handlers.owesAck()) {
            return steps.allAnswered();
        }
        if (isInHandler()) {
            connector.handlers.ackEventInHand(null);
        }
        return connector
                .handlers
                .afterEventInHand()
                .thenCompose(done -> steps.allAnswered())
                .thenCompose(done -> request(new Outgoing.Deletion(null, new CompletableFuture<>())));
    }

    private CompletableFuture<Void> request(Subscription subscription, @Nullable String filter) {
        return request(new Outgoing.Change(subscription, filter, new CompletableFuture<>(), false));
    }

    private CompletableFuture<Void> request(Outgoing.Request request) {
        enqueue(request);
        return request.answer();
    }

    private void enqueue(Outgoing item) {
        try {
            connector.queue.add(item);
        } catch (SluiceException closed) {
            item.fail(closed);
        }
    }

    /** Once a subscription has gone, its id may be another's. */
    private boolean hasItsId(Subscription subscription) {
        return subscription.equals(connector.subscriptions.get(subscription.id));
    }

    private CompletableFuture<Void> sendStep(Subscription subscription, long offset, List<Message> results) {
        try {
            Welcome limits = connector.limits();
            if (!limits.hasSets()) {
                throw unsupported("acknowledging with results");
            }
            awaitRoom();
            if (!hasItsId(subscription)) {
                throw new SluiceException(Code.CONFLICT, false, "the step's subscription has ended");
            }
            Outgoing.Step step = steps.encode(subscription.id, offset, results, limits);
            enqueue(step);
            return step.answer();
        } catch (SluiceException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    private void afterFailedStep(Subscription subscription, Message event, SluiceException cause) {
        if (!subscription.acksItself) {
            event.isInStep = false;
        } else if (isRefusal(cause) && cause.isRetryable()) {
            Transport.execute(connector.loop, () -> {
                Future<?> unused = connector.loop.schedule(
                        () -> settle(subscription, event.offset(), Wire.SETTLE_NACK),
                        RETRY_PAUSE.toNanos(),
                        TimeUnit.NANOSECONDS);
            });
        } else if (isRefusal(cause)) {
            settle(subscription, event.offset(), Wire.SETTLE_NACK);
        }
    }

    /** After a step's other failures, its event is no longer this client's to give back. */
    private static boolean isRefusal(SluiceException cause) {
        return cause.code() != Code.CONFLICT && cause.code() != Code.DISCONNECTED && cause.code() != Code.CLOSED;
    }

    private static SluiceException unsupported(String what) {
        return new SluiceException(Code.UNSUPPORTED, false, "the broker is too old for " + what);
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

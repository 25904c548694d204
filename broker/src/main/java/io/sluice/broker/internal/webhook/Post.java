package io.sluice.broker.internal.webhook;

import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.runtime.SerialExecutor;
import io.sluice.broker.internal.session.InternalConsumer.Lease;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** One try to post one event, which ends in time whatever the endpoint does. */
final class Post {
    /** The status decides. The rest of a reply is read only so that its connection can be used again. */
    private static final long REPLY_MILLIS = 1000;

    private static final int MAX_REPLY_BYTES = 64 << 10;

    // While the broker's buffers are half full, an endpoint that does not read cannot keep a large event in them.
    private static final long LARGE_BYTES = 64 << 10;
    private static final long CHECK_MILLIS = 500;
    private static final int MAX_CHECKS_WITHOUT_PROGRESS = 4;

    private static final int MAX_RESENDS = 5;

    private final Lease event;
    private final Endpoint endpoint;
    private final PostClient client;
    private final SerialExecutor executor;
    private final Clock clock;
    private final BiConsumer<Post, Outcome> whenDone;
    private final PostBody body;

    /** The exchange and the timers. */
    private final List<Future<?>> pending = new ArrayList<>(3);

    /** Set on one of the client's threads, as soon as the reply's head is in. */
    private volatile @Nullable Outcome answer;

    private int resends;
    private boolean isOver;

    /** {@code whenDone} is called once, unless the post is abandoned, and never from {@link #start}. */
    Post(
            Lease event,
            Endpoint endpoint,
            PostClient client,
            SerialExecutor executor,
            Clock clock,
            BiConsumer<Post, Outcome> whenDone) {
        this.event = event;
        this.endpoint = endpoint;
        this.client = client;
        this.executor = executor;
        this.clock = clock;
        this.whenDone = whenDone;
        this.body = new PostBody(event.delivery());
    }

    void start(BooleanSupplier isMemoryShort) {
        boolean isLarge = event.delivery().bytes() > LARGE_BYTES;
        after(endpoint.timeoutMillis(), () -> finish(Outcome.ofTimeout(endpoint.timeoutMillis())));
        watchBody(() -> isLarge && isMemoryShort.getAsBoolean(), 0);
        send();
    }

    /** Closes the connection if the exchange is not complete, and lets go of the event. */
    void abandon() {
        isOver = true;
        pending.forEach(future -> future.cancel(true));
        releaseEvent();
    }

    private void send() {
        CompletableFuture<?> exchange =
                client.send(endpoint.host(), () -> endpoint.request(body, clock.currentTimeMillis()), this::onHead);
        pending.add(exchange);
        CompletableFuture<?> unused = exchange.whenComplete((reply, failure) -> executor.execute(() -> onEnd(failure)));
    }

    private void onEnd(@Nullable Throwable failure) {
        Outcome outcome = failure == null ? null : Outcome.ofFailure(failure);
        if (Outcome.CUT_OFF.equals(outcome)
                && answer == null
                && !body.isDropped()
                && resends++ < MAX_RESENDS
                && client.mayHaveBeenStale(endpoint.origin())) {
            body.rewind();
            send();
        } else {
            finish(outcome);
        }
    }

    /** On one of the client's threads. */
    private HttpResponse.BodySubscriber<Void> onHead(HttpResponse.ResponseInfo head) {
        answer = Outcome.ofAnswer(
                head.statusCode(), head.headers().firstValue("retry-after").orElse(""), clock.currentTimeMillis());
        executor.execute(() -> {
            client.onAnswered(endpoint.origin());
            after(REPLY_MILLIS, () -> finish(null));
        });
        AtomicLong length = new AtomicLong();
        return HttpResponse.BodySubscribers.ofByteArrayConsumer(piece -> {
            long before = length.getAndAdd(piece.map(bytes -> bytes.length).orElse(0));
            if (before <= MAX_REPLY_BYTES && length.get() > MAX_REPLY_BYTES) {
                executor.execute(() -> finish(null));
            }
        });
    }

    /** Lets go of an event that has been sent, so that an endpoint which hangs keeps no memory. */
    private void watchBody(BooleanSupplier isCostly, int checksWithoutProgress) {
        long before = body.chunksSent();
        after(CHECK_MILLIS, () -> {
            int checks = body.chunksSent() == before ? checksWithoutProgress + 1 : 0;
            if (body.isSent()) {
                releaseEvent();
            } else if (checks >= MAX_CHECKS_WITHOUT_PROGRESS && isCostly.getAsBoolean()) {
                finish(Outcome.STALLED);
            } else {
                watchBody(isCostly, checks);
            }
        });
    }

    private void releaseEvent() {
        body.drop();
        event.release();
    }

    private void after(long millis, Runnable step) {
        if (!isOver) {
            pending.removeIf(Future::isDone);
            pending.add(executor.schedule(step, millis));
        }
    }

    /** An answer counts, whatever goes wrong after it. */
    private void finish(@Nullable Outcome withoutAnswer) {
        Outcome answered = answer;
        Outcome outcome = answered != null ? answered : withoutAnswer;
        if (!isOver && outcome != null) {
            abandon();
            whenDone.accept(this, outcome);
        }
    }
}

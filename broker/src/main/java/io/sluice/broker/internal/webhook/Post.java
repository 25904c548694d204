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
    private static final long STALL_MILLIS = 2000;

    private final Lease event;
    private final SerialExecutor executor;
    private final Clock clock;
    private final BiConsumer<Post, Outcome> whenDone;
    private final PostBody body;

    /** The exchange and the timers. */
    private final List<Future<?>> pending = new ArrayList<>(3);

    /** Set on one of the client's threads, as soon as the reply's head is in. */
    private volatile @Nullable Outcome answer;

    private boolean isOver;

    /** {@code whenDone} is called once, unless the post is abandoned, and never from {@link #start}. */
    Post(Lease event, SerialExecutor executor, Clock clock, BiConsumer<Post, Outcome> whenDone) {
        this.event = event;
        this.executor = executor;
        this.clock = clock;
        this.whenDone = whenDone;
        this.body = new PostBody(event.delivery(), () -> executor.execute(event::release));
    }

    void start(Endpoint endpoint, PostClient client, BooleanSupplier isMemoryShort) {
        CompletableFuture<?> exchange =
                client.send(endpoint.host(), () -> endpoint.request(body, clock.currentTimeMillis()), this::onHead);
        pending.add(exchange);
        CompletableFuture<?> unused = exchange.whenComplete((reply, failure) ->
                executor.execute(() -> finish(failure == null ? null : Outcome.ofFailure(failure))));
        after(endpoint.timeoutMillis(), () -> finish(Outcome.ofTimeout(endpoint.timeoutMillis())));
        if (event.delivery().bytes() > LARGE_BYTES) {
            watchProgress(isMemoryShort);
        }
    }

    /** Closes the connection if the exchange is not complete, and lets go of the event. */
    void abandon() {
        isOver = true;
        pending.forEach(future -> future.cancel(true));
        body.drop();
        event.release();
    }

    /** On one of the client's threads. */
    private HttpResponse.BodySubscriber<Void> onHead(HttpResponse.ResponseInfo head) {
        answer = Outcome.ofAnswer(
                head.statusCode(), head.headers().firstValue("retry-after").orElse(""), clock.currentTimeMillis());
        executor.execute(() -> after(REPLY_MILLIS, () -> finish(null)));
        AtomicLong length = new AtomicLong();
        return HttpResponse.BodySubscribers.ofByteArrayConsumer(piece -> {
            long before = length.getAndAdd(piece.map(bytes -> bytes.length).orElse(0));
            if (before <= MAX_REPLY_BYTES && length.get() > MAX_REPLY_BYTES) {
                executor.execute(() -> finish(null));
            }
        });
    }

    private void watchProgress(BooleanSupplier isMemoryShort) {
        long before = body.chunksSent();
        after(STALL_MILLIS, () -> {
            if (body.isDropped()) {
                return;
            }
            if (body.chunksSent() == before && isMemoryShort.getAsBoolean()) {
                finish(Outcome.STALLED);
            } else {
                watchProgress(isMemoryShort);
            }
        });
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

package io.sluice.broker.internal.webhook;

import io.sluice.broker.internal.metrics.Meters;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.runtime.Log;
import io.sluice.broker.internal.runtime.SerialExecutor;
import io.sluice.broker.internal.session.InternalConsumer;
import io.sluice.broker.internal.session.InternalConsumer.Lease;
import io.sluice.broker.internal.session.JoinSpec;
import io.sluice.client.SluiceException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Posts one queue's events, and settles each by its answer. The queue does the retries, and makes the dead letters. */
final class Sender implements InternalConsumer.Handler {
    /** Posts at a time. An exclusive queue has one, which keeps its order. */
    private static final int WINDOW = 4;

    private static final long WARNING_NANOS = TimeUnit.MINUTES.toNanos(10);

    private final InternalConsumer consumer;
    private final PostSlots slots;
    private final PostClient client;
    private final SerialExecutor executor;
    private final Meters meters;
    private final Clock clock;
    private final ArrayDeque<Lease> awaitingSlot = new ArrayDeque<>(WINDOW);
    private final List<Post> posts = new ArrayList<>(WINDOW);

    @SuppressWarnings("UnnecessaryLambda") // It is a key in a set, so it must be one object.
    private final Runnable onSlotFree = () -> startPosts();

    private Endpoint endpoint;
    private boolean isDraining;
    private long nextWarningAt;

    Sender(
            Endpoint endpoint,
            InternalConsumer.Factory consumers,
            PostSlots slots,
            PostClient client,
            SerialExecutor executor,
            Meters meters,
            Clock clock) {
        this.endpoint = endpoint;
        this.slots = slots;
        this.client = client;
        this.executor = executor;
        this.meters = meters;
        this.clock = clock;
        this.nextWarningAt = clock.nanoTime();
        JoinSpec spec = new JoinSpec(0, endpoint.queue(), endpoint.isExclusive() ? 1 : WINDOW, true, true);
        this.consumer = consumers.join("webhook", endpoint.owner(), spec, this);
    }

    /** Later posts go there. Returns false, and changes nothing, if the queue has another owner and so other rights. */
    boolean tryUpdate(Endpoint next) {
        boolean hasSameOwner = next.owner().equals(endpoint.owner());
        endpoint = hasSameOwner ? next : endpoint;
        return hasSameOwner;
    }

    /** Starts no more posts. */
    void drain() {
        isDraining = true;
    }

    /** Abandons the posts that have no answer, which costs their events no try. */
    void close() {
        drain();
        consumer.close();
        awaitingSlot.forEach(Lease::release);
        awaitingSlot.clear();
        for (Post post : posts) {
            post.abandon();
            slots.release();
        }
        posts.clear();
    }

    @Override
    public void onEvent(Lease event) {
        awaitingSlot.add(event);
        startPosts();
    }

    @Override
    public void onDetached(SluiceException reason) {
        warn("its events wait: " + reason.getMessage());
    }

    private void startPosts() {
        while (!isDraining && !awaitingSlot.isEmpty() && slots.tryTake(posts.isEmpty(), onSlotFree)) {
            Lease event = awaitingSlot.remove();
            Post post = new Post(
                    event, endpoint, client, executor, clock, (done, outcome) -> onOutcome(done, event, outcome));
            posts.add(post);
            post.start(consumer::isMemoryShort);
        }
    }

    private void onOutcome(Post post, Lease event, Outcome outcome) {
        meters.posts.add(outcome.kind().label(), 1);
        if (outcome.kind() == Outcome.Kind.DELIVERED) {
            event.accept();
        } else {
            warn("a post failed: " + outcome.reason());
            event.fail(outcome.reason(), outcome.pauseMillis());
        }
        posts.remove(post);
        slots.release();
        startPosts();
    }

    private void warn(String problem) {
        long now = clock.nanoTime();
        if (now - nextWarningAt >= 0) {
            nextWarningAt = now + WARNING_NANOS;
            Log.warn(Log.oneLine(
                    "the queue '" + endpoint.queue() + "' posts to " + endpoint.origin() + ", and " + problem));
        }
    }
}

package io.sluice.broker.internal.webhook;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.metrics.Meters;
import io.sluice.broker.internal.queue.QueuePolicy;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.runtime.Log;
import io.sluice.broker.internal.runtime.SerialExecutor;
import io.sluice.broker.internal.security.PostTargets;
import io.sluice.broker.internal.session.InternalConsumer;
import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.broker.internal.store.Webhook;
import io.sluice.client.SluiceException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Keeps a {@link Sender} for each queue that has a webhook. For any thread. Until there is one, it gives its executor no task. */
public final class Webhooks {
    private final InternalConsumer.Factory consumers;
    private final PostSlots slots;
    private final PostClient client;
    private final PostTargets targets;
    private final QueuePolicy policy;
    private final SerialExecutor executor;
    private final Meters meters;
    private final Clock clock;

    /** By the queue's id. */
    private final Map<Long, Sender> senders = new HashMap<>();

    private volatile boolean isUsed;
    private volatile boolean isClosed;

    /** The consumers must run on the same executor. */
    public Webhooks(
            InternalConsumer.Factory consumers,
            PostSlots slots,
            PostTargets targets,
            QueuePolicy policy,
            SerialExecutor executor,
            Meters meters,
            Clock clock) {
        this.consumers = consumers;
        this.slots = slots;
        this.client = new PostClient(executor);
        this.targets = targets;
        this.policy = policy;
        this.executor = executor;
        this.meters = meters;
        this.clock = clock;
    }

    /** A listener for {@code QueueAdmin.watchWebhooks}. */
    public void onDefined(long id, @Nullable QueueDefinition queue) {
        isUsed = true;
        executor.execute(() -> {
            if (!isClosed) {
                define(id, queue);
            }
        });
    }

    /** Starts no more posts, and waits that long for the answers to the others. Unanswered events stay in their queues. */
    public void close(Duration grace) {
        isClosed = true;
        if (!isUsed) {
            return;
        }
        CompletableFuture<Void> answered = new CompletableFuture<>();
        executor.execute(() -> {
            senders.values().forEach(Sender::drain);
            slots.whenIdle(() -> answered.complete(null));
        });
        answered.completeOnTimeout(null, grace.toNanos(), TimeUnit.NANOSECONDS).join();
        CompletableFuture.runAsync(
                        () -> {
                            senders.values().forEach(Sender::close);
                            senders.clear();
                            client.close();
                        },
                        executor)
                .join();
    }

    private void define(long id, @Nullable QueueDefinition queue) {
        Endpoint endpoint = queue == null ? null : endpointOf(queue);
        Sender sender = senders.get(id);
        if (sender != null && endpoint != null && sender.tryUpdate(endpoint)) {
            return;
        }
        if (sender != null) {
            senders.remove(id);
            sender.close();
        }
        if (endpoint != null) {
            senders.put(id, new Sender(endpoint, consumers, slots, client, executor, meters, clock));
        }
    }

    /** Null if it may not be posted to. The broker may have been started with other hosts when the queue was made. */
    private @Nullable Endpoint endpointOf(QueueDefinition queue) {
        Webhook webhook = requireNonNull(queue.settings().webhook());
        try {
            targets.check(webhook.url(), webhook.secret());
            return new Endpoint(queue, policy.effectiveFor(queue).ackTimeoutMillis());
        } catch (SluiceException refusal) {
            Log.warn("the events of the queue '" + Log.oneLine(queue.name()) + "' wait: " + refusal.getMessage());
            return null;
        }
    }
}

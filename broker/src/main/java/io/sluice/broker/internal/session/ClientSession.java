package io.sluice.broker.internal.session;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.sluice.broker.internal.delivery.Outbox;
import io.sluice.broker.internal.event.InboundMessage;
import io.sluice.broker.internal.limits.InboundMemory;
import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.limits.RateMeter;
import io.sluice.broker.internal.limits.SubscriptionQuota;
import io.sluice.broker.internal.metrics.Meters;
import io.sluice.broker.internal.queue.Disposition;
import io.sluice.broker.internal.queue.QueueConsumer;
import io.sluice.broker.internal.queue.QueueRequest;
import io.sluice.broker.internal.queue.QueueService;
import io.sluice.broker.internal.queue.Settlement;
import io.sluice.broker.internal.routing.BindingChanges;
import io.sluice.broker.internal.routing.CompileTask;
import io.sluice.broker.internal.routing.FilterCompiler;
import io.sluice.broker.internal.routing.Producer;
import io.sluice.broker.internal.routing.PublishBatch;
import io.sluice.broker.internal.routing.PublishQueue;
import io.sluice.broker.internal.routing.Router;
import io.sluice.broker.internal.routing.Subscriber;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.runtime.Log;
import io.sluice.broker.internal.runtime.SerialExecutor;
import io.sluice.broker.internal.security.Usage;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.security.UserLimit;
import io.sluice.broker.internal.security.UserLimits;
import io.sluice.broker.internal.security.UserQuotas;
import io.sluice.broker.internal.store.QueueAttributes;
import io.sluice.broker.internal.store.SessionStateStore;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.rules.internal.run.RuleLimits;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What one connected client has in the broker, whatever its protocol: a queue of publishes and requests that take effect
 * in order, its subscriptions, and an outbox. It knows nothing of sockets, and belongs to the connection's thread.
 *
 * <p>Calls only gather work, and {@link #flush} passes it on. A request's {@code id} names its answer, which comes
 * through the outbox in an {@link Answers}, and {@code requestBytes} is what the request took on the wire.
 */
public final class ClientSession {
    // Beyond these, the session is congested.
    private static final int MAX_WAITING_BATCHES = 256;
    private static final long MAX_UNANSWERED_BYTES = 1 << 20;
    private static final long FEW_UNANSWERED_BYTES = 16 << 10;

    /** A request and its answer take memory however short they are on the wire. */
    private static final int MIN_REQUEST_BYTES = 64;

    private final QueueService queues;
    private final UserQuotas userQuotas;
    private final InboundMemory inbound;
    private final Limits limits;
    private final Meters meters;
    private final Clock clock;
    private final RateMeter published;
    private final Subscriber subscriber;
    private final PublishQueue queue;
    private final PublishBatcher publishes;
    private final SubscriptionTable subscriptions;
    private final RequestQueue requests;
    private final AckBuffer acks;
    private @Nullable Producer producer;
    /** Null while it has no user. */
    private @Nullable Usage usage;

    /** What an event beyond its user's rate is refused with. Null if that has no limit. */
    private @Nullable SluiceException overRate;

    private boolean hasPublished;
    private boolean isClosed;

    /** {@code onProgress} runs on the executor after something has completed. It must lead to a {@link #flush}. */
    ClientSession(
            Router router,
            QueueService queues,
            FilterCompiler compiler,
            UserQuotas userQuotas,
            TemporaryTopics temporaryTopics,
            SubscriptionQuota quota,
            InboundMemory inbound,
            Limits limits,
            Meters meters,
            Clock clock,
            Subscriber subscriber,
            Outbox outbox,
            RuleLimits viewLimits,
            SerialExecutor executor,
            Runnable onProgress) {
        this.queues = queues;
        this.userQuotas = userQuotas;
        this.inbound = inbound;
        this.limits = limits;
        this.meters = meters;
        this.clock = clock;
        this.published = new RateMeter(clock.nanoTime());
        this.subscriber = subscriber;
        this.queue = router.newQueue();
        this.publishes = new PublishBatcher(router, queue, executor, onProgress, this::countPublished);
        this.subscriptions = new SubscriptionTable(
                subscriber,
                queue,
                queues,
                quota,
                userQuotas,
                temporaryTopics,
                account -> new ViewTable(outbox, account, viewLimits),
                executor,
                this::onReaderFailed);
        this.requests = new RequestQueue(queue, subscriber, compiler, inbound, executor, this::apply, onProgress);
        this.acks = new AckBuffer(queues, inbound, executor, onProgress);
    }

    /** {@link User#NOBODY} until {@link #setUser}. */
    public User user() {
        return subscriber.user();
    }

    /** Only while it has no subscriptions, unless the name stays the same. */
    public void setUser(User user) {
        Usage before = usage;
        usage = user.name().isEmpty() || isClosed ? null : userQuotas.hold(user.name());
        if (before != null) {
            before.release();
        }
        overRate = user.limits().get(UserLimit.RATE) == UserLimits.UNLIMITED
                ? null
                : UserQuotas.refusal(user, UserLimit.RATE);
        subscriber.setUser(user);
    }

    /** Gives its user other rights. Throws {@link SluiceException}, and changes nothing, if a subscription cannot go on under them. */
    void changeRights(User changed) {
        if (!changed.readsAllOf(user()) && !subscriptions.canGoOnAs(changed)) {
            throw new SluiceException(
                    Code.FORBIDDEN,
                    true,
                    "the user '" + changed.name() + "' has lost a right that a subscription was made with");
        }
        setUser(changed);
    }

    /** Counts events against the user's rate. Returns why they are beyond it, or null. The caller counts the refusal. */
    public @Nullable SluiceException rateRefusal(int events) {
        return overRate == null || usage == null || userQuotas.tryPublish(user(), usage, events) ? null : overRate;
    }

    /** Throws what {@link #rateRefusal} returns, and counts it. */
    public void checkRate(int events) {
        SluiceException refusal = rateRefusal(events);
        if (refusal != null) {
            meters.refused.add(refusal);
            throw refusal;
        }
    }

    /** For any thread. */
    RateMeter published() {
        return published;
    }

    /** For any thread. */
    int subscriptionCount() {
        return subscriptions.size();
    }

    /** From now on, events that this producer has sent before, on any connection, are dropped. */
    public void identifyProducer(UUID id) {
        // One user cannot have another's events taken for duplicates.
        String name = user().name();
        producer = queues.connectProducer(name.isEmpty() ? id : UUID.nameUUIDFromBytes((id + name).getBytes(UTF_8)));
        publishes.identify(producer);
    }

    /** Throws {@link SluiceException}, and counts the refusal, unless the broker takes such an event from this user. */
    public InboundMessage check(InboundMessage message) {
        SluiceException fault = message.fault(limits.maxEventBytes(), user());
        if (fault != null) {
            meters.refused.add(fault);
            throw fault;
        }
        return message;
    }

    /** Publishes a checked message. A change of state is stored in the event's commit, unless the event is refused. */
    public void publish(InboundMessage message, SessionStateStore.@Nullable Change state, CompletionCallback outcome) {
        beforePublish();
        PublishBatch batch = publishes.add(message, outcome);
        if (state != null) {
            // An earlier change to the same key must not follow it.
            acks.flush();
            queues.setStateWithLast(batch, state);
        }
    }

    /** Publishes checked messages, all or none. */
    public void publishAtomically(List<InboundMessage> messages, CompletionCallback outcome) {
        publishAtomically(InboundMessage.batchOf(messages), outcome);
    }

    /** Publishes checked events, all or none. It takes the batch over. */
    public void publishAtomically(EventBatch events, CompletionCallback outcome) {
        beforePublish();
        publishes.addAtomic(events, batch -> {}, outcome);
    }

    /** As {@link #publishAtomically}, unless events have been published with that key. See {@link QueueService#takeOnce}. */
    public void publishOnce(EventBatch events, UUID key, CompletionCallback outcome) {
        beforePublish();
        publishes.addAtomic(events, batch -> queues.takeOnce(batch, key), outcome);
    }

    /**
     * A worker's step: accepts events of queues and publishes checked results, in one commit, or does neither. It is
     * refused if one of those events has been settled meanwhile. They must not be settled in any other way until then.
     */
    public void acceptAndPublish(List<Settlement> acceptances, EventBatch results, CompletionCallback outcome) {
        if (results.size() == 0) {
            acks.addStep(acceptances, outcome);
        } else {
            commitStep(acceptances, results, true, outcome);
        }
    }

    /** As {@link #acceptAndPublish} with one or more results, which are published even if an acceptance comes too late. */
    public void acceptAndPublishEvenIfLate(
            List<Settlement> acceptances, EventBatch results, CompletionCallback outcome) {
        commitStep(acceptances, results, false, outcome);
    }

    /** Publishes the events of a frame, which it takes over. The decoder must check them. */
    public void publishFrame(byte[] frame, FrameEvents decoder, Consumer<List<PublishBatch.Refusal>> whenRouted) {
        beforePublish();
        publishes.addFrame(frame, decoder, whenRouted);
    }

    /** Replaces whatever subscription has the spec's id. */
    public void subscribe(SubscriptionSpec spec, int requestBytes) {
        CompileTask filter = spec.toCompileTask();
        request(requestBytes, filter, batch -> subscriptions.subscribe(batch, spec, filter));
    }

    /** As {@link #subscribe}, for a queue that exists. Events that came through a filter set have their match lists. */
    public void join(JoinSpec spec, int requestBytes) {
        JoinSpec.Selector selector = spec.selector();
        CompileTask filter = selector == null
                ? null
                : new CompileTask(selector.topicPattern(), selector.filter(), false, true)
                        .withWarnings(CompileTask.Warnings.LOGGED)
                        .forOwner();
        request(requestBytes, filter, batch -> subscriptions.join(batch, spec, filter));
    }

    /** Consumes a queue that has many bindings, and makes it if need be. Each event's match list names the bindings that it matched. */
    public void open(int id, String queue, QueueAttributes attributes, int requestBytes) {
        request(requestBytes, null, batch -> subscriptions.open(batch, id, queue, attributes));
    }

    public void unsubscribe(int id, int requestBytes) {
        request(requestBytes, null, batch -> {
            subscriptions.end(batch, id, false);
            batch.answer(id, null);
        });
    }

    /** Makes a group that belongs to no user and takes the topic of its name, unless there is one. */
    public void declareQueue(int id, String name, QueueAttributes attributes, int requestBytes) {
        CompileTask filter = new CompileTask(name, "", false, true).forOwner();
        request(requestBytes, filter, batch -> subscriptions.declare(batch, id, name, attributes, filter));
    }

    /** Makes a temporary topic this session's. Subscribing to it, or declaring its queue, does that too. */
    public void claim(int id, String topic, int requestBytes) {
        request(requestBytes, null, batch -> subscriptions.claim(batch, id, topic));
    }

    /** Ends one of its temporary topics, with any queue. */
    public void release(int id, String topic, int requestBytes) {
        request(requestBytes, null, batch -> {
            subscriptions.release(batch, List.of(topic));
            batch.answer(id, null);
        });
    }

    /** Deletes a durable subscription or a group. */
    public void deleteQueue(int id, String name, int requestBytes) {
        request(requestBytes, null, batch -> {
            QueueRequest deletion = queues.delete(name, user());
            CompletableFuture<?> unused = deletion.result.thenRun(() -> logChange("delete the queue " + name));
            batch.answerAfter(id, deletion);
        });
    }

    /** Logs a change that has been made, if the user is an admin who has logged in. For any thread. */
    public void logChange(String change) {
        User user = user();
        if (user.isAdmin() && !user.name().isEmpty()) {
            Log.info(Log.oneLine("admin " + user.name() + " (" + subscriber.client + "): " + change));
        }
    }

    /** Answers, in its turn, a request that changes nothing. */
    public void answer(int id, @Nullable SluiceException rejection, int requestBytes) {
        request(requestBytes, null, batch -> batch.answer(id, rejection));
    }

    /** The consumer of the durable subscription or group that has this id, or null. */
    public @Nullable QueueConsumer consumer(int id) {
        return subscriptions.consumer(id);
    }

    /** With no consumer there is nothing to settle. */
    public void settle(@Nullable QueueConsumer consumer, long offset, Disposition disposition) {
        if (consumer != null) {
            acks.add(new Settlement(consumer, offset, disposition));
        }
    }

    public void settle(Settlement settlement) {
        acks.add(settlement);
    }

    /** As {@link QueueService#grant}, behind the settlements so far. */
    public void grant(@Nullable QueueConsumer consumer, long limit, boolean drains) {
        if (consumer != null) {
            acks.flush();
            queues.grant(consumer, limit, drains);
        }
    }

    /** Stores a change, in one commit with the settlements just before it. With a callback, it is synced first. */
    public void setState(SessionStateStore.Change change, @Nullable CompletionCallback whenWritten) {
        acks.add(change, whenWritten);
    }

    /** Runs a step, on any thread, once everything that the session has taken so far is done. */
    public void afterEarlierWork(Runnable step) {
        acks.flush();
        publishes.seal();
        requests.seal();
        queue.add(new BindingChanges(null, step));
    }

    /** Must be told of each {@link Answers}, {@link Outbox.Ended} and {@link Outbox.Completed} that is read from the outbox. */
    public void onRead(Outbox.Item notice) {
        if (notice instanceof Answers answers) {
            answers.afterWriting.forEach(Runnable::run);
        } else if (notice instanceof Outbox.Ended ended) {
            subscriptions.forgetIfDetached(ended.id());
        } else if (notice instanceof Outbox.Completed completed) {
            subscriptions.forgetView(completed.id());
        }
    }

    public void flush() {
        acks.flush();
        publishes.flush();
        requests.seal();
    }

    /** The memory of the events that have been taken and not yet routed. */
    public long publishingBytes() {
        return publishes.waitingBytes();
    }

    /** Whether so much of its work is waiting that the connection should read no more for now. */
    public boolean isCongested() {
        return queue.size() >= MAX_WAITING_BATCHES
                || (inbound.isFull() && (publishes.waitingBytes() > 0 || requests.isWaiting()))
                || acks.waitingBytes() >= MAX_UNANSWERED_BYTES;
    }

    /** Whether the connection should read no more until the client has read its answers. */
    public boolean hasTooManyUnanswered() {
        long bytes = requests.unansweredBytes();
        return bytes >= MAX_UNANSWERED_BYTES || (bytes >= FEW_UNANSWERED_BYTES && subscriber.isMemoryShort());
    }

    /** Rises whenever any queue is deleted. */
    public long queueDeletions() {
        return queues.deletions();
    }

    public boolean isClosed() {
        return isClosed;
    }

    /**
     * Ends the subscriptions. What has been published or requested still takes effect.
     *
     * @param hasFailed whether each event that a group's consumer has not answered counts as a failure
     */
    public void close(boolean hasFailed) {
        isClosed = true;
        request(0, null, batch -> subscriptions.endAll(batch, hasFailed));
        Producer leaving = producer;
        if (leaving != null) {
            boolean wasUsed = hasPublished;
            afterEarlierWork(() -> queues.disconnectProducer(leaving, wasUsed));
        }
        flush();
        if (usage != null) {
            usage.release();
            usage = null;
        }
    }

    private void commitStep(
            List<Settlement> acceptances, EventBatch results, boolean refusesIfLate, CompletionCallback outcome) {
        beforePublish();
        // An earlier answer to one of these events must reach the store first.
        acks.flush();
        publishes.addAtomic(results, batch -> queues.acceptWith(batch, acceptances, refusesIfLate), outcome);
    }

    private void countPublished(int events) {
        long now = clock.nanoTime();
        published.add(events, now);
        if (usage != null) {
            usage.countPublished(events, now);
        }
    }

    private void beforePublish() {
        hasPublished = true;
        requests.seal();
    }

    private void request(int requestBytes, @Nullable CompileTask filter, Consumer<RequestBatch> request) {
        publishes.seal();
        requests.add(Math.max(MIN_REQUEST_BYTES, requestBytes), filter, request);
    }

    private void apply(RequestBatch batch) {
        // A request may detach a consumer, whose earlier settlements must reach the store first.
        acks.flush();
        subscriptions.apply(batch);
    }

    private void onReaderFailed(int id) {
        request(0, null, batch -> subscriptions.endIfFailed(batch, id));
        flush();
    }
}

package io.sluice.broker.internal.queue;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.delivery.Outbox;
import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.routing.BindingChanges;
import io.sluice.broker.internal.routing.CommitPath;
import io.sluice.broker.internal.routing.LiveBinding;
import io.sluice.broker.internal.routing.Producer;
import io.sluice.broker.internal.routing.PublishBatch;
import io.sluice.broker.internal.routing.SetFeed;
import io.sluice.broker.internal.routing.StoreRequest;
import io.sluice.broker.internal.routing.StoreTask;
import io.sluice.broker.internal.routing.Subscriber;
import io.sluice.broker.internal.routing.SubscriptionInfo;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.sets.FilterSets;
import io.sluice.broker.internal.store.Database;
import io.sluice.broker.internal.store.Offsets;
import io.sluice.broker.internal.store.QueueAttributes;
import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.broker.internal.store.QueueSettings;
import io.sluice.broker.internal.store.SessionStateStore;
import io.sluice.broker.internal.store.SetName;
import io.sluice.client.SluiceException;
import io.sluice.client.internal.Storage;
import io.sluice.core.internal.codec.RecordReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * All that a protocol sees of storage. For any thread, unless a method says otherwise.
 *
 * <p>A method that returns a task only describes a change. The caller adds the task to its {@link BindingChanges},
 * which orders it among its events. The other methods take effect by themselves, in the order of the calls.
 */
public final class QueueService {
    public record Backlog(long events, long bytes) {}

    private final CommitPath commitPath;
    private final Database database;
    private final Offsets offsets;
    private final QueueRegistry registry;
    private final Retention retention;
    private final Dispatchers dispatchers;
    private final StoreReaders readers;
    private final FilterSets sets;
    private final Producers producers;
    private final IdempotencyKeys idempotencyKeys;
    private final SessionStateStore sessionState;

    /** The queues whose deletion the store has refused. Only the store's thread uses this. */
    private final List<String> undeleted = new ArrayList<>();

    public QueueService(
            CommitPath commitPath,
            Database database,
            Offsets offsets,
            QueueRegistry registry,
            Retention retention,
            Dispatchers dispatchers,
            StoreReaders readers,
            FilterSets sets,
            Producers producers,
            IdempotencyKeys idempotencyKeys,
            SessionStateStore sessionState) {
        this.commitPath = commitPath;
        this.database = database;
        this.offsets = offsets;
        this.registry = registry;
        this.retention = retention;
        this.dispatchers = dispatchers;
        this.readers = readers;
        this.sets = sets;
        this.producers = producers;
        this.idempotencyKeys = idempotencyKeys;
        this.sessionState = sessionState;
    }

    /** Visits what a protocol has stored, in the order of its keys. Only before the store's thread starts. */
    public void loadSessionState(String namespace, BiConsumer<String, RecordReader> visitor) {
        if (database.exists()) {
            sessionState.load(namespace, visitor);
        }
    }

    /** Only before the store's thread starts. */
    public List<String> queueNamesWith(String prefix) {
        return registry.names().stream().filter(name -> name.startsWith(prefix)).toList();
    }

    /** Makes a group that belongs to no user and takes the topic of its name, unless there is one. */
    public QueueRequest declare(String name, User maker, QueueAttributes attributes, QueueBinding binding) {
        return new DeclareQueue(registry, name, maker, attributes, binding);
    }

    public QueueRequest delete(String name, User user) {
        return new DeleteQueue(registry, retention, name, user, () -> {});
    }

    /** Deletes a queue that a protocol made for itself. If the store refuses, it is tried again until it succeeds. */
    public void discard(String name) {
        commitPath.post(new DeleteQueue(registry, retention, name, User.ANYONE, () -> undeleted.add(name)));
    }

    /** The chore that tries refused {@link #discard discards} again. */
    public boolean retryDiscards() {
        undeleted.forEach(this::discard);
        undeleted.clear();
        return false;
    }

    /** Rises whenever a queue is deleted, so that a connection can tell whether one that it has declared still exists. */
    public long deletions() {
        return registry.deletions();
    }

    /** A consumer that is not attached yet. Its window is its credit, and each settlement gives one back. */
    public QueueConsumer newConsumer(
            Subscriber subscriber, int id, Storage.Queue queue, QueueOptions options, MatchList.Detail detail) {
        return new QueueConsumer(subscriber, id, queue, options, detail);
    }

    /** Throws {@link SluiceException} unless there is such a filter set, and the user may read through it. */
    public SetName resolveSet(User user, String name) {
        return sets.resolve(user, name);
    }

    /** Attaches the consumer to its queue as that is. Only the broker's own sender of a webhook may join a queue that has one. */
    public QueueRequest join(QueueConsumer consumer, boolean isWebhook) {
        return new JoinQueue(registry, dispatchers, consumer, isWebhook);
    }

    /** As {@link #join}, with a selector of the consumer's own. The same changes must add the binding. */
    public QueueRequest select(QueueConsumer consumer, String topicPattern, String filter, QueueBinding binding) {
        return new SelectFromQueue(database, registry, dispatchers, consumer, topicPattern, filter, binding);
    }

    /**
     * For an AMQP consumer: lets it be sent that many events in all. If it {@code drains}, it gets an {@link Outbox.Completed}
     * once the queue has no more for it now, and loses what is left of its credit.
     */
    public void grant(QueueConsumer consumer, long limit, boolean drains) {
        if (consumer.grant.getAndSet(new QueueConsumer.Grant(limit, drains)) == null) {
            commitPath.post(failure -> {
                QueueConsumer.Grant latest = requireNonNull(consumer.grant.getAndSet(null));
                QueueDispatcher dispatcher = consumer.dispatcher;
                if (dispatcher != null) {
                    dispatcher.grant(consumer, latest);
                }
            });
        }
    }

    /** Makes the consumer's queue or sets its filter, and attaches the consumer. The same changes must add the binding. */
    public QueueRequest attach(QueueConsumer consumer, String topicPattern, String filter, QueueBinding binding) {
        SetFeed feed = binding.feed();
        QueueDefinition definition = new QueueDefinition(
                consumer.queue().isGroup() ? QueueDefinition.Kind.GROUP : QueueDefinition.Kind.DURABLE,
                consumer.queue().name(),
                topicPattern,
                filter,
                consumer.options.isCommon() ? "" : consumer.user().name(),
                consumer.options.attributes(),
                feed == null ? null : feed.set(),
                QueueSettings.DEFAULT);
        return new AttachConsumer(
                registry,
                dispatchers,
                consumer,
                consumer.options.isCommon() ? definition.madeBy(consumer.user().name()) : definition,
                binding);
    }

    /** Makes the consumer's queue, which has many bindings, unless it is there. Then it attaches the consumer. */
    public QueueRequest open(QueueConsumer consumer) {
        return new OpenQueue(registry, dispatchers, consumer);
    }

    /** Adds or changes a binding of {@link QueueOptions#target}. The same changes must add it to the pipeline. */
    public QueueRequest bind(
            String name, String topicPattern, String filter, QueueOptions options, QueueBinding binding) {
        QueueDefinition alone =
                new QueueDefinition(QueueDefinition.Kind.BINDING, name, topicPattern, filter, "", options.attributes());
        return new AddBinding(registry, alone.asBindingOf(requireNonNull(options.target())), binding);
    }

    /** The consumer's unanswered events go to others. With {@code hasFailed}, each counts as a failure. */
    public StoreTask detach(QueueConsumer consumer, boolean hasFailed) {
        return failure -> {
            QueueDispatcher dispatcher = consumer.dispatcher;
            if (dispatcher != null) {
                dispatcher.detach(consumer, hasFailed);
            }
        };
    }

    /**
     * Settles events and changes session state, in one commit. If the store cannot be written, both wait in memory.
     *
     * @param isAwaited whether a client is told of it, so that it must be synced first
     * @param whenDone gets the reason why it is not on disk yet, or null, on the store's thread
     */
    public void settle(
            List<Settlement> settlements,
            List<SessionStateStore.Change> state,
            boolean isAwaited,
            Consumer<@Nullable SluiceException> whenDone) {
        commitPath.post(new StoreTask() {
            private @Nullable SluiceException refusal;

            @Override
            public void prepare() {
                for (Settlement settlement : settlements) {
                    QueueDispatcher dispatcher = settlement.consumer().dispatcher;
                    if (dispatcher != null) {
                        dispatcher.settle(settlement);
                    }
                }
                state.forEach(sessionState::set);
                refusal = state.isEmpty() ? null : database.refusalToWrite();
                if (isAwaited && database.isWritable()) {
                    sessionState.syncWithCommit();
                }
            }

            @Override
            public void complete(@Nullable SluiceException failure) {
                whenDone.accept(refusal != null ? refusal : failure);
            }
        });
    }

    /** Changes session state in the next commit. Unlike {@link #settle}, it makes no store: it waits in memory until there is one. */
    public void setStateOnceStoring(SessionStateStore.Change change) {
        commitPath.post(StoreTask.preparing(() -> sessionState.set(change)));
    }

    /** Stores and syncs a change, or else drops it and fails. */
    public CompletableFuture<?> commitState(SessionStateStore.Change change) {
        StoreRequest<Boolean> request = new StoreRequest<>() {
            @Override
            protected void change() {
                database.checkWritable();
                sessionState.setInTransaction(change);
                database.transaction().sync();
            }

            @Override
            protected void finish(boolean isCommitted) {
                if (isCommitted) {
                    result.complete(true);
                }
            }
        };
        commitPath.post(request);
        return request.result;
    }

    /** The sum of the backlogs in each list of names. A name that no queue has counts for nothing. */
    public CompletableFuture<List<Backlog>> backlogs(List<List<String>> names) {
        return StoreRequest.read(
                commitPath,
                database,
                () -> names.stream()
                        .map(some -> some.stream()
                                .map(registry::find)
                                .filter(Objects::nonNull)
                                .toList())
                        .map(found -> new Backlog(
                                found.stream().mapToLong(DurableQueue::count).sum(),
                                found.stream().mapToLong(DurableQueue::bytes).sum()))
                        .toList());
    }

    /** Accepts events in the commit that takes an all-or-nothing batch. If one has been settled meanwhile, the batch is refused. */
    public void acceptWith(PublishBatch batch, List<Settlement> acceptances, boolean refusesIfLate) {
        Step step = new Step(database, acceptances, refusesIfLate);
        batch.require(step::refusal);
        batch.commitWithLast(step::write);
    }

    /** As {@link #acceptWith}, with nothing to publish. {@code whenDone} gets the refusal, or null, on the store's thread. */
    public void accept(List<Settlement> acceptances, Consumer<@Nullable SluiceException> whenDone) {
        commitPath.post(new Step(database, acceptances, true).alone(whenDone));
    }

    /** Stores a key with an all-or-nothing batch. If it is there already, the batch gets {@link IdempotencyKeys#DUPLICATE}. */
    public void takeOnce(PublishBatch batch, UUID key) {
        idempotencyKeys.guard(batch, key);
    }

    /** Changes session state in the commit that takes the batch's last event, and not at all if that event is refused. */
    public void setStateWithLast(PublishBatch batch, SessionStateStore.Change change) {
        batch.commitWithLast(() -> sessionState.setInTransaction(change));
    }

    /** Throws {@link SluiceException} if nothing is kept for the pattern. The same changes must add the binding. */
    public StoreReader replay(StoreReaders.Target target, Storage.Replay start, LiveBinding binding) {
        return readers.replay(target, binding, start, null);
    }

    /** A replay that stops, and so needs no binding. It ends with an {@link Outbox.Completed}. */
    public StoreReader replay(StoreReaders.Target target, Storage.Replay start, ReplayEnd end) {
        return readers.replay(target, null, start, end);
    }

    /** The offset of the last stored event, after which a replay could resume. Empty if no history is kept for the pattern. */
    public CompletableFuture<OptionalLong> lastOffsetIfRetained(String topicPattern) {
        boolean isRetained;
        try {
            isRetained = retention.keepsHistoryOf(topicPattern);
        } catch (IllegalArgumentException malformed) {
            isRetained = false;
        }
        return isRetained
                ? StoreRequest.read(commitPath, database, () -> OptionalLong.of(offsets.next() - 1))
                : CompletableFuture.completedFuture(OptionalLong.empty());
    }

    public StoreReader retainedMessages(StoreReaders.Target target) {
        return readers.retainedMessages(target);
    }

    public Producer connectProducer(UUID id) {
        return producers.connect(id);
    }

    public void disconnectProducer(Producer producer, boolean hasPublished) {
        producers.disconnect(producer, hasPublished);
    }

    /** See {@link Offsets}. */
    public long epoch() {
        return offsets.epoch();
    }

    /** The memory of the events that are in flight, or wait in memory for a consumer. Only for the store's thread. */
    public long inFlightBytes() {
        return dispatchers.inFlightBytes();
    }

    public Database.Status status() {
        return database.status();
    }

    /** The queues that hold events and have no binding of their own: retained messages, dead letters, sessions, and histories that are no longer set. */
    public List<SubscriptionInfo> unboundQueues() {
        return registry.unbound()
                .map(DurableQueue::info)
                .filter(Objects::nonNull)
                .toList();
    }
}

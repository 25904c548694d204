package io.sluice.broker.internal.session;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.limits.Footprint;
import io.sluice.broker.internal.limits.SubscriptionQuota;
import io.sluice.broker.internal.queue.QueueBinding;
import io.sluice.broker.internal.queue.QueueConsumer;
import io.sluice.broker.internal.queue.QueueOptions;
import io.sluice.broker.internal.queue.QueueService;
import io.sluice.broker.internal.queue.StoreReader;
import io.sluice.broker.internal.queue.StoreReaders;
import io.sluice.broker.internal.routing.BindingChanges;
import io.sluice.broker.internal.routing.CompileTask;
import io.sluice.broker.internal.routing.LiveBinding;
import io.sluice.broker.internal.routing.LiveSetBinding;
import io.sluice.broker.internal.routing.PreparedFilter;
import io.sluice.broker.internal.routing.PublishQueue;
import io.sluice.broker.internal.routing.SetFeed;
import io.sluice.broker.internal.routing.StoreTask;
import io.sluice.broker.internal.routing.Subscriber;
import io.sluice.broker.internal.runtime.SerialExecutor;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.security.UserLimit;
import io.sluice.broker.internal.security.UserQuotas;
import io.sluice.broker.internal.store.QueueAttributes;
import io.sluice.broker.internal.store.SetName;
import io.sluice.client.SluiceException;
import io.sluice.client.internal.ReplyTo;
import io.sluice.client.internal.Storage;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntConsumer;
import java.util.stream.Stream;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** A connection's subscriptions under its own ids, and what each request does to them. It belongs to the connection's thread. */
final class SubscriptionTable {
    private static final int REMOVALS_PER_BATCH = 1024;

    private final Subscriber subscriber;
    private final PublishQueue queue;
    private final QueueService queues;
    private final SubscriptionQuota quota;
    private final UserQuotas userQuotas;
    private final SubscriptionQuota.Account account;

    private final Int2ObjectHashMap<LiveBinding> bindings = new Int2ObjectHashMap<>();
    private final ConsumerTable consumers;
    private final ReaderTable readers;
    private final ViewTable views;
    private final TemporaryTopics.Owner temporaries;

    /** {@code onReaderFailed} gets the id of a subscription that must be ended. */
    SubscriptionTable(
            Subscriber subscriber,
            PublishQueue queue,
            QueueService queues,
            SubscriptionQuota quota,
            UserQuotas userQuotas,
            TemporaryTopics temporaryTopics,
            Function<SubscriptionQuota.Account, ViewTable> viewsOf,
            SerialExecutor executor,
            IntConsumer onReaderFailed) {
        this.subscriber = subscriber;
        this.queue = queue;
        this.queues = queues;
        this.quota = quota;
        this.userQuotas = userQuotas;
        this.account = quota.newAccount("its connection");
        this.consumers = new ConsumerTable(queues, quota, account);
        this.views = viewsOf.apply(account);
        this.temporaries = temporaryTopics.new Owner(account);
        this.readers = new ReaderTable(quota, executor, onReaderFailed);
    }

    /** Runs a batch's requests, whose filters have been compiled. */
    void apply(RequestBatch batch) {
        // From here on, each filter is charged to whoever keeps it.
        batch.filters.forEach(filter -> quota.addForClient(-filter.reservedBytes()));
        batch.requests.forEach(request -> request.accept(batch));
    }

    /** Replaces whatever has the spec's id. */
    void subscribe(RequestBatch batch, SubscriptionSpec spec, CompileTask compiled) {
        try {
            spec.check();
            PreparedFilter filter = compiled.result();
            ViewTable.Prepared view = views.prepare(spec.view());
            checkSubscribe(spec);
            SetName set = spec.set() == null ? null : queues.resolveSet(subscriber.user(), spec.set());
            if (spec.storage() instanceof Storage.Queue wanted
                    && spec.queueOptions().target() != null) {
                addBinding(batch, spec, wanted.name(), compiled);
            } else if (spec.storage() instanceof Storage.Queue wanted) {
                attach(batch, spec, wanted, compiled, set);
            } else if (spec.storage() instanceof Storage.Replay start && spec.end() != null) {
                StoreReader replay = queues.replay(targetOf(spec, filter, set), start, spec.end());
                readers.checkRoom(filter);
                end(batch, spec.id(), false);
                batch.answer(spec.id(), null);
                readers.start(batch, spec.id(), replay, filter);
            } else {
                bind(batch, spec, compiled, set);
            }
            views.set(batch, spec.id(), view);
            if (spec.wantsRetainedMessages()) {
                readers.start(batch, spec.id(), queues.retainedMessages(targetOf(spec, filter, set)), filter);
            }
        } catch (SluiceException rejection) {
            batch.answer(spec.id(), rejection);
        }
    }

    /** Replaces whatever has the spec's id. */
    void join(RequestBatch batch, JoinSpec spec, @Nullable CompileTask selector) {
        try {
            if (ReplyTo.isTemporary(spec.queue()) && !temporaries.has(spec.queue())) {
                throw new SluiceException(
                        SluiceException.Code.FORBIDDEN, false, spec.queue() + " is not this connection's");
            }
            PreparedFilter filter = selector == null ? null : selector.result();
            ViewTable.Prepared view = views.prepare(spec.view());
            QueueConsumer consumer = consumerFor(
                    batch,
                    spec.id(),
                    new Storage.Queue(true, spec.queue(), spec.window()),
                    spec.options(),
                    spec.wantsPayloads() ? MatchList.Detail.PAYLOADS : MatchList.Detail.IDS);
            JoinSpec.Selector wanted = spec.selector();
            consumers.answerAfter(
                    batch,
                    spec.id(),
                    wanted == null || filter == null
                            ? queues.join(consumer, spec.isWebhook())
                            : queues.select(
                                    consumer,
                                    wanted.topicPattern(),
                                    wanted.filter(),
                                    addQueueBinding(
                                            batch,
                                            spec.queue(),
                                            wanted.topicPattern(),
                                            wanted.filter(),
                                            null,
                                            filter)));
            views.set(batch, spec.id(), view);
        } catch (SluiceException rejection) {
            batch.answer(spec.id(), rejection);
        }
    }

    void open(RequestBatch batch, int id, String name, QueueAttributes attributes) {
        try {
            QueueConsumer consumer = consumerFor(
                    batch,
                    id,
                    new Storage.Queue(false, name, 0),
                    new QueueOptions(false, true, attributes),
                    MatchList.Detail.IDS);
            consumers.answerAfter(batch, id, queues.open(consumer));
        } catch (SluiceException rejection) {
            batch.answer(id, rejection);
        }
    }

    void declare(RequestBatch batch, int id, String name, QueueAttributes attributes, CompileTask compiled) {
        try {
            if (ReplyTo.isTemporary(name)) {
                temporaries.claim(name, true);
            }
            QueueBinding binding = addQueueBinding(batch, name, name, "", null, compiled.result());
            batch.answerAfter(id, queues.declare(name, subscriber.user(), attributes, binding));
        } catch (SluiceException rejection) {
            batch.answer(id, rejection);
        }
    }

    /** Makes a temporary topic this session's, before anything subscribes to it. */
    void claim(RequestBatch batch, int id, String topic) {
        try {
            temporaries.claim(topic, false);
            batch.answer(id, null);
        } catch (SluiceException rejection) {
            batch.answer(id, rejection);
        }
    }

    /** Ends temporary topics, behind the making of their queues. */
    void release(RequestBatch batch, List<String> topics) {
        topics.forEach(topic -> temporaries.release(topic, batch));
    }

    /** With {@code hasFailed}, each event that a consumer has not answered counts as a failure. */
    void end(RequestBatch batch, int id, boolean hasFailed) {
        LiveBinding binding = bindings.remove(id);
        if (binding != null) {
            account.remove(binding.footprint());
            batch.changes.remove(binding);
            countForUser(-1);
            temporaries.onUnsubscribed(binding.topicPattern(), batch);
        }
        readers.stop(batch, id);
        views.end(batch, id);
        consumers.end(batch, id, hasFailed);
    }

    /** As {@link #end} for every id. */
    void endAll(RequestBatch batch, boolean hasFailed) {
        // There may be a million, so they leave the pipeline in batches of their own.
        List<LiveBinding> live = new ArrayList<>(bindings.values());
        countForUser(-live.size());
        bindings.clear();
        bindings.compact();
        views.endAll();
        for (int from = 0; from < live.size(); from += REMOVALS_PER_BATCH) {
            removeLater(live.subList(from, Math.min(live.size(), from + REMOVALS_PER_BATCH)));
        }
        Stream.concat(consumers.ids().stream(), readers.ids().stream())
                .toList()
                .forEach(id -> end(batch, id, hasFailed));
        release(batch, temporaries.topics());
    }

    /** For any thread, which may get a figure that is a moment old. */
    int size() {
        return bindings.size() + consumers.ids().size();
    }

    /** Whether all can go on with fewer rights to read. Who may consume a queue is decided only as a consumer attaches. */
    boolean canGoOnAs(User user) {
        return consumers.ids().isEmpty()
                && readers.ids().isEmpty()
                && bindings.values().stream().allMatch(binding -> binding.isAllowedTo(user));
    }

    /** Ends the subscription, unless another has taken its id since its reader failed. */
    void endIfFailed(RequestBatch batch, int id) {
        if (readers.hasFailed(id)) {
            end(batch, id, false);
        }
    }

    /** Null unless the id is that of a durable subscription or a group. */
    @Nullable
    QueueConsumer consumer(int id) {
        return consumers.get(id);
    }

    /** For when the store has ended or refused the consumer of that id. */
    void forgetIfDetached(int id) {
        consumers.forgetIfDetached(id);
        if (consumers.get(id) == null && !bindings.containsKey(id)) {
            views.forget(id);
        }
    }

    /** For a replay that has reached its end. */
    void forgetView(int id) {
        views.forget(id);
    }

    /** A temporary topic takes no right, and is the session's from its first subscription. */
    private void checkSubscribe(SubscriptionSpec spec) {
        if (!ReplyTo.isTemporary(spec.topicPattern())) {
            subscriber.user().checkSubscribe(spec.topicPattern());
        } else if (spec.storage() != null || spec.set() != null) {
            throw new SluiceException(
                    SluiceException.Code.BAD_REQUEST, false, "a temporary topic takes only an ordinary subscription");
        } else {
            temporaries.claimForSubscription(spec.topicPattern());
        }
    }

    private StoreReaders.Target targetOf(SubscriptionSpec spec, PreparedFilter filter, @Nullable SetName set) {
        return new StoreReaders.Target(
                subscriber, spec.id(), spec.topicPattern(), requireNonNull(filter.tree()), set, spec.detail());
    }

    private void bind(RequestBatch batch, SubscriptionSpec spec, CompileTask compiled, @Nullable SetName set) {
        int id = spec.id();
        PreparedFilter filter = compiled.result();
        SetFeed feed = SetFeed.of(set, spec.topicPattern());
        LiveBinding binding = feed != null
                ? new LiveSetBinding(subscriber, id, feed, spec.detail(), filter)
                : new LiveBinding(subscriber, id, spec.topicPattern(), compiled.wholeFilter(), filter);
        LiveBinding replaced = bindings.get(id);
        account.check(
                replaced == null ? binding.footprint() : binding.footprint().minus(replaced.footprint()));
        StoreReader replay = spec.storage() instanceof Storage.Replay start
                ? queues.replay(targetOf(spec, filter, set), start, binding)
                : null;
        if (replaced == null) {
            userQuotas.reserve(subscriber.user(), UserLimit.SUBSCRIPTIONS, 1);
        } else {
            countForUser(1);
        }
        if (ReplyTo.isTemporary(spec.topicPattern())) {
            temporaries.onSubscribed(spec.topicPattern());
        }
        end(batch, id, false);
        account.add(binding.footprint());
        bindings.put(id, binding);
        batch.changes.add(binding, filter.plan());
        batch.answer(id, null);
        if (replay != null) {
            readers.start(batch, id, replay, filter);
        }
    }

    private void attach(
            RequestBatch batch,
            SubscriptionSpec spec,
            Storage.Queue wanted,
            CompileTask compiled,
            @Nullable SetName set) {
        QueueConsumer consumer = consumerFor(batch, spec.id(), wanted, spec.queueOptions(), spec.detail());
        String text = set == null ? compiled.wholeFilter() : "";
        QueueBinding binding = addQueueBinding(batch, wanted.name(), spec.topicPattern(), text, set, compiled.result());
        consumers.answerAfter(batch, spec.id(), queues.attach(consumer, spec.topicPattern(), text, binding));
    }

    /** Its events come through the consumer of its queue, and not under its own id. */
    private void addBinding(RequestBatch batch, SubscriptionSpec spec, String name, CompileTask compiled) {
        QueueBinding binding =
                addQueueBinding(batch, name, spec.topicPattern(), compiled.wholeFilter(), null, compiled.result());
        end(batch, spec.id(), false);
        batch.answerAfter(
                spec.id(),
                queues.bind(name, spec.topicPattern(), compiled.wholeFilter(), spec.queueOptions(), binding));
    }

    /** For live subscriptions. The store counts the others. */
    private void countForUser(int change) {
        userQuotas.add(subscriber.user().name(), UserLimit.SUBSCRIPTIONS, change);
    }

    private QueueConsumer consumerFor(
            RequestBatch batch, int id, Storage.Queue wanted, QueueOptions options, MatchList.Detail detail) {
        QueueConsumer existing = consumers.get(id);
        // A new filter for the same queue leaves the events that are in flight where they are.
        if (existing != null && existing.queue().equals(wanted) && existing.detail() == detail) {
            return existing;
        }
        QueueConsumer consumer = queues.newConsumer(subscriber, id, wanted, options, detail);
        consumers.add(id, consumer, () -> end(batch, id, false));
        return consumer;
    }

    /** The binding is in the pipeline before the store decides on it, so until then its memory is the client's. */
    private QueueBinding addQueueBinding(
            RequestBatch batch,
            String name,
            String topicPattern,
            String filter,
            @Nullable SetName set,
            PreparedFilter prepared) {
        QueueBinding binding = new QueueBinding(prepared, name, topicPattern, filter, set);
        long bytes = prepared.bytes();
        quota.addForClient(bytes);
        batch.changes.add(binding, prepared.plan());
        batch.changes.addTask(StoreTask.preparing(() -> quota.addForClient(-bytes)));
        return binding;
    }

    /** Their memory stays charged until they have left the pipeline. */
    private void removeLater(List<LiveBinding> leaving) {
        Footprint memory = new Footprint(
                0,
                0,
                leaving.stream().mapToLong(each -> each.footprint().bytes()).sum());
        BindingChanges changes = new BindingChanges(null, () -> account.remove(memory));
        account.add(memory);
        for (LiveBinding binding : leaving) {
            account.remove(binding.footprint());
            changes.remove(binding);
        }
        queue.add(changes);
    }
}

package io.sluice.broker.internal.session;

import static java.util.Objects.requireNonNull;

import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.limits.Footprint;
import io.sluice.broker.internal.limits.SubscriptionQuota;
import io.sluice.broker.internal.queue.QueueBinding;
import io.sluice.broker.internal.queue.QueueConsumer;
import io.sluice.broker.internal.queue.QueueOptions;
import io.sluice.broker.internal.queue.QueueRequest;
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
import io.sluice.broker.internal.store.QueueAttributes;
import io.sluice.broker.internal.store.SetName;
import io.sluice.client.SluiceException;
import io.sluice.client.internal.Storage;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntConsumer;
import java.util.stream.Stream;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** A connection's subscriptions under its own ids, and what each request does to them. It belongs to the connection's thread. */
final class SubscriptionTable {
    /** A consumer with its dispatcher, and a reader of stored events without its filter. */
    private static final int CONSUMER_BYTES = 1024;

    private static final int READER_BYTES = 512;
    private static final int REMOVALS_PER_BATCH = 1024;

    /** A consumer, and how many of the requests for it have not been answered. */
    private static final class Attachment {
        final QueueConsumer consumer;
        int unanswered;

        Attachment(QueueConsumer consumer) {
            this.consumer = consumer;
        }

        /** A durable subscription has one consumer, and is counted itself. */
        Footprint footprint() {
            return new Footprint(consumer.queue().isGroup() ? 1 : 0, 0, 0);
        }
    }

    private final Subscriber subscriber;
    private final PublishQueue queue;
    private final QueueService queues;
    private final SubscriptionQuota quota;
    private final SubscriptionQuota.Account account;
    private final SerialExecutor executor;
    private final IntConsumer onReaderFailed;
    private final Int2ObjectHashMap<LiveBinding> bindings = new Int2ObjectHashMap<>();
    private final Map<Integer, Attachment> attachments = new HashMap<>(0);

    /** The replays and readers of retained messages that have not finished. */
    private final Map<Integer, StoreReader> readers = new HashMap<>(0);

    /** {@code onReaderFailed} gets the id of a subscription that must be ended. */
    SubscriptionTable(
            Subscriber subscriber,
            PublishQueue queue,
            QueueService queues,
            SubscriptionQuota quota,
            SerialExecutor executor,
            IntConsumer onReaderFailed) {
        this.subscriber = subscriber;
        this.queue = queue;
        this.queues = queues;
        this.quota = quota;
        this.account = quota.newAccount("its connection");
        this.executor = executor;
        this.onReaderFailed = onReaderFailed;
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
            subscriber.user().checkSubscribe(spec.topicPattern());
            SetName set = spec.set() == null ? null : queues.resolveSet(subscriber.user(), spec.set());
            if (spec.storage() instanceof Storage.Queue wanted) {
                attach(batch, spec, wanted, filter, set);
            } else if (spec.storage() instanceof Storage.Replay start && spec.end() != null) {
                StoreReader replay = queues.replay(targetOf(spec, filter, set), start, spec.end());
                quota.checkForClient(READER_BYTES + filter.treeBytes());
                end(batch, spec.id(), false);
                batch.answer(spec.id(), null);
                startReader(batch, spec.id(), replay, filter);
            } else {
                bind(batch, spec, filter, set);
            }
            if (spec.wantsRetainedMessages()) {
                startReader(batch, spec.id(), queues.retainedMessages(targetOf(spec, filter, set)), filter);
            }
        } catch (SluiceException rejection) {
            batch.answer(spec.id(), rejection);
        }
    }

    /** Replaces whatever has the spec's id. */
    void join(RequestBatch batch, JoinSpec spec) {
        try {
            Attachment attachment = attachmentFor(
                    batch,
                    spec.id(),
                    new Storage.Queue(true, spec.queue(), spec.window()),
                    new QueueOptions(false, !spec.isWebhook(), QueueAttributes.NONE),
                    spec.wantsPayloads() ? MatchList.Detail.PAYLOADS : MatchList.Detail.IDS);
            answerAfter(batch, spec.id(), attachment, queues.join(attachment.consumer, spec.isWebhook()));
        } catch (SluiceException rejection) {
            batch.answer(spec.id(), rejection);
        }
    }

    void declare(RequestBatch batch, int id, String name, CompileTask compiled) {
        try {
            QueueBinding binding = addQueueBinding(batch, name, name, "", null, compiled.result());
            batch.answerAfter(id, queues.declare(name, binding));
        } catch (SluiceException rejection) {
            batch.answer(id, rejection);
        }
    }

    /** With {@code hasFailed}, each event that a consumer has not answered counts as a failure. */
    void end(RequestBatch batch, int id, boolean hasFailed) {
        LiveBinding binding = bindings.remove(id);
        if (binding != null) {
            account.remove(binding.footprint());
            batch.changes.remove(binding);
        }
        stopReader(batch, id);
        Attachment attachment = attachments.get(id);
        if (attachment != null) {
            forget(id);
            batch.changes.addTask(queues.detach(attachment.consumer, hasFailed));
        }
    }

    /** As {@link #end} for every id. */
    void endAll(RequestBatch batch, boolean hasFailed) {
        // There may be a million, so they leave the pipeline in batches of their own.
        List<LiveBinding> live = new ArrayList<>(bindings.values());
        bindings.clear();
        bindings.compact();
        for (int from = 0; from < live.size(); from += REMOVALS_PER_BATCH) {
            removeLater(live.subList(from, Math.min(live.size(), from + REMOVALS_PER_BATCH)));
        }
        Stream.concat(attachments.keySet().stream(), readers.keySet().stream())
                .toList()
                .forEach(id -> end(batch, id, hasFailed));
    }

    /** Ends the subscription, unless another has taken its id since its reader failed. */
    void endIfFailed(RequestBatch batch, int id) {
        StoreReader reader = readers.get(id);
        if (reader != null && reader.hasFailed()) {
            end(batch, id, false);
        }
    }

    /** Null unless the id is that of a durable subscription or a group. */
    @Nullable
    QueueConsumer consumer(int id) {
        Attachment attachment = attachments.get(id);
        return attachment == null ? null : attachment.consumer;
    }

    /** For when the store has ended or refused the consumer of that id. */
    void forgetIfDetached(int id) {
        Attachment attachment = attachments.get(id);
        if (attachment != null && attachment.unanswered == 0 && !attachment.consumer.isAttached()) {
            forget(id);
        }
    }

    private StoreReaders.Target targetOf(SubscriptionSpec spec, PreparedFilter filter, @Nullable SetName set) {
        return new StoreReaders.Target(
                subscriber, spec.id(), spec.topicPattern(), requireNonNull(filter.tree()), set, spec.detail());
    }

    private void bind(RequestBatch batch, SubscriptionSpec spec, PreparedFilter filter, @Nullable SetName set) {
        int id = spec.id();
        SetFeed feed = SetFeed.of(set, spec.topicPattern());
        LiveBinding binding = feed != null
                ? new LiveSetBinding(subscriber, id, feed, spec.detail(), filter)
                : new LiveBinding(subscriber, id, spec.topicPattern(), spec.filter(), filter);
        LiveBinding replaced = bindings.get(id);
        account.check(
                replaced == null ? binding.footprint() : binding.footprint().minus(replaced.footprint()));
        StoreReader replay = spec.storage() instanceof Storage.Replay start
                ? queues.replay(targetOf(spec, filter, set), start, binding)
                : null;
        end(batch, id, false);
        account.add(binding.footprint());
        bindings.put(id, binding);
        batch.changes.add(binding, filter.plan());
        batch.answer(id, null);
        if (replay != null) {
            startReader(batch, id, replay, filter);
        }
    }

    private void attach(
            RequestBatch batch,
            SubscriptionSpec spec,
            Storage.Queue wanted,
            PreparedFilter filter,
            @Nullable SetName set) {
        Attachment attachment = attachmentFor(batch, spec.id(), wanted, spec.queueOptions(), spec.detail());
        String text = set == null ? spec.filter() : "";
        QueueBinding binding = addQueueBinding(batch, wanted.name(), spec.topicPattern(), text, set, filter);
        answerAfter(
                batch, spec.id(), attachment, queues.attach(attachment.consumer, spec.topicPattern(), text, binding));
    }

    private Attachment attachmentFor(
            RequestBatch batch, int id, Storage.Queue wanted, QueueOptions options, MatchList.Detail detail) {
        Attachment existing = attachments.get(id);
        // A new filter for the same queue leaves the events that are in flight where they are.
        if (existing != null && existing.consumer.queue().equals(wanted) && existing.consumer.detail() == detail) {
            return existing;
        }
        Attachment attachment = new Attachment(queues.newConsumer(subscriber, id, wanted, options, detail));
        account.check(attachment.footprint());
        quota.reserveForClient(CONSUMER_BYTES);
        end(batch, id, false);
        account.add(attachment.footprint());
        attachments.put(id, attachment);
        return attachment;
    }

    private void answerAfter(RequestBatch batch, int id, Attachment attachment, QueueRequest request) {
        batch.answerAfter(id, request);
        attachment.unanswered++;
        batch.answers.afterWriting.add(() -> {
            attachment.unanswered--;
            forgetIfDetached(id);
        });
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

    /** Starts the reader if the request that was answered last is confirmed. */
    private void startReader(RequestBatch batch, int id, StoreReader reader, PreparedFilter filter) {
        stopReader(batch, id);
        long bytes = READER_BYTES + filter.treeBytes();
        quota.addForClient(bytes);
        readers.put(id, reader);
        reader.whenFinished(() -> executor.execute(() -> {
            quota.addForClient(-bytes);
            if (reader.hasFailed()) {
                onReaderFailed.accept(id);
            } else {
                readers.remove(id, reader);
            }
        }));
        int request = batch.answers.size() - 1;
        batch.changes.addTask(reader);
        batch.afterAnswers.add(() -> {
            if (batch.answers.rejection(request) == null) {
                reader.start();
            } else {
                reader.stop();
            }
        });
    }

    private void stopReader(RequestBatch batch, int id) {
        StoreReader reader = readers.remove(id);
        if (reader != null) {
            batch.changes.addTask(failure -> reader.stop());
        }
    }

    private void forget(int id) {
        account.remove(requireNonNull(attachments.remove(id)).footprint());
        quota.addForClient(-CONSUMER_BYTES);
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

package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.limits.SubscriptionQuota;
import io.sluice.broker.internal.routing.BindingChanges;
import io.sluice.broker.internal.routing.CommitPath;
import io.sluice.broker.internal.routing.CompileTask;
import io.sluice.broker.internal.routing.FilterCompiler;
import io.sluice.broker.internal.routing.PutResult;
import io.sluice.broker.internal.routing.Router;
import io.sluice.broker.internal.routing.StoreRequest;
import io.sluice.broker.internal.routing.StoreTask;
import io.sluice.broker.internal.routing.SubscriptionInfo;
import io.sluice.broker.internal.security.User;
import io.sluice.broker.internal.sets.FilterSets;
import io.sluice.broker.internal.store.Database;
import io.sluice.broker.internal.store.MessageReference;
import io.sluice.broker.internal.store.MessageStore;
import io.sluice.broker.internal.store.Offsets;
import io.sluice.broker.internal.store.QueueDefinition;
import io.sluice.broker.internal.store.QueueIndex;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.ReplyTo;
import io.sluice.client.internal.Storage;
import io.sluice.core.internal.read.EventBatch;
import io.sluice.core.internal.syntax.Expr;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Queues as people manage them. For any thread.
 *
 * <p>A future completes on one of the broker's threads, so what follows it must not wait. A refusal is a {@link
 * SluiceException}, thrown or in the future. The caller bounds how many requests it has open.
 */
public final class QueueAdmin {
    /** The longest time that a setting may name. */
    public static final Duration MAX_DURATION = Duration.ofDays(3650);

    /** A page of the listing looks at no more ids than this, so that the store's thread is held only briefly. */
    private static final int IDS_PER_PAGE = 16_384;

    /** Nor does it describe more queues than this, each of which may take a read. */
    private static final int DESCRIBED_PER_PAGE = 2048;

    /** {@code next} is the {@code after} of the next page, or 0 at the end. A page may be short, even empty, before that. */
    public record Page(List<QueueInfo> queues, long next) {}

    /**
     * An event in a queue, or the event that a dead letter holds.
     *
     * @param event its number in {@code events}
     * @param matches null unless it came through a filter set
     * @param reason why it died, or null unless it is a dead letter
     */
    public record Peeked(
            MessageReference reference,
            EventBatch events,
            int event,
            @Nullable MatchList matches,
            int failures,
            @Nullable String reason) {}

    /** A page for a bridge. {@code waiting} counts all the events in the queue, with these. */
    public record Forwarded(List<Peeked> events, long waiting) {}

    private final Router router;
    private final CommitPath commitPath;
    private final FilterCompiler compiler;
    private final SubscriptionQuota quota;
    private final Database database;
    private final Offsets offsets;
    private final MessageStore messages;
    private final QueueSpecs specs;
    private final QueueRegistry registry;
    private final Retention retention;
    private final QueueJobs jobs;
    private final DeadLetterCounts deadLetters;
    private final FullQueues fullQueues;
    private final QueuePolicy policy;
    private final Selectors selectors;

    public QueueAdmin(
            Router router,
            CommitPath commitPath,
            FilterCompiler compiler,
            SubscriptionQuota quota,
            Database database,
            Offsets offsets,
            MessageStore messages,
            FilterSets sets,
            QueueRegistry registry,
            Retention retention,
            QueueJobs jobs,
            DeadLetterCounts deadLetters,
            FullQueues fullQueues,
            QueuePolicy policy,
            Selectors selectors) {
        this.selectors = selectors;
        this.router = router;
        this.commitPath = commitPath;
        this.compiler = compiler;
        this.quota = quota;
        this.database = database;
        this.offsets = offsets;
        this.messages = messages;
        this.specs = new QueueSpecs(sets, policy);
        this.registry = registry;
        this.retention = retention;
        this.jobs = jobs;
        this.deadLetters = deadLetters;
        this.fullQueues = fullQueues;
        this.policy = policy;
    }

    /**
     * Makes a queue, unless the user has that very queue already.
     *
     * @param from where in the history the queue starts; null for the events from now on
     */
    public CompletableFuture<PutResult> create(User user, String name, QueueSpec spec, Storage.@Nullable Replay from) {
        return create(specs.definitionOf(user, checked(name), spec, null), from);
    }

    /** As {@link #create}, for the input of the rule with that name and statement. */
    public CompletableFuture<PutResult> createForRule(
            User user, String name, String statement, QueueSpec spec, Storage.@Nullable Replay from) {
        return create(specs.definitionOf(user, checked(name), spec, null).asInputOf(statement), from);
    }

    private static String checked(String name) {
        SluiceException fault = Storage.nameFault(name);
        if (fault != null) {
            throw fault;
        }
        return name;
    }

    private CompletableFuture<PutResult> create(QueueDefinition wanted, Storage.@Nullable Replay from) {
        if (from != null) {
            List<String> unused = retention.namesToReplay(wanted.topicPattern(), false);
        }
        return define(wanted, null, from == null ? null : queue -> startBackfill(queue, from));
    }

    /** Gives a queue the description that {@code change} makes of its present one. The events that it has stay. */
    public CompletableFuture<PutResult> update(User user, String name, UnaryOperator<QueueSpec> change) {
        if (name.startsWith("$")) {
            throw new SluiceException(
                    Code.CONFLICT,
                    false,
                    "a queue whose name starts with $ is defined by the broker or by MQTT clients");
        }
        return read(() -> ownedBy(user, name, "change").definition())
                .thenCompose(before -> define(
                        specs.definitionOf(user, name, change.apply(QueueSpec.of(before)), before), before, null));
    }

    public CompletableFuture<?> delete(User user, String name) {
        return submit(new BindingChanges(), new DeleteQueue(registry, retention, name, user, () -> {}));
    }

    public CompletableFuture<QueueInfo> get(User user, String name) {
        return read(() -> infoOf(registry.getFor(user, name)));
    }

    /** Up to {@code most} of the wanted queues that the user may use, in the order of their ids, from the first after {@code after}. */
    public CompletableFuture<Page> page(User user, long after, int most, Predicate<QueueInfo> isWanted) {
        return read(() -> {
            List<QueueInfo> found = new ArrayList<>();
            long id = Math.min(after, registry.idLimit());
            int described = 0;
            for (long last = Math.min(registry.idLimit() - 1, id + IDS_PER_PAGE);
                    id < last && found.size() < most && described < DESCRIBED_PER_PAGE; ) {
                DurableQueue queue = registry.find(++id);
                if (queue != null
                        && queue.kind().isConsumed()
                        && queue.definition().rule() == null
                        && !ReplyTo.isTemporary(queue.definition().name())
                        && user.mayUse(
                                queue.definition().owner(), queue.definition().topicPattern())) {
                    described++;
                    Optional.of(infoOf(queue)).filter(isWanted).ifPresent(found::add);
                }
            }
            return new Page(found, id < registry.idLimit() - 1 ? id : 0);
        });
    }

    /** Up to {@code most} of a queue's events from an offset on, and fewer if they are large. It changes nothing. */
    public CompletableFuture<List<Peeked>> peek(User user, String name, long from, int most) {
        return read(() -> {
                    DurableQueue queue = registry.getFor(user, name);
                    return new Peek(messages, user, queue, queue, from, offsets.next(), most).step();
                })
                .thenCompose(this::collect);
    }

    /** As {@link #peek}, for the events that pass a filter. */
    public CompletableFuture<List<Peeked>> browse(User user, String name, Expr filter, long from, int most) {
        return read(() -> new Browse(
                        commitPath,
                        database,
                        messages,
                        registry.getFor(user, name),
                        selectors.of(() -> user, "#", filter, null),
                        from,
                        most))
                .thenCompose(Browse::start);
    }

    /** As {@link #peek}, for the dead letters that a redrive would take. It takes no right to their topic. */
    public CompletableFuture<List<Peeked>> peekDeadLetters(User user, String name, long from, int most) {
        return read(() -> {
                    DurableQueue queue = registry.getFor(user, name);
                    return new Peek(messages, user, queue, retention.findDeadLetters(), from, offsets.next(), most)
                            .step();
                })
                .thenCompose(this::collect);
    }

    /** Drops the events that a queue has now, except those that a consumer has. Answers how many. */
    public CompletableFuture<Long> purge(User user, String name) {
        return read(() -> jobs.purge(ownedBy(user, name, "purge"))).thenCompose(job -> job.result);
    }

    /**
     * For a bridge: removes the oldest events while they pass the test, and then peeks at the next ones. With {@code mayWait}, an
     * empty queue answers when it has an event, or after a second.
     */
    @SuppressWarnings("FutureReturnValueIgnored") // The futures that the store's thread makes are composed.
    public CompletableFuture<Forwarded> forward(
            User user, String name, Predicate<MessageReference> isDelivered, int most, boolean mayWait) {
        Supplier<DurableQueue> owned = () -> {
            DurableQueue queue = ownedBy(user, name, "forward");
            JoinQueue.checkNotPosted(queue);
            if (queue.hasConsumers()) {
                throw new SluiceException(Code.CONFLICT, true, queue + " has a consumer, which takes its events");
            }
            return queue;
        };
        Function<Object, CompletableFuture<Forwarded>> page = unused -> peek(user, name, 0, most)
                .thenCompose(
                        events -> read(() -> new Forwarded(events, owned.get().count())));
        return read(() -> {
                    DurableQueue queue = owned.get();
                    return queue.references(messages, 0, 1).stream().anyMatch(isDelivered)
                            ? jobs.acknowledge(queue, isDelivered).result
                            : CompletableFuture.completedFuture(0L);
                })
                .thenCompose(removed -> removed)
                .thenCompose(page)
                .thenCompose(first -> !mayWait || !first.events.isEmpty()
                        ? CompletableFuture.completedFuture(first)
                        : read(() -> growthOf(owned.get()))
                                .thenCompose(grown -> grown)
                                .thenCompose(page));
    }

    /** Gives a queue its dead letters again, as new events with all their tries. Answers how many. */
    public CompletableFuture<Long> redrive(User user, String name) {
        return read(() -> jobs.redrive(ownedBy(user, name, "redrive"), user)).thenCompose(job -> job.result);
    }

    /** As {@link FullQueues#list}. */
    public List<SubscriptionInfo> fullQueues() {
        return fullQueues.list();
    }

    /**
     * Tells the listener, on the store's thread, of each queue that has a webhook, now and whenever its definition
     * changes. It gets the queue's id, and null in place of the definition once the queue or its webhook has gone.
     */
    public void watchWebhooks(BiConsumer<Long, @Nullable QueueDefinition> listener) {
        commitPath.post(failure -> {
            Set<DurableQueue> posted = new HashSet<>();
            Consumer<DurableQueue> tell = queue -> {
                if (queue.definition().settings().webhook() != null) {
                    posted.add(queue);
                    listener.accept(queue.id(), queue.definition());
                } else if (!posted.isEmpty() && posted.remove(queue)) {
                    listener.accept(queue.id(), null);
                }
            };
            registry.all().forEach(tell);
            registry.onDefined(tell);
        });
    }

    private <T> CompletableFuture<T> read(Supplier<T> query) {
        return StoreRequest.read(commitPath, database, query);
    }

    /** A queue that is not empty is soon looked at again, since its events may have come just now. */
    private static CompletableFuture<Void> growthOf(DurableQueue queue) {
        queue.growth = new CompletableFuture<Void>()
                .completeOnTimeout(null, queue.count() == 0 ? 1000 : 20, TimeUnit.MILLISECONDS);
        return queue.growth;
    }

    /** Other requests come between the turns. */
    private CompletableFuture<List<Peeked>> collect(Peek peek) {
        return peek.isComplete()
                ? CompletableFuture.completedFuture(peek.found())
                : read(peek::step).thenCompose(this::collect);
    }

    private CompletableFuture<Boolean> submit(BindingChanges changes, QueueRequest request) {
        changes.addTask(request);
        router.newQueue().add(changes);
        return request.result;
    }

    private CompletableFuture<PutResult> define(
            QueueDefinition wanted, @Nullable QueueDefinition expected, @Nullable Consumer<DurableQueue> backfill) {
        CompileTask task = QueueBinding.compileTaskOf(wanted).withWarnings(CompileTask.Warnings.RETURNED);
        return compiler.compileThen(List.of(task), () -> {
            QueueBinding binding = QueueBinding.of(wanted, task.result());
            BindingChanges changes = new BindingChanges();
            changes.add(binding, task.result().plan());
            changes.addTask(StoreTask.preparing(() -> quota.addForClient(-task.reservedBytes())));
            return submit(changes, new DefineQueue(registry, wanted, expected, binding, backfill))
                    .thenApply(isNew -> new PutResult(isNew, task.warnings()));
        });
    }

    private void startBackfill(DurableQueue queue, Storage.Replay from) {
        List<DurableQueue> histories = retention.historiesOf(queue.definition().topicPattern());
        long first = from instanceof Storage.FromTime time
                ? HistoryPage.offsetAt(messages, histories, time.millis()).orElse(offsets.next())
                : ((Storage.FromOffset) from).offset();
        if (first < offsets.next()) {
            queue.setBackfill(database.transaction(), new QueueIndex.Backfill(first, offsets.next()));
        }
    }

    /** Using a queue that belongs to nobody is open to its readers, but not changing it. */
    private DurableQueue ownedBy(User user, String name, String action) {
        DurableQueue queue = registry.getFor(user, name);
        user.checkOwns(action + " " + queue, queue.definition().owner());
        RuleInput.checkIsNone(queue);
        return queue;
    }

    private QueueInfo infoOf(DurableQueue queue) {
        QueueDefinition definition = queue.definition();
        List<MessageReference> oldest = queue.references(messages, 0, 1);
        return new QueueInfo(
                queue.id(),
                definition.name(),
                definition.owner(),
                QueueSpec.of(definition),
                policy.effectiveFor(definition, queue.dropsOldest()),
                queue.count(),
                queue.bytes(),
                oldest.isEmpty() ? 0 : oldest.get(0).timeMillis(),
                queue.matches,
                queue.refusals,
                deadLetters.of(definition),
                queue.backfill() != null,
                fullQueues.isFull(queue),
                queue.activity());
    }
}

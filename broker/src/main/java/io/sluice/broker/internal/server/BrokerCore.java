package io.sluice.broker.internal.server;

import io.sluice.broker.internal.admin.Clients;
import io.sluice.broker.internal.admin.Inspector;
import io.sluice.broker.internal.backup.Backups;
import io.sluice.broker.internal.backup.CheckpointTaker;
import io.sluice.broker.internal.bridge.Bridges;
import io.sluice.broker.internal.bridge.Inbox;
import io.sluice.broker.internal.bridge.Outlet;
import io.sluice.broker.internal.delivery.OutboundMemory;
import io.sluice.broker.internal.limits.InboundMemory;
import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.limits.SubscriptionQuota;
import io.sluice.broker.internal.metrics.Meters;
import io.sluice.broker.internal.protocol.BrokerContext;
import io.sluice.broker.internal.queue.Admission;
import io.sluice.broker.internal.queue.Appender;
import io.sluice.broker.internal.queue.Backfills;
import io.sluice.broker.internal.queue.Chore;
import io.sluice.broker.internal.queue.DeadLetterCounts;
import io.sluice.broker.internal.queue.DeadLetterPublisher;
import io.sluice.broker.internal.queue.DeliveryScheduler;
import io.sluice.broker.internal.queue.Dispatchers;
import io.sluice.broker.internal.queue.ExpirySweeper;
import io.sluice.broker.internal.queue.FanOutWriter;
import io.sluice.broker.internal.queue.FullQueues;
import io.sluice.broker.internal.queue.IdempotencyKeys;
import io.sluice.broker.internal.queue.Payers;
import io.sluice.broker.internal.queue.Producers;
import io.sluice.broker.internal.queue.QueueAdmin;
import io.sluice.broker.internal.queue.QueueJobs;
import io.sluice.broker.internal.queue.QueuePolicy;
import io.sluice.broker.internal.queue.QueueRegistry;
import io.sluice.broker.internal.queue.QueueService;
import io.sluice.broker.internal.queue.QueueTrimmer;
import io.sluice.broker.internal.queue.Retention;
import io.sluice.broker.internal.queue.RuleInput;
import io.sluice.broker.internal.queue.Selectors;
import io.sluice.broker.internal.queue.StoreAgent;
import io.sluice.broker.internal.queue.StoreLoader;
import io.sluice.broker.internal.queue.StoreReaders;
import io.sluice.broker.internal.queue.StoredQueues;
import io.sluice.broker.internal.replication.Cluster;
import io.sluice.broker.internal.routing.BackgroundEvaluator;
import io.sluice.broker.internal.routing.CommitPath;
import io.sluice.broker.internal.routing.FilterCompiler;
import io.sluice.broker.internal.routing.FilterPipeline;
import io.sluice.broker.internal.routing.Router;
import io.sluice.broker.internal.routing.SetMatcher;
import io.sluice.broker.internal.routing.WarningLog;
import io.sluice.broker.internal.rule.RuleScheduler;
import io.sluice.broker.internal.rule.Rules;
import io.sluice.broker.internal.rule.StepCommitter;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.runtime.Log;
import io.sluice.broker.internal.runtime.SerialExecutor;
import io.sluice.broker.internal.security.Authenticator;
import io.sluice.broker.internal.security.PostTargets;
import io.sluice.broker.internal.security.SignedTopics;
import io.sluice.broker.internal.security.UserQuotas;
import io.sluice.broker.internal.security.Users;
import io.sluice.broker.internal.session.ConnectionServices;
import io.sluice.broker.internal.session.Connections;
import io.sluice.broker.internal.session.SessionFactory;
import io.sluice.broker.internal.session.SubjectRights;
import io.sluice.broker.internal.session.TemporaryTopics;
import io.sluice.broker.internal.sets.FilterSets;
import io.sluice.broker.internal.sets.SetExpiry;
import io.sluice.broker.internal.sets.SetIndex;
import io.sluice.broker.internal.sets.SetRegistry;
import io.sluice.broker.internal.sets.StoredSets;
import io.sluice.broker.internal.store.CommitLog;
import io.sluice.broker.internal.store.Database;
import io.sluice.broker.internal.store.DiskQuota;
import io.sluice.broker.internal.store.ExpiryIndex;
import io.sluice.broker.internal.store.FanOutJournal;
import io.sluice.broker.internal.store.FilterSetStore;
import io.sluice.broker.internal.store.IdempotencyKeyStore;
import io.sluice.broker.internal.store.KeyValueStore;
import io.sluice.broker.internal.store.LastValueIndex;
import io.sluice.broker.internal.store.MessageCache;
import io.sluice.broker.internal.store.MessageStore;
import io.sluice.broker.internal.store.Offsets;
import io.sluice.broker.internal.store.ProducerStore;
import io.sluice.broker.internal.store.QueueCatalog;
import io.sluice.broker.internal.store.RuleStates;
import io.sluice.broker.internal.store.SessionStateStore;
import io.sluice.core.internal.util.MemoryPool;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Wires the router, the queues and the store together. It starts no thread and opens no socket: the pipeline, the
 * executors, the clock and the key-value store are given to it, so a simulation can run it on one thread.
 */
public final class BrokerCore {
    /** Where work runs that is too slow for the threads that all clients share. */
    public record Background(Executor smallFilters, Executor largeFilters, Executor costlyEvents) {}

    public final SubscriptionQuota quota;
    public final InboundMemory inbound;
    public final OutboundMemory outbound;
    public final CommitPath commitPath = new CommitPath();
    public final Router router;
    public final Database database;
    public final StoreLoader loader;
    public final QueueService queues;
    public final FilterSets sets;
    public final QueueAdmin queueAdmin;
    public final Rules rules;
    public final Bridges bridges;
    public final StoreAgent agent;
    public final SessionFactory sessions;
    final TemporaryTopics temporaryTopics;
    public final Connections connections = new Connections();
    public final Authenticator authenticator;
    public final SubjectRights subjects;
    public final Clients clients;

    private final Users users;
    private final UserQuotas userQuotas;
    private final Limits limits;
    private final Duration maxSessionExpiry;
    private final Meters meters;
    private final Clock clock;
    private final CheckpointTaker checkpoints;
    private final Outlet outlet;
    private final Inbox inbox;
    private final Executor backupReads;

    /** {@link StoreLoader#load} must follow. */
    public BrokerCore(
            CoreSettings settings,
            FilterPipeline pipeline,
            int matchingThreads,
            KeyValueStore store,
            CommitLog log,
            Background background,
            Users users,
            Meters meters,
            Clock clock) {
        this.users = users;
        this.limits = settings.limits();
        this.maxSessionExpiry = settings.maxSessionExpiry();
        this.userQuotas = new UserQuotas(users, clock);
        this.meters = meters;
        this.clock = clock;
        QueuePolicy policy = settings.queues();

        quota = new SubscriptionQuota(limits);
        outbound = new OutboundMemory(limits, quota);
        inbound = new InboundMemory(limits, outbound::limit);
        var compiler = new FilterCompiler(
                background.smallFilters(), background.largeFilters(), quota, limits, new WarningLog(clock, Log::warn));
        var evaluator =
                new BackgroundEvaluator(background.costlyEvents(), new MemoryPool(limits.matchingMemoryBytes()));
        router = new Router(
                pipeline,
                matchingThreads,
                commitPath,
                evaluator,
                new SetMatcher(users, clock),
                inbound,
                outbound,
                limits,
                meters,
                clock);

        var offsets = new Offsets(clock);
        var disk = new DiskQuota(store, settings.store(), clock);
        database = new Database(store, log, offsets, disk, settings.store(), clock);
        var expiries = new ExpiryIndex(database);
        var cache = new MessageCache(limits.messageCacheBytes());
        var messages = new MessageStore(database, offsets, disk, expiries, cache);
        var lastValues = new LastValueIndex(database);
        var journal = new FanOutJournal(database, messages);
        var producerStore = new ProducerStore(database);
        var sessionState = new SessionStateStore(database);
        var idempotencyKeys = new IdempotencyKeyStore(database, disk, clock);
        var catalog = new QueueCatalog(database, offsets);

        var setStore = new FilterSetStore(database, disk);
        var setIndex = new SetIndex(router, compiler, quota, userQuotas);
        var setRegistry = new SetRegistry(database, setStore, setIndex, clock);
        var setExpiry = new SetExpiry(database, setStore, setRegistry, setIndex, clock);
        sets = new FilterSets(router, commitPath, database, setStore, setRegistry, setIndex, clock);

        var registry = new QueueRegistry(database, catalog, messages, router, compiler, quota, new Payers(userQuotas));
        var retention = new Retention(database, registry, policy);
        var deliveries = new DeliveryScheduler(database, commitPath, clock);
        var deadLetters = new DeadLetterPublisher(database, messages, router, commitPath, inbound, meters, clock);
        var sweeper = new ExpirySweeper(registry, messages, expiries, lastValues, database, meters, clock);
        var fanOut = new FanOutWriter(journal, registry, deliveries);
        var producers = new Producers(producerStore, database, policy, clock);
        var dispatchers = new Dispatchers(
                router,
                commitPath,
                registry,
                database,
                messages,
                deliveries,
                deadLetters,
                policy,
                limits,
                meters,
                clock);
        var deadLetterCounts = new DeadLetterCounts(database, messages, retention);
        var trimmer =
                new QueueTrimmer(database, messages, registry, retention, dispatchers, deadLetterCounts, policy, clock);
        var selectors = new Selectors(messages, evaluator, router, commitPath, users);
        var backfills = new Backfills(database, messages, registry, retention, selectors, deliveries, trimmer, policy);
        var jobs = new QueueJobs(
                database, offsets, messages, retention, dispatchers, deliveries, trimmer, deadLetterCounts, policy);
        var fullQueues = new FullQueues(policy, clock);
        var readers = new StoreReaders(
                database, offsets, messages, lastValues, registry, retention, deliveries, selectors, clock);
        var admission = new Admission(database, lastValues, retention, sweeper, fullQueues, users, policy);
        var appender = new Appender(
                admission,
                messages,
                cache,
                lastValues,
                journal,
                fanOut,
                retention,
                trimmer,
                producerStore,
                router,
                meters);
        queues = new QueueService(
                commitPath,
                database,
                offsets,
                registry,
                retention,
                dispatchers,
                readers,
                sets,
                producers,
                new IdempotencyKeys(database, idempotencyKeys),
                sessionState);
        loader = new StoreLoader(
                database,
                new StoredSets(setStore, setRegistry, setIndex),
                new StoredQueues(catalog, registry),
                producers,
                fanOut,
                retention);
        queueAdmin = new QueueAdmin(
                router,
                commitPath,
                compiler,
                quota,
                database,
                offsets,
                messages,
                sets,
                registry,
                retention,
                jobs,
                deadLetterCounts,
                fullQueues,
                policy,
                selectors);
        var ruleScheduler = new RuleScheduler(
                new StepCommitter(database, router, commitPath, inbound, meters),
                new RuleStates(database, disk),
                offsets,
                users,
                settings.rules(),
                limits,
                clock);
        RuleInput.watch(registry, messages, policy, ruleScheduler::add, ruleScheduler::remove);
        rules = new Rules(ruleScheduler, queueAdmin, compiler, commitPath, database, messages, settings.rules());
        List<Chore> chores = List.of(
                fanOut,
                trimmer,
                registry::purge,
                sweeper,
                deadLetters,
                deadLetterCounts,
                producers,
                idempotencyKeys::sweep,
                queues::retryDiscards,
                backfills,
                ruleScheduler,
                jobs,
                setRegistry::tidy,
                setExpiry::step);
        agent = new StoreAgent(
                commitPath,
                router,
                database,
                appender,
                registry,
                deliveries,
                sessionState,
                fanOut,
                chores,
                settings.store());

        temporaryTopics = new TemporaryTopics(queues);
        sessions = new SessionFactory(
                router, queues, compiler, userQuotas, temporaryTopics, quota, inbound, outbound, limits, meters, clock);
        inbox = new Inbox(router, commitPath, database, sessionState, limits, meters);
        outlet = new Outlet(queueAdmin, inbox);
        bridges = new Bridges(queues, queueAdmin, outlet, inbox, clock);
        authenticator = new Authenticator(users, clock);
        subjects = new SubjectRights(queues, users, userQuotas);
        clients = new Clients(connections, users, userQuotas, authenticator, queues);
        checkpoints = new CheckpointTaker(commitPath, database, store, offsets, clock);
        // Backups take one thread at a time, which only this pool has to spare.
        backupReads = background.costlyEvents();
    }

    /** What the protocols are given. The arguments are those of {@link BrokerContext} that are not the core's. */
    public BrokerContext context(
            Inspector inspector,
            SerialExecutor timers,
            RandomGenerator random,
            Set<String> hosts,
            Set<String> origins,
            SignedTopics signedTopics,
            PostTargets postTargets,
            @Nullable Cluster cluster) {
        return new BrokerContext(
                new ConnectionServices(
                        sessions, inbound, authenticator, userQuotas, subjects, connections, meters, clock),
                router,
                queues,
                temporaryTopics,
                queueAdmin,
                sets,
                rules,
                bridges,
                outlet,
                inbox,
                inspector,
                clients,
                new Backups(checkpoints::take, backupReads, timers, random, meters, clock),
                users,
                quota,
                limits,
                maxSessionExpiry,
                meters,
                clock,
                timers,
                random,
                hosts,
                origins,
                signedTopics,
                postTargets,
                cluster);
    }
}

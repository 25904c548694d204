package io.sluice.broker.internal.protocol;

import io.sluice.broker.internal.admin.Clients;
import io.sluice.broker.internal.admin.Inspector;
import io.sluice.broker.internal.backup.Backups;
import io.sluice.broker.internal.bridge.Bridges;
import io.sluice.broker.internal.bridge.Inbox;
import io.sluice.broker.internal.bridge.Outlet;
import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.limits.SubscriptionQuota;
import io.sluice.broker.internal.metrics.Meters;
import io.sluice.broker.internal.queue.QueueAdmin;
import io.sluice.broker.internal.queue.QueueService;
import io.sluice.broker.internal.replication.Cluster;
import io.sluice.broker.internal.routing.Router;
import io.sluice.broker.internal.rule.Rules;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.runtime.SerialExecutor;
import io.sluice.broker.internal.security.PostTargets;
import io.sluice.broker.internal.security.SignedTopics;
import io.sluice.broker.internal.security.Users;
import io.sluice.broker.internal.session.ConnectionServices;
import io.sluice.broker.internal.session.TemporaryTopics;
import io.sluice.broker.internal.sets.FilterSets;
import java.time.Duration;
import java.util.Set;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * What the broker offers a protocol. A {@link ProtocolProvider} takes it apart, and gives each of its classes only what
 * that class needs.
 *
 * @param timers for work that belongs to no connection
 * @param hosts the names by which web clients may call the broker
 * @param origins the origins whose pages may use it
 * @param cluster null on a single broker
 */
public record BrokerContext(
        ConnectionServices connections,
        Router router,
        QueueService queues,
        TemporaryTopics temporaryTopics,
        QueueAdmin queueAdmin,
        FilterSets sets,
        Rules rules,
        Bridges bridges,
        Outlet outlet,
        Inbox inbox,
        Inspector inspector,
        Clients clients,
        Backups backups,
        Users users,
        SubscriptionQuota quota,
        Limits limits,
        Duration maxSessionExpiry,
        Meters meters,
        Clock clock,
        SerialExecutor timers,
        RandomGenerator random,
        Set<String> hosts,
        Set<String> origins,
        SignedTopics signedTopics,
        PostTargets postTargets,
        @Nullable Cluster cluster) {}

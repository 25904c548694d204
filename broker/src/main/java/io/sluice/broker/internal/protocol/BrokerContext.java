package io.sluice.broker.internal.protocol;

import io.sluice.broker.internal.admin.Inspector;
import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.limits.SubscriptionQuota;
import io.sluice.broker.internal.metrics.Meters;
import io.sluice.broker.internal.queue.QueueAdmin;
import io.sluice.broker.internal.queue.QueueService;
import io.sluice.broker.internal.routing.Router;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.runtime.SerialExecutor;
import io.sluice.broker.internal.security.PostTargets;
import io.sluice.broker.internal.security.SignedTopics;
import io.sluice.broker.internal.security.Users;
import io.sluice.broker.internal.session.ConnectionServices;
import io.sluice.broker.internal.sets.FilterSets;
import java.util.Set;
import java.util.random.RandomGenerator;

/**
 * What the broker offers a protocol. A {@link ProtocolProvider} takes it apart, and gives each of its classes only what
 * that class needs.
 *
 * @param timers for work that belongs to no connection
 * @param hosts the names by which web clients may call the broker
 * @param origins the origins whose pages may use it
 */
public record BrokerContext(
        ConnectionServices connections,
        Router router,
        QueueService queues,
        QueueAdmin queueAdmin,
        FilterSets sets,
        Inspector inspector,
        Users users,
        SubscriptionQuota quota,
        Limits limits,
        Meters meters,
        Clock clock,
        SerialExecutor timers,
        RandomGenerator random,
        Set<String> hosts,
        Set<String> origins,
        SignedTopics signedTopics,
        PostTargets postTargets) {}

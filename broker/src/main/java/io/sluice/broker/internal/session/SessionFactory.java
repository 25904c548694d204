package io.sluice.broker.internal.session;

import io.sluice.broker.internal.delivery.OutboundMemory;
import io.sluice.broker.internal.delivery.Outbox;
import io.sluice.broker.internal.limits.InboundMemory;
import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.limits.SubscriptionQuota;
import io.sluice.broker.internal.metrics.Meters;
import io.sluice.broker.internal.queue.QueueService;
import io.sluice.broker.internal.routing.FilterCompiler;
import io.sluice.broker.internal.routing.Router;
import io.sluice.broker.internal.routing.Subscriber;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.runtime.SerialExecutor;
import io.sluice.broker.internal.security.UserQuotas;
import io.sluice.core.internal.util.MemoryPool;
import io.sluice.rules.internal.run.RuleLimits;

/** Opens a session for each client. For any thread. */
public final class SessionFactory {
    private final Router router;
    private final QueueService queues;
    private final FilterCompiler compiler;
    private final UserQuotas userQuotas;
    private final SubscriptionQuota quota;
    private final InboundMemory inbound;
    private final OutboundMemory outbound;
    private final Limits limits;
    private final Meters meters;
    private final Clock clock;
    private final RuleLimits viewLimits;
    private final TemporaryTopics temporaryTopics;

    public SessionFactory(
            Router router,
            QueueService queues,
            FilterCompiler compiler,
            UserQuotas userQuotas,
            TemporaryTopics temporaryTopics,
            SubscriptionQuota quota,
            InboundMemory inbound,
            OutboundMemory outbound,
            Limits limits,
            Meters meters,
            Clock clock) {
        this.router = router;
        this.queues = queues;
        this.compiler = compiler;
        this.userQuotas = userQuotas;
        this.quota = quota;
        this.inbound = inbound;
        this.outbound = outbound;
        this.limits = limits;
        this.meters = meters;
        this.clock = clock;
        this.temporaryTopics = temporaryTopics;
        this.viewLimits = new RuleLimits(
                0, 0, 0, limits.maxEventBytes(), Limits.MAX_ROW_STEPS, new MemoryPool(limits.matchingMemoryBytes()));
    }

    public Outbox newOutbox(SerialExecutor executor, Outbox.Owner owner) {
        return new Outbox(outbound, limits, meters, clock, executor, owner);
    }

    /**
     * Opens a session whose deliveries and answers go to that outbox.
     *
     * @param client its protocol and address, for listings
     * @param onProgress runs on the executor after some of the session's work has completed, and must flush the session
     */
    public ClientSession newSession(String client, Outbox outbox, SerialExecutor executor, Runnable onProgress) {
        return new ClientSession(
                router,
                queues,
                compiler,
                userQuotas,
                temporaryTopics,
                quota,
                inbound,
                limits,
                meters,
                clock,
                new Subscriber(client, outbox),
                outbox,
                viewLimits,
                executor,
                onProgress);
    }
}

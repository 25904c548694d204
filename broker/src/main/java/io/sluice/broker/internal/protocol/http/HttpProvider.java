package io.sluice.broker.internal.protocol.http;

import io.sluice.broker.internal.limits.InboundMemory;
import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.limits.SubscriptionQuota;
import io.sluice.broker.internal.protocol.BrokerContext;
import io.sluice.broker.internal.protocol.Coalescer;
import io.sluice.broker.internal.protocol.Protocol;
import io.sluice.broker.internal.protocol.ProtocolProvider;
import io.sluice.broker.internal.queue.QueueService;
import io.sluice.broker.internal.session.InputBuffer;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/** HTTP, whose connections start with a method and a space. */
public final class HttpProvider implements ProtocolProvider {
    static final String NAME = "http";

    private static final Pattern START = Pattern.compile("[A-Z]+ ");

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public Protocol start(BrokerContext broker) {
        return start(broker, routes -> routes);
    }

    @Override
    public Optional<Protocol> startStandby(BrokerContext broker) {
        return Optional.of(start(broker, Routes::forStandby));
    }

    private static Protocol start(BrokerContext broker, UnaryOperator<Routes> restrict) {
        WebRules rules = new WebRules(broker.hosts(), broker.origins());
        QueueService queues = broker.queues();
        Limits limits = broker.limits();
        InboundMemory inbound = broker.connections().inbound();
        SubscriptionQuota.Account account = broker.quota().newAccount("the HTTP clients");
        Routes routes = restrict.apply(Routes.of(
                new EventRoutes(
                        queues,
                        broker.users(),
                        broker.signedTopics(),
                        new EventData(limits.messageCacheBytes()),
                        limits,
                        broker.clock()),
                new SetRoutes(broker.sets(), limits, broker.clock()),
                new QueueRoutes(broker.queueAdmin(), broker.postTargets(), limits, broker.clock()),
                new RuleRoutes(broker.rules(), limits, broker.clock()),
                new BridgeRoutes(broker.bridges(), broker.outlet(), broker.inbox(), limits),
                new ClientRoutes(
                        broker.clients(),
                        broker.inspector(),
                        broker.connections().authenticator()),
                new BackupRoutes(broker.backups()),
                new ClusterRoutes(broker.cluster()),
                new MonitoringRoutes(broker.inspector(), limits, broker.cluster())));
        return Protocol.of(start -> Protocol.Recognition.of(START, start), (pending, detectInWebSocket) -> {
            RequestFramer framer = new RequestFramer();
            InputBuffer input = new InputBuffer(framer, inbound);
            Runnable serveHttp = () -> new HttpConnection(
                            pending, framer, input, broker.connections(), account, rules, routes, queues.epoch())
                    .install(new Coalescer());
            Upgrade.install(pending, framer, input, rules, limits, serveHttp, detectInWebSocket);
        });
    }
}

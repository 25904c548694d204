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
import io.sluice.broker.internal.session.PendingConnection;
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
        WebRules rules = new WebRules(broker.hosts(), broker.origins());
        QueueService queues = broker.queues();
        Limits limits = broker.limits();
        InboundMemory inbound = broker.connections().inbound();
        SubscriptionQuota.Account account = broker.quota().newAccount("the HTTP clients");
        Routes routes = Routes.of(
                new EventRoutes(
                        queues,
                        broker.users(),
                        broker.signedTopics(),
                        new EventData(limits.messageCacheBytes()),
                        limits,
                        broker.clock()),
                new SetRoutes(broker.sets(), limits, broker.clock()),
                new QueueRoutes(broker.queueAdmin(), broker.postTargets(), limits, broker.clock()),
                new MonitoringRoutes(broker.inspector(), limits));
        return new Protocol() {
            @Override
            public Recognition recognize(String start) {
                return Recognition.of(START, start);
            }

            @Override
            public void install(PendingConnection pending, Runnable detectInWebSocket) {
                RequestFramer framer = new RequestFramer();
                InputBuffer input = new InputBuffer(framer, inbound);
                Runnable serveHttp = () -> new HttpConnection(
                                pending, framer, input, broker.connections(), account, rules, routes, queues.epoch())
                        .install(new Coalescer());
                Upgrade.install(pending, framer, input, rules, limits, serveHttp, detectInWebSocket);
            }
        };
    }
}

package io.sluice.amqp.internal;

import io.sluice.broker.internal.limits.SubscriptionQuota;
import io.sluice.broker.internal.protocol.BrokerContext;
import io.sluice.broker.internal.protocol.Coalescer;
import io.sluice.broker.internal.protocol.Protocol;
import io.sluice.broker.internal.protocol.ProtocolProvider;
import io.sluice.broker.internal.session.InputBuffer;
import io.sluice.broker.internal.session.PendingConnection;
import java.util.regex.Pattern;

/** AMQP 1.0, whose connections start with those four letters. */
public final class AmqpProvider implements ProtocolProvider {
    static final String NAME = "amqp";

    private static final Pattern START = Pattern.compile("AMQP");

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public Protocol start(BrokerContext broker) {
        SubscriptionQuota.Account account = broker.quota().newAccount("the AMQP clients");
        SharedNames names = new SharedNames(broker.queues());
        return new Protocol() {
            @Override
            public Recognition recognize(String start) {
                return Recognition.of(START, start);
            }

            @Override
            public boolean runsOverWebSocket() {
                return true;
            }

            @Override
            public void install(PendingConnection pending, Runnable detectInWebSocket) {
                InputBuffer input =
                        new InputBuffer(new AmqpFramer(), broker.connections().inbound());
                new AmqpConnection(pending, input, broker, account, names).install(input, new Coalescer());
            }
        };
    }
}

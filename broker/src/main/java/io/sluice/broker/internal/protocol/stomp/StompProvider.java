package io.sluice.broker.internal.protocol.stomp;

import io.sluice.broker.internal.limits.InboundMemory;
import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.limits.SubscriptionQuota;
import io.sluice.broker.internal.protocol.BrokerContext;
import io.sluice.broker.internal.protocol.Coalescer;
import io.sluice.broker.internal.protocol.Protocol;
import io.sluice.broker.internal.protocol.ProtocolProvider;
import io.sluice.broker.internal.session.InputBuffer;
import io.sluice.broker.internal.session.PendingConnection;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;

/** STOMP, whose connections start with a command on a line of its own, or with an empty line. */
public final class StompProvider implements ProtocolProvider {
    static final String NAME = "stomp";

    private static final long LIVE_IDS_PER_MILLI = 100_000;
    private static final Pattern START = Pattern.compile("[A-Z]*[\r\n]");

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public Protocol start(BrokerContext broker) {
        Limits limits = broker.limits();
        InboundMemory inbound = broker.connections().inbound();
        SubscriptionQuota.Account account = broker.quota().newAccount("the STOMP clients");
        // Starts from the time, so that an earlier run has not used the same numbers.
        AtomicLong liveIds = new AtomicLong(broker.clock().currentTimeMillis() * LIVE_IDS_PER_MILLI);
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
                InputBuffer input = new InputBuffer(new StompDecoder(limits.maxFrameBytes()), inbound);
                StompConnection connection = new StompConnection(
                        pending,
                        input,
                        broker.connections(),
                        account,
                        broker.queueAdmin(),
                        liveIds::incrementAndGet,
                        limits);
                if (pending.isWebSocket()) {
                    // Each frame must stay a message of its own.
                    connection.install(input);
                } else {
                    connection.install(input, new Coalescer());
                }
            }
        };
    }
}

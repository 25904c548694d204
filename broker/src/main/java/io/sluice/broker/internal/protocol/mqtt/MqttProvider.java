package io.sluice.broker.internal.protocol.mqtt;

import io.netty.handler.codec.mqtt.MqttDecoder;
import io.netty.handler.codec.mqtt.MqttEncoder;
import io.sluice.broker.internal.limits.InboundMemory;
import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.limits.SubscriptionQuota;
import io.sluice.broker.internal.protocol.BrokerContext;
import io.sluice.broker.internal.protocol.Coalescer;
import io.sluice.broker.internal.protocol.Protocol;
import io.sluice.broker.internal.protocol.ProtocolProvider;
import io.sluice.broker.internal.session.InputBuffer;
import io.sluice.broker.internal.session.PendingConnection;

/** MQTT, whose connections start with a CONNECT packet. */
public final class MqttProvider implements ProtocolProvider {
    static final String NAME = "mqtt";

    private static final char CONNECT = 0x10;

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public Protocol start(BrokerContext broker) {
        Limits limits = broker.limits();
        InboundMemory inbound = broker.connections().inbound();
        SubscriptionQuota.Account account = broker.quota().newAccount("the MQTT clients");
        SessionQueues sessionQueues = new SessionQueues(broker.queues(), broker.random());
        MqttSessions sessions = new MqttSessions(
                sessionQueues,
                broker.queues(),
                broker.router(),
                broker.users(),
                account,
                broker.timers(),
                broker.clock(),
                broker.random());
        sessions.load();
        return new Protocol() {
            @Override
            public Recognition recognize(String start) {
                return start.charAt(0) == CONNECT ? Recognition.YES : Recognition.NO;
            }

            @Override
            public boolean runsOverWebSocket() {
                return true;
            }

            @Override
            public void install(PendingConnection pending, Runnable detectInWebSocket) {
                InputBuffer input = new InputBuffer(new PacketFramer(limits.maxFrameBytes()), inbound);
                new MqttConnection(
                                pending,
                                input,
                                broker.connections(),
                                account,
                                sessions,
                                sessionQueues,
                                limits,
                                broker.meters(),
                                broker.clock())
                        .install(
                                input,
                                new Coalescer(),
                                MqttEncoder.INSTANCE,
                                new MqttDecoder(limits.maxFrameBytes(), MqttConnection.MAX_CLIENT_ID_CHARACTERS, true));
            }
        };
    }
}

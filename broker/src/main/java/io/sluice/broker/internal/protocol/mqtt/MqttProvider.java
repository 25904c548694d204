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
        Wills wills = new Wills(broker.queues(), broker.router(), broker.users(), account, broker.clock());
        MqttSessions sessions = new MqttSessions(
                sessionQueues,
                broker.queues(),
                wills,
                broker.users(),
                broker.connections().userQuotas(),
                broker.maxSessionExpiry(),
                account,
                broker.timers(),
                broker.clock(),
                broker.random());
        sessions.load();
        broker.clients().show(sessions);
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
                PacketFramer framer = new PacketFramer(limits.maxFrameBytes());
                InputBuffer input = new InputBuffer(framer, inbound);
                new MqttConnection(
                                pending,
                                framer,
                                input,
                                broker.connections(),
                                account,
                                sessions,
                                sessionQueues,
                                wills,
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

package io.sluice.broker.internal.protocol.sluice;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.sluice.broker.internal.limits.InboundMemory;
import io.sluice.broker.internal.protocol.BrokerContext;
import io.sluice.broker.internal.protocol.Protocol;
import io.sluice.broker.internal.protocol.ProtocolProvider;
import io.sluice.broker.internal.queue.QueueService;
import io.sluice.broker.internal.session.InputBuffer;
import io.sluice.broker.internal.session.PendingConnection;
import io.sluice.client.internal.Wire;
import java.nio.ByteBuffer;

/** The native protocol, whose connections start with four magic bytes. */
public final class NativeProvider implements ProtocolProvider {
    static final String NAME = "native";

    private static final String MAGIC =
            new String(ByteBuffer.allocate(Integer.BYTES).putInt(Wire.MAGIC).array(), ISO_8859_1);

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public Protocol start(BrokerContext broker) {
        InboundMemory inbound = broker.connections().inbound();
        QueueService queues = broker.queues();
        return new Protocol() {
            @Override
            public Recognition recognize(String start) {
                return start.startsWith(MAGIC)
                        ? Recognition.YES
                        : MAGIC.startsWith(start) ? Recognition.NEED_MORE_BYTES : Recognition.NO;
            }

            @Override
            public void install(PendingConnection pending, Runnable detectInWebSocket) {
                InputBuffer input = new InputBuffer(new NativeFramer(), inbound);
                pending.channel().pipeline().addLast(input);
                new NativeConnection(
                                pending, input, broker.connections(), broker.limits(), broker.meters(), queues.epoch())
                        .install();
            }
        };
    }
}

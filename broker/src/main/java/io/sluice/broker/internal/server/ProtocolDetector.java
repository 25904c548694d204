package io.sluice.broker.internal.server;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPipeline;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.handler.ssl.SslContext;
import io.sluice.broker.internal.limits.InboundMemory;
import io.sluice.broker.internal.protocol.Protocol;
import io.sluice.broker.internal.runtime.Log;
import io.sluice.broker.internal.session.ClientAddress;
import io.sluice.broker.internal.session.InputBuffer;
import io.sluice.broker.internal.session.PendingConnection;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Wire;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Tells a connection's protocol from its first bytes, and hands it over. It does so again inside TLS and inside a WebSocket. */
@SuppressWarnings("FutureReturnValueIgnored") // The connection is being closed either way.
final class ProtocolDetector extends ByteToMessageDecoder {
    private static final String UNKNOWN =
            "This port speaks the Sluice protocol, whose first bytes are F5 53 4C 43, and standard ones such as MQTT and HTTP.\n";
    private static final int TLS_RECORD = 0x16;

    private final PendingConnection pending;
    private final Supplier<List<Protocol>> protocols;
    private final InboundMemory inbound;

    /** Null unless TLS may start here. */
    private final @Nullable SslContext tls;

    private final boolean allowsPlain;
    private final boolean isFromProxy;
    private boolean isRefused;

    ProtocolDetector(
            PendingConnection pending,
            Supplier<List<Protocol>> protocols,
            InboundMemory inbound,
            @Nullable SslContext tls,
            boolean allowsPlain,
            boolean isFromProxy) {
        this.isFromProxy = isFromProxy;
        this.pending = pending;
        this.protocols = protocols;
        this.inbound = inbound;
        this.tls = tls;
        this.allowsPlain = allowsPlain;
    }

    static String startOf(ByteBuf in) {
        return in.toString(in.readerIndex(), Math.min(in.readableBytes(), Protocol.MAX_START_BYTES), ISO_8859_1);
    }

    @Override
    protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
        String start = startOf(in);
        Protocol.Recognition result = isRefused ? Protocol.Recognition.NO : handOver(context.pipeline(), start);
        if (result == Protocol.Recognition.YES) {
            context.pipeline().remove(this);
        } else if (result == Protocol.Recognition.NO || start.length() == Protocol.MAX_START_BYTES) {
            in.skipBytes(in.readableBytes());
            refuse(context, start.charAt(0));
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        context.close();
    }

    private Protocol.Recognition handOver(ChannelPipeline pipeline, String start) {
        Protocol.Recognition proxy = ProxyHeader.recognize(start);
        if (isFromProxy && proxy != Protocol.Recognition.NO) {
            if (proxy == Protocol.Recognition.YES) {
                ProxyHeader.addTo(pipeline);
                pipeline.addLast(new ProtocolDetector(pending, protocols, inbound, tls, allowsPlain, false));
            }
            return proxy;
        } else if (proxy == Protocol.Recognition.YES) {
            Log.warn("closing the connection from " + ClientAddress.format(pipeline.channel())
                    + ": it starts with a PROXY header, and --proxy-from does not name its address");
            return Protocol.Recognition.NO;
        }
        if (tls != null && start.charAt(0) == TLS_RECORD) {
            TlsRecords records = new TlsRecords();
            pipeline.addLast(
                    new InputBuffer(records, inbound),
                    records,
                    tls.newHandler(pipeline.channel().alloc()),
                    inner(pending));
            return Protocol.Recognition.YES;
        }
        PendingConnection checked = tls == null || allowsPlain
                ? pending
                : pending.refused(new SluiceException(Code.UNSUPPORTED, false, "this port takes only TLS"));
        Protocol.Recognition best = Protocol.Recognition.NO;
        for (Protocol protocol : protocols.get()) {
            Protocol.Recognition result = pending.isWebSocket() && !protocol.runsOverWebSocket()
                    ? Protocol.Recognition.NO
                    : protocol.recognize(start);
            if (result == Protocol.Recognition.YES) {
                protocol.install(checked, () -> pipeline.addLast(inner(checked.overWebSocket())));
                return result;
            }
            best = result == Protocol.Recognition.NO ? best : result;
        }
        return best;
    }

    private ProtocolDetector inner(PendingConnection inside) {
        return new ProtocolDetector(inside, protocols, inbound, null, true, false);
    }

    private void refuse(ChannelHandlerContext context, char first) {
        if (!isRefused) {
            isRefused = true;
            // A client of a binary protocol would take the words for a packet.
            boolean mayRead = first < 0x80 || first == Wire.MAGIC >>> 24;
            context.writeAndFlush(Unpooled.copiedBuffer(mayRead ? UNKNOWN : "", UTF_8))
                    .addListener(ChannelFutureListener.CLOSE);
        }
    }
}

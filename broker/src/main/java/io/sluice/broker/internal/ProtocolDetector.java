package io.sluice.broker.internal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelPipeline;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.sluice.broker.internal.adapter.Adapter;
import io.sluice.broker.internal.http.HttpConnection;
import io.sluice.broker.internal.http.Upgrade;
import io.sluice.broker.internal.hub.Arrival;
import io.sluice.broker.internal.inspect.Inspector;
import io.sluice.broker.internal.mqtt.MqttConnection;
import io.sluice.broker.internal.mqtt.MqttSessions;
import io.sluice.broker.internal.stomp.StompConnection;
import io.sluice.broker.internal.wire.NativeConnection;
import io.sluice.client.SluiceException;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Wire;
import java.util.List;
import java.util.TreeSet;
import java.util.concurrent.Future;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Tells a connection's protocol from its first bytes, and hands it over. It does so again inside TLS and inside a WebSocket. */
@SuppressWarnings("FutureReturnValueIgnored") // The connection is being closed either way.
final class ProtocolDetector extends ByteToMessageDecoder {
    private static final String UNKNOWN =
            "This port speaks the Sluice protocol, whose first bytes are F5 53 4C 43, and STOMP, MQTT and HTTP.\n";
    private static final int TLS_RECORD = 0x16;
    private static final int MQTT_CONNECT = 0x10;
    private static final int LONGEST_WORD = 16;
    private static final Pattern STOMP_START = Pattern.compile("(?s)[\r\n].*|[A-Z]+[\r\n].*");
    private static final Pattern HTTP_START = Pattern.compile("(?s)[A-Z]+ .*");
    private static final Pattern WORD_SO_FAR = Pattern.compile("[A-Z]{1," + (LONGEST_WORD - 1) + "}");

    private enum Layer {
        TCP,
        TLS,
        WEB_SOCKET
    }

    private final Arrival arrival;
    private final Port port;
    private final MqttSessions sessions;
    private final Inspector inspector;
    private final Layer layer;
    private @Nullable Future<?> deadline;
    private boolean refused;
    private @Nullable ChannelHandler guard;

    ProtocolDetector(Arrival arrival, Port port, MqttSessions sessions, Inspector inspector) {
        this(arrival, port, sessions, inspector, Layer.TCP);
    }

    private ProtocolDetector(Arrival arrival, Port port, MqttSessions sessions, Inspector inspector, Layer layer) {
        this.arrival = arrival;
        this.port = port;
        this.sessions = sessions;
        this.inspector = inspector;
        this.layer = layer;
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
        deadline = arrival.atDeadline(context::close);
        if (layer == Layer.WEB_SOCKET) {
            guard = new FirstFrameGuard();
            context.pipeline().addFirst(guard);
        }
    }

    @Override
    protected void handlerRemoved0(ChannelHandlerContext context) {
        requireNonNull(deadline).cancel(false);
    }

    @Override
    protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
        int first = in.getUnsignedByte(in.readerIndex());
        String start = in.toString(in.readerIndex(), Math.min(in.readableBytes(), LONGEST_WORD), ISO_8859_1);
        boolean mayBeNative = first == Wire.MAGIC >>> 24;
        if (!refused
                && (mayBeNative
                        ? in.readableBytes() < Integer.BYTES
                        : WORD_SO_FAR.matcher(start).matches())) {
            return;
        }
        if (!refused && install(context.pipeline(), in, first, start)) {
            if (guard != null) {
                context.pipeline().remove(guard);
            }
            context.pipeline().remove(this);
            return;
        }
        in.skipBytes(in.readableBytes());
        if (!refused) {
            refused = true;
            // A client of a binary protocol would take the words for a packet.
            context.writeAndFlush(Unpooled.copiedBuffer(first < 0x80 || mayBeNative ? UNKNOWN : "", UTF_8))
                    .addListener(ChannelFutureListener.CLOSE);
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        context.close();
    }

    private boolean install(ChannelPipeline pipeline, ByteBuf in, int first, String start) {
        Arrival checked = layer == Layer.TCP && port.tls() != null && !port.allowsPlain()
                ? arrival.refused(new SluiceException(Code.UNSUPPORTED, false, "this port takes only TLS"))
                : arrival;
        if (first == TLS_RECORD && layer == Layer.TCP && port.tls() != null) {
            pipeline.addLast(
                    port.tls().newHandler(pipeline.channel().alloc()),
                    new ProtocolDetector(arrival, port, sessions, inspector, Layer.TLS));
        } else if (first == MQTT_CONNECT) {
            MqttConnection.install(speaking("mqtt", checked), sessions);
        } else if (STOMP_START.matcher(start).matches()) {
            StompConnection.install(speaking("stomp", checked), layer != Layer.WEB_SOCKET);
        } else if (layer == Layer.WEB_SOCKET) {
            return false;
        } else if (HTTP_START.matcher(start).matches()) {
            Upgrade.install(
                    checked,
                    port.web(),
                    () -> HttpConnection.install(speaking("http", checked), port.web(), inspector),
                    () -> pipeline.addLast(new ProtocolDetector(checked, port, sessions, inspector, Layer.WEB_SOCKET)));
        } else if (in.readableBytes() >= Integer.BYTES && in.readInt() == Wire.MAGIC) {
            NativeConnection.install(speaking("native", checked));
        } else {
            return false;
        }
        return true;
    }

    private Arrival speaking(String protocol, Arrival unknown) {
        Arrival checked = unknown.speaking(protocol);
        return port.protocols().contains(protocol)
                ? checked
                : checked.refused(new SluiceException(
                        Code.UNSUPPORTED,
                        false,
                        "this port speaks only " + String.join(", ", new TreeSet<>(port.protocols()))));
    }

    /** A WebSocket gathers a whole frame before anyone sees it, and nobody counts that memory until the protocol is known. */
    private static final class FirstFrameGuard extends ChannelInboundHandlerAdapter {
        private long bytes;

        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            bytes += ((ByteBuf) message).readableBytes();
            context.fireChannelRead(message);
            if (bytes > Adapter.MAX_HANDSHAKE_BYTES && !context.isRemoved()) {
                context.close();
            }
        }
    }
}

package io.sluice.cluster.internal;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.AbstractChannel;
import io.netty.channel.Channel;
import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelMetadata;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.DefaultChannelConfig;
import io.netty.channel.EventLoop;
import io.netty.channel.local.LocalAddress;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.DuplexChannel;
import io.sluice.broker.internal.replication.Cluster;
import io.sluice.client.internal.Transport;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiPredicate;
import java.util.function.UnaryOperator;
import org.apache.ratis.thirdparty.io.grpc.stub.ServerCallStreamObserver;
import org.apache.ratis.thirdparty.io.grpc.stub.StreamObserver;
import org.jspecify.annotations.Nullable;

/**
 * A connection between a follower and the leader, inside a gRPC stream. So relaying needs no port and no TLS of its own.
 * Each side sends only as much as the other has given it credit for, and gives credit as its pipeline reads.
 */
@SuppressWarnings("FutureReturnValueIgnored") // Closing cannot fail.
final class TunnelChannel extends AbstractChannel implements DuplexChannel {
    // The first byte of each message.
    private static final byte OPEN = 0;
    private static final byte OPENED = 1;
    private static final byte DATA = 2;
    private static final byte CREDIT = 3;
    private static final byte END_OF_DATA = 4;

    private static final ChannelMetadata METADATA = new ChannelMetadata(false);
    private static final SocketAddress ADDRESS = new LocalAddress("relay");

    private final ChannelConfig config = new DefaultChannelConfig(this);
    private final CompletableFuture<Channel> opened = new CompletableFuture<>();
    private final ArrayDeque<byte[]> unread = new ArrayDeque<>(2);
    private @Nullable StreamObserver<byte[]> out;
    private int credit = Cluster.RELAY_WINDOW_BYTES;
    private int owedCredit;
    private boolean isReadWanted;
    private boolean isReading;
    private boolean isInputShutdown;
    private boolean isOutputShutdown;
    private volatile boolean isOpen = true;

    private TunnelChannel() {
        super(null);
    }

    /** The follower's end. {@code call} starts the stream. */
    static CompletableFuture<Channel> open(byte[] header, EventLoop loop, UnaryOperator<StreamObserver<byte[]>> call) {
        TunnelChannel channel = new TunnelChannel();
        channel.config.setAutoRead(false);
        loop.register(channel).addListener(registered -> {
            channel.out = call.apply(channel.new Input((unused, self) -> false));
            channel.send(OPEN, header);
        });
        return channel.opened;
    }

    /** The leader's end. {@code accept} gets the header, and either registers the channel or returns false. */
    static StreamObserver<byte[]> accept(StreamObserver<byte[]> out, BiPredicate<byte[], Channel> accept) {
        TunnelChannel channel = new TunnelChannel();
        channel.out = out;
        // Without a handler, sending to a stream that has been cancelled would throw.
        ((ServerCallStreamObserver<byte[]>) out).setOnCancelHandler(() -> {});
        return channel.new Input(accept);
    }

    @Override
    protected void doRegister(ChannelPromise promise) {
        if (out != null) {
            send(OPENED, new byte[0]);
        }
        promise.setSuccess();
    }

    @Override
    protected void doBeginRead() {
        isReadWanted = true;
        // Later, since whoever turns reading on may not expect bytes at once.
        if (!unread.isEmpty() && !isReading) {
            eventLoop().execute(() -> read(false));
        }
    }

    @Override
    protected void doWrite(ChannelOutboundBuffer waiting) throws Exception {
        if (isOutputShutdown) {
            throw new ClosedChannelException();
        }
        ByteBuf message = Unpooled.buffer(0);

        waiting.forEachFlushedMessage(bytes -> {
            ByteBuf next = (ByteBuf) bytes;
            message.writeBytes(
                    next, next.readerIndex(), Math.min(next.readableBytes(), credit - message.readableBytes()));
            return message.readableBytes() < credit;
        });
        int length = message.readableBytes();
        if (length > 0) {
            credit -= length;
            send(DATA, ByteBufUtil.getBytes(message));
        }
        waiting.removeBytes(length);
    }

    @Override
    protected void doClose() {
        isOpen = false;
        unread.clear();
        opened.completeExceptionally(new ClosedChannelException());
        Optional.ofNullable(out).ifPresent(StreamObserver::onCompleted);
    }

    @Override
    public ChannelFuture shutdownOutput(ChannelPromise promise) {
        if (!isOutputShutdown) {
            isOutputShutdown = true;
            send(END_OF_DATA, new byte[0]);
        }
        return promise.setSuccess();
    }

    @Override
    public ChannelFuture shutdownOutput() {
        return shutdownOutput(newPromise());
    }

    @Override
    public ChannelFuture shutdownInput(ChannelPromise promise) {
        return promise.setFailure(new UnsupportedOperationException());
    }

    @Override
    public ChannelFuture shutdownInput() {
        return shutdownInput(newPromise());
    }

    @Override
    public ChannelFuture shutdown(ChannelPromise promise) {
        return close(promise);
    }

    @Override
    public ChannelFuture shutdown() {
        return close();
    }

    @Override
    public boolean isInputShutdown() {
        return isInputShutdown;
    }

    @Override
    public boolean isOutputShutdown() {
        return isOutputShutdown;
    }

    @Override
    public boolean isShutdown() {
        return isInputShutdown && isOutputShutdown;
    }

    @Override
    public ChannelConfig config() {
        return config;
    }

    @Override
    public boolean isOpen() {
        return isOpen;
    }

    @Override
    public boolean isActive() {
        return isOpen;
    }

    @Override
    public ChannelMetadata metadata() {
        return METADATA;
    }

    @Override
    protected AbstractUnsafe newUnsafe() {
        return new TunnelUnsafe();
    }

    @Override
    protected boolean isCompatible(EventLoop loop) {
        return true;
    }

    @Override
    protected SocketAddress localAddress0() {
        return ADDRESS;
    }

    @Override
    protected SocketAddress remoteAddress0() {
        return ADDRESS;
    }

    @Override
    protected void doBind(SocketAddress address) {
        throw new UnsupportedOperationException();
    }

    @Override
    protected void doDisconnect() {
        doClose();
    }

    private void receive(byte[] message) {
        switch (message[0]) {
            case OPENED -> opened.complete(this);
            case CREDIT -> {
                credit += ByteBuffer.wrap(message).getInt(1);
                ((TunnelUnsafe) unsafe()).resumeWriting();
            }
            default -> {
                unread.add(message);
                read(false);
            }
        }
    }

    private void read(boolean isLast) {
        isReading = true;
        while (!unread.isEmpty() && (isLast || isReadWanted)) {
            isReadWanted = false;
            byte[] message = unread.remove();
            if (message[0] == DATA) {
                owedCredit += message.length - 1;
                pipeline().fireChannelRead(Unpooled.wrappedBuffer(message, 1, message.length - 1));
                pipeline().fireChannelReadComplete();
            } else {
                isInputShutdown = true;
                pipeline().fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE);
            }
        }
        isReading = false;
        if (owedCredit >= Cluster.RELAY_WINDOW_BYTES / 2) {
            send(CREDIT, ByteBuffer.allocate(Integer.BYTES).putInt(owedCredit).array());
            owedCredit = 0;
        }
    }

    private void send(byte kind, byte[] payload) {
        if (isOpen) {
            requireNonNull(out)
                    .onNext(ByteBuffer.allocate(1 + payload.length)
                            .put(kind)
                            .put(payload)
                            .array());
        }
    }

    private final class TunnelUnsafe extends AbstractUnsafe {
        @Override
        public void connect(SocketAddress remote, SocketAddress local, ChannelPromise promise) {
            promise.setFailure(new UnsupportedOperationException());
        }

        void resumeWriting() {
            flush0();
        }
    }

    /** Runs on gRPC's threads, one message at a time. */
    private final class Input implements StreamObserver<byte[]> {
        private final BiPredicate<byte[], Channel> accept;
        private boolean hasLoop = isRegistered();

        Input(BiPredicate<byte[], Channel> accept) {
            this.accept = accept;
        }

        @Override
        public void onNext(byte[] message) {
            if (hasLoop) {
                Transport.execute(eventLoop(), () -> receive(message));
            } else if (message[0] == OPEN) {
                hasLoop = accept.test(Arrays.copyOfRange(message, 1, message.length), TunnelChannel.this);
                if (!hasLoop) {
                    doClose();
                }
            }
        }

        @Override
        public void onError(Throwable failure) {
            onCompleted();
        }

        /** What has arrived is passed on first, as by a socket. */
        @Override
        public void onCompleted() {
            if (hasLoop) {
                Transport.execute(eventLoop(), () -> {
                    read(true);
                    close();
                });
            }
        }
    }
}

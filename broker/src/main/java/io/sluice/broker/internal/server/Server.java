package io.sluice.broker.internal.server;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import io.sluice.broker.internal.limits.InboundMemory;
import io.sluice.broker.internal.metrics.Meters;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.runtime.Log;
import io.sluice.broker.internal.runtime.SystemClock;
import io.sluice.broker.internal.security.Users;
import io.sluice.broker.internal.session.Connection;
import io.sluice.broker.internal.session.PendingConnection;
import io.sluice.broker.internal.store.UnknownCommitException;
import io.sluice.broker.internal.webhook.PostSlots;
import io.sluice.client.internal.Transport;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Listens, reloads the core when a commit's outcome is unknown, and stops in an order that loses nothing that was acknowledged. */
@SuppressWarnings("FutureReturnValueIgnored") // Stopping goes on whatever its steps report.
public final class Server {
    private static final Duration DRAIN_TIMEOUT = Duration.ofSeconds(5);

    /** Low, so that whatever a socket will not take counts against the total of the buffers. */
    private static final WriteBufferWaterMark SOCKET_BACKLOG = new WriteBufferWaterMark(2 << 10, 4 << 10);

    private final ServerSettings settings;
    private final Clock clock = new SystemClock();
    private final Users users;
    private final Meters meters;
    private final EventLoopGroup network =
            Transport.newGroup("sluice-io", Math.max(1, Runtime.getRuntime().availableProcessors() / 2));
    private final ChannelGroup listeners = new DefaultChannelGroup(network.next());
    private final ChannelGroup channels = new DefaultChannelGroup(network.next());
    private final List<String> addresses = new ArrayList<>();
    private final CompletableFuture<Void> stopped = new CompletableFuture<>();

    /** Is prepared while the core loads. */
    private final CompletableFuture<FileDescriptors> descriptors =
            CompletableFuture.supplyAsync(FileDescriptors::prepare, network);

    /** Null while it is being reloaded. */
    private volatile @Nullable RunningCore core;

    private Server(ServerSettings settings, Users users) {
        this.settings = settings;
        this.users = users;
        this.meters = new Meters(settings.recentEventBytes(), clock);
    }

    /** Returns once it is listening. If it throws, it leaves nothing running. */
    public static Server start(ServerSettings settings) throws IOException {
        Server server = new Server(settings, new Users(settings.usersFile()));
        boolean hasStarted = false;
        try {
            server.open();
            hasStarted = true;
            return server;
        } finally {
            if (!hasStarted) {
                server.close();
            }
        }
    }

    public List<String> addresses() {
        return List.copyOf(addresses);
    }

    public CompletableFuture<Void> stopped() {
        return stopped.copy();
    }

    public void close() {
        stop(null);
    }

    private synchronized void open() throws IOException {
        int maxConnections = settings.core().limits().maxConnections();
        startCore();
        int maxSockets = descriptors.join().maxSockets() - maxPostSockets();
        ConnectionLimiter limiter = new ConnectionLimiter(maxConnections, maxSockets);
        for (Port port : settings.ports()) {
            listen(port, limiter);
        }
        // Last, so that a broker that cannot start says only why.
        descriptors.join().warnIfTooFewFor(maxConnections, maxPostSockets());
    }

    private int maxPostSockets() {
        return settings.postTargets().allowed().isEmpty()
                ? 0
                : PostSlots.shareOf(descriptors.join().maxSockets());
    }

    private void startCore() throws IOException {
        RunningCore started;
        try {
            started = new RunningCore(settings, this::maxPostSockets, users, meters, clock);
        } catch (UncheckedIOException e) {
            throw e.getCause();
        }
        core = started;
        // On a thread of its own, because recovering waits for the thread that has failed.
        started.failure().thenAcceptAsync(this::recover, task -> new Thread(task, "sluice-recover").start());
    }

    private synchronized void recover(Throwable cause) {
        RunningCore failed = core;
        if (failed == null || !(cause instanceof UnknownCommitException)) {
            stop(cause);
            return;
        }
        // Clients are told nothing, since neither "stored" nor "refused" is known to be true. They send again.
        Log.warn(cause.getMessage() + "; closing all connections, and loading the store again");
        core = null;
        channels.close().awaitUninterruptibly();
        failed.close();
        try {
            startCore();
        } catch (IOException e) {
            stop(new UncheckedIOException(e.getMessage(), e));
        } catch (RuntimeException | Error e) {
            stop(e);
        }
    }

    /** The cause is null unless the broker has failed. */
    private synchronized void stop(@Nullable Throwable cause) {
        if (stopped.isDone()) {
            return;
        }
        try {
            listeners.close().awaitUninterruptibly();
            drain(cause);
            network.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
            users.close();
            RunningCore running = core;
            core = null;
            if (running != null) {
                running.close();
            }
        } finally {
            if (cause == null) {
                stopped.complete(null);
            } else {
                stopped.completeExceptionally(cause);
            }
        }
    }

    /** Gives half the time to publishers' events to be routed, and the rest to subscribers to read them. */
    private void drain(@Nullable Throwable cause) {
        long deadline = clock.nanoTime() + DRAIN_TIMEOUT.toNanos();
        if (cause == null && !routeWhatWasTaken(DRAIN_TIMEOUT.dividedBy(2))) {
            Log.warn("stopping before every event that was taken has been matched; those were not acknowledged");
        }
        String reason = cause == null
                ? "the broker is shutting down"
                : "the broker has failed: " + (cause instanceof UncheckedIOException ? cause.getMessage() : cause);
        connections().forEach(connection -> connection.finish(reason));
        channels.stream()
                .filter(channel -> channel.pipeline().get(Connection.class) == null)
                .forEach(Channel::close);
        long left = Math.max(0, deadline - clock.nanoTime());
        if (!channels.newCloseFuture().awaitUninterruptibly(left, TimeUnit.NANOSECONDS)) {
            Log.warn("stopping with " + channels.size()
                    + " connections that have not read to the end; any events waiting for them are lost");
        }
    }

    private boolean routeWhatWasTaken(Duration timeout) {
        return CompletableFuture.allOf(connections().map(Connection::stopTaking).toArray(CompletableFuture<?>[]::new))
                .thenApply(all -> true)
                .completeOnTimeout(false, timeout.toNanos(), TimeUnit.NANOSECONDS)
                .join();
    }

    private Stream<Connection> connections() {
        return channels.stream()
                .map(channel -> channel.pipeline().get(Connection.class))
                .filter(Objects::nonNull);
    }

    private void listen(Port port, ConnectionLimiter limiter) throws IOException {
        InetSocketAddress address = new InetSocketAddress(settings.bind(), port.number());
        String place = "cannot listen on " + Transport.format(settings.bind(), port.number()) + ": ";
        if (address.isUnresolved()) {
            throw new IOException(place + "unknown host");
        }
        ChannelFuture bound = new ServerBootstrap()
                .group(network)
                .channel(Transport.serverSocketType())
                .option(ChannelOption.SO_REUSEADDR, true)
                .handler(new AcceptBackoff())
                .childOption(ChannelOption.WRITE_BUFFER_WATER_MARK, SOCKET_BACKLOG)
                .childOption(ChannelOption.RECVBUF_ALLOCATOR, new ReadSizes(this::maxReadBytes))
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        accept(channel, port, limiter);
                    }
                })
                .bind(address)
                .awaitUninterruptibly();
        if (!bound.isSuccess()) {
            throw new IOException(place + Transport.describe(bound.cause()), bound.cause());
        }
        listeners.add(bound.channel());
        addresses.add(Transport.format(
                settings.bind(), ((InetSocketAddress) bound.channel().localAddress()).getPort()));
    }

    private void accept(Channel channel, Port port, ConnectionLimiter limiter) {
        // Added before the core is read, so that a reload cannot miss it.
        channels.add(channel);
        RunningCore running = core;
        PendingConnection pending = running == null ? null : limiter.admit(channel, port, running.quota());
        if (running == null || pending == null) {
            channel.close();
        } else {
            channel.pipeline()
                    .addLast(new ProtocolDetector(
                            pending, running.protocols(), running.inbound(), port.tls(), port.allowsPlain()));
        }
    }

    private int maxReadBytes() {
        RunningCore running = core;
        return running == null
                ? InboundMemory.ANY_READ_BYTES
                : running.inbound().maxReadBytes();
    }
}

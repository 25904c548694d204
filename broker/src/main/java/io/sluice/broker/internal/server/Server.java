package io.sluice.broker.internal.server;

import static java.util.Objects.requireNonNull;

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
import io.sluice.broker.internal.replication.Cluster;
import io.sluice.broker.internal.replication.ClusterHost;
import io.sluice.broker.internal.replication.ClusterSettings;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.runtime.Log;
import io.sluice.broker.internal.runtime.SystemClock;
import io.sluice.broker.internal.security.JwtSettings;
import io.sluice.broker.internal.security.Users;
import io.sluice.broker.internal.session.Connection;
import io.sluice.broker.internal.session.PendingConnection;
import io.sluice.broker.internal.session.RelayedClient;
import io.sluice.broker.internal.store.CommitLog;
import io.sluice.broker.internal.store.KeyValueStore;
import io.sluice.broker.internal.store.LocalCommitLog;
import io.sluice.broker.internal.store.MutationBatch;
import io.sluice.broker.internal.store.UnknownCommitException;
import io.sluice.broker.internal.store.rocks.RocksStore;
import io.sluice.broker.internal.webhook.PostSlots;
import io.sluice.client.internal.Transport;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Listens, reloads the core when a commit's outcome is unknown, and stops in an order that loses nothing that was acknowledged. */
@SuppressWarnings("FutureReturnValueIgnored") // Stopping goes on whatever its steps report.
public final class Server {
    private static final Duration DRAIN_TIMEOUT = Duration.ofSeconds(5);

    /** A node that hands over has less time, since its clients wait meanwhile. */
    private static final Duration HANDOVER_DRAIN_TIMEOUT = Duration.ofMillis(300);

    /** How long a broker that is stopping waits for the answers to its posts. */
    private static final Duration POST_GRACE = Duration.ofSeconds(2);

    /** Low, so that whatever a socket will not take counts against the total of the buffers. */
    private static final WriteBufferWaterMark SOCKET_BACKLOG = new WriteBufferWaterMark(2 << 10, 4 << 10);

    private final ServerSettings settings;
    private final Clock clock = new SystemClock();
    private final Users users;
    private final Meters meters;
    private final @Nullable ServerTls tls;
    private final Reloader reloader;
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

    /** Null on a single broker. */
    private volatile @Nullable Cluster cluster;

    private volatile @Nullable ConnectionLimiter limiter;

    private Server(ServerSettings settings, Users users, @Nullable ServerTls tls) {
        this.tls = tls;
        this.settings = settings;
        this.users = users;
        this.meters = new Meters(settings.recentEventBytes(), clock);
        this.reloader = new Reloader(meters);
    }

    /** Returns once it is listening. If it throws, it leaves nothing running. */
    public static Server start(ServerSettings settings) throws IOException {
        List<Path> userFiles = Stream.ofNullable(settings.usersFile()).toList();
        List<Path> keyFiles =
                Stream.ofNullable(settings.jwt()).map(JwtSettings::keys).toList();
        List<Path> tlsFiles =
                settings.tls() == null ? List.of() : settings.tls().all();
        List<?> usersStamp = Reloader.stampOf(userFiles);
        List<?> keysStamp = Reloader.stampOf(keyFiles);
        List<?> tlsStamp = Reloader.stampOf(tlsFiles);
        Server server = new Server(
                settings,
                new Users(settings.usersFile(), settings.jwt()),
                settings.tls() == null ? null : new ServerTls(settings.tls()));
        boolean hasStarted = false;
        try {
            server.open();
            server.reloader.watch(
                    "the users", userFiles, usersStamp, () -> server.recheckAfter(server.users::reloadFile));
            server.reloader.watch(
                    "the JWT keys", keyFiles, keysStamp, () -> server.recheckAfter(server.users::reloadKeys));
            server.reloader.watch("the certificates", tlsFiles, tlsStamp, server::reloadTls);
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

    /** As {@link Reloader#reload}. */
    public void reload() throws IOException {
        reloader.reload();
    }

    public void close() {
        stop(null);
    }

    private synchronized void open() throws IOException {
        int maxConnections = settings.core().limits().maxConnections();
        ClusterSettings node = settings.cluster();
        if (node == null) {
            startCore();
        } else {
            cluster = Cluster.Provider.find().start(node, settings.data(), new Host());
        }
        int maxSockets = descriptors.join().maxSockets() - maxPostSockets();
        limiter = new ConnectionLimiter(maxConnections, maxSockets);
        for (Port port : settings.ports()) {
            listen(port);
        }
        // Last, so that a broker that cannot start says only why.
        descriptors.join().warnIfTooFewFor(maxConnections, maxPostSockets());
    }

    private String recheckAfter(Reloader.Step step) throws IOException {
        String changes = step.reload();
        connections().forEach(Connection::recheckLogin);
        RunningCore running = core;
        if (running != null) {
            running.onUsersChanged();
        }
        return changes;
    }

    private String reloadTls() throws IOException {
        requireNonNull(tls)
                .reload(isTrusted -> connections().forEach(connection -> connection.recheckCertificate(isTrusted)));
        return "new connections use them";
    }

    private int maxPostSockets() {
        return settings.postTargets().allowed().isEmpty()
                ? 0
                : PostSlots.shareOf(descriptors.join().maxSockets());
    }

    private void startCore() throws IOException {
        if (Files.isDirectory(settings.data().resolve(Cluster.FOLDER))) {
            throw new IOException("the data folder " + settings.data()
                    + " belongs to a node of a cluster; start it with --node and --cluster");
        }
        KeyValueStore store = new RocksStore(settings.data());
        RunningCore started = new RunningCore(settings, store, new LocalCommitLog(store), null, users, meters, clock);
        try {
            started.serve(this::maxPostSockets);
        } catch (UncheckedIOException e) {
            throw e.getCause();
        } finally {
            if (!started.isServing()) {
                started.close();
            }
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
            reloader.close();
            listeners.close().awaitUninterruptibly();
            Optional.ofNullable(cluster).ifPresent(Cluster::close);
            drain(
                    DRAIN_TIMEOUT,
                    cause == null,
                    cause == null
                            ? "the broker is shutting down"
                            : "the broker has failed: "
                                    + (cause instanceof UncheckedIOException ? cause.getMessage() : cause));
            network.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();

            RunningCore running = core;
            core = null;
            if (running != null) {
                running.close(POST_GRACE);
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
    private void drain(Duration timeout, boolean canRoute, String reason) {
        long deadline = clock.nanoTime() + timeout.toNanos();
        if (canRoute && !routeWhatWasTaken(timeout.dividedBy(2))) {
            Log.warn("stopping before every event that was taken has been matched; those were not acknowledged");
        }
        connections().forEach(connection -> connection.finish(reason));
        channels.stream()
                .filter(channel -> channel.pipeline().get(Connection.class) == null)
                .forEach(Channel::close);
        long left = Math.max(0, deadline - clock.nanoTime());
        if (!channels.newCloseFuture().awaitUninterruptibly(left, TimeUnit.NANOSECONDS) && cluster == null) {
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

    private void listen(Port port) throws IOException {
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
                        accept(channel, port);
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

    private void accept(Channel channel, Port port) {
        // Added before the core is read, so that a reload cannot miss it.
        channels.add(channel);
        RunningCore running = core;
        PendingConnection pending =
                running == null ? null : requireNonNull(limiter).admit(channel, port, tls != null, running.quota());
        if (running == null || pending == null) {
            channel.close();
        } else {
            channel.pipeline()
                    .addLast(new ProtocolDetector(
                            pending,
                            () -> running.isServing()
                                    ? running.protocols()
                                    : Relay.protocols(requireNonNull(cluster), running),
                            running.inbound(),
                            tls == null ? null : tls.context(),
                            port.allowsPlain(),
                            settings.proxies().includes(channel.remoteAddress())));
        }
    }

    private void acceptRelayed(Channel channel, RelayedClient client) {
        channels.add(channel);
        client.attachTo(channel);
        channel.config().setWriteBufferWaterMark(SOCKET_BACKLOG);
        RunningCore running = core;
        // Charged as with TLS, whose buffers are about as large as a relay's window.
        PendingConnection pending = running == null || !running.isServing()
                ? null
                : requireNonNull(limiter).admit(channel, new Port(0, client.protocols(), true), true, running.quota());
        if (running == null || pending == null) {
            channel.close();
        } else {
            channel.pipeline()
                    .addLast(new ProtocolDetector(
                            client.refusal() == null ? pending : pending.refused(client.refusal()),
                            running::protocols,
                            running.inbound(),
                            null,
                            true,
                            false));
        }
    }

    /** Its methods must not take the server's lock, under which stopping waits for the cluster's threads. */
    private final class Host implements ClusterHost {
        @Override
        public Core newCore(Cluster own, KeyValueStore store, CommitLog log) {
            RunningCore running = new RunningCore(settings, store, log, own, users, meters, clock);
            running.failure().thenAccept(cause -> {
                // The cluster knows of such a commit already, and replaces the core.
                if (!(cause instanceof UnknownCommitException)) {
                    stop(cause);
                }
            });
            core = running;
            return new NodeCore(running);
        }

        @Override
        public boolean acceptRelayed(byte[] header, Channel channel) {
            RunningCore running = core;
            if (running == null || !running.isServing() || limiter == null) {
                return false;
            }
            RelayedClient client = RelayedClient.read(header);
            channel.pipeline().addLast(new ChannelInitializer<>() {
                @Override
                protected void initChannel(Channel registered) {
                    Server.this.acceptRelayed(registered, client);
                }
            });
            network.register(channel);
            return true;
        }

        @Override
        public void stop(@Nullable Throwable cause) {
            new Thread(() -> Server.this.stop(cause), "sluice-stop").start();
        }
    }

    private final class NodeCore implements ClusterHost.Core {
        private final RunningCore running;

        NodeCore(RunningCore running) {
            this.running = running;
        }

        @Override
        public void loadFilters() {
            running.loadFilters();
        }

        @Override
        public void follow(MutationBatch applied) {
            running.follow(applied);
        }

        @Override
        public void lead() throws IOException {
            running.serve(Server.this::maxPostSockets);
        }

        @Override
        public void close(boolean isInOrder) {
            core = null;
            if (isInOrder) {
                drain(HANDOVER_DRAIN_TIMEOUT, true, "another node takes over");
            }
            channels.close().awaitUninterruptibly();
            running.close(isInOrder ? HANDOVER_DRAIN_TIMEOUT.dividedBy(2) : Duration.ZERO);
        }
    }

    private int maxReadBytes() {
        RunningCore running = core;
        return running == null
                ? InboundMemory.ANY_READ_BYTES
                : running.inbound().maxReadBytes();
    }
}

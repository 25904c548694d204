package io.sluice.broker.internal;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import io.sluice.broker.internal.delivery.Limits;
import io.sluice.broker.internal.hub.Arrival;
import io.sluice.broker.internal.hub.Connection;
import io.sluice.broker.internal.hub.Hub;
import io.sluice.broker.internal.inspect.Inspector;
import io.sluice.broker.internal.mqtt.MqttSessions;
import io.sluice.client.SluiceException;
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

/** Listens, and stops in an order that loses nothing that was acknowledged. */
@SuppressWarnings("FutureReturnValueIgnored") // Stopping goes on whatever its steps report.
public final class Server {
    private static final System.Logger LOG = System.getLogger("io.sluice.broker");
    private static final Duration DRAIN_TIMEOUT = Duration.ofSeconds(5);

    /** Low, so that whatever a socket will not take counts against the total of the buffers. */
    private static final WriteBufferWaterMark SOCKET_BACKLOG = new WriteBufferWaterMark(2 << 10, 4 << 10);

    /** Connections beyond the limit that are kept long enough to be told so. */
    private static final int MAX_BEING_REFUSED = 1024;

    private final Hub hub;
    private final MqttSessions sessions;
    private final Inspector inspector;
    private final EventLoopGroup network =
            Transport.newGroup("sluice-io", Math.max(1, Runtime.getRuntime().availableProcessors() / 2));
    private final ChannelGroup listeners = new DefaultChannelGroup(network.next());
    private final ChannelGroup channels = new DefaultChannelGroup(network.next());
    private final List<String> addresses = new ArrayList<>();
    private final CompletableFuture<Void> stopped = new CompletableFuture<>();
    private volatile @Nullable Throwable failure;

    private Server(Hub hub) {
        this.hub = hub;
        this.sessions = new MqttSessions(hub);
        this.inspector = new Inspector(hub);
    }

    /** Takes the hub over, and closes it if it cannot start. */
    public static Server start(String host, List<Port> ports, Hub hub) throws IOException {
        Server server = new Server(hub);
        try {
            for (Port port : ports) {
                server.listen(host, port);
            }
        } catch (IOException e) {
            server.close();
            throw e;
        }
        hub.failure().thenAccept(cause -> {
            server.failure = cause;
            new Thread(server::close, "sluice-stop").start();
        });
        return server;
    }

    public List<String> addresses() {
        return List.copyOf(addresses);
    }

    public CompletableFuture<Void> stopped() {
        return stopped.copy();
    }

    public synchronized void close() {
        if (stopped.isDone()) {
            return;
        }
        long deadline = System.nanoTime() + DRAIN_TIMEOUT.toNanos();
        listeners.close().awaitUninterruptibly();
        Throwable cause = failure;
        if (cause == null) {
            // Half the time for publishers' events to be matched, and the rest for subscribers to read them.
            boolean matched = CompletableFuture.allOf(
                            connections().map(Connection::stopTaking).toArray(CompletableFuture<?>[]::new))
                    .thenApply(all -> true)
                    .completeOnTimeout(false, DRAIN_TIMEOUT.toNanos() / 2, TimeUnit.NANOSECONDS)
                    .join();
            if (!matched) {
                LOG.log(
                        System.Logger.Level.WARNING,
                        "stopping before every event that was taken has been matched; those were not acknowledged");
            }
        }
        String reason = cause == null
                ? "the broker is shutting down"
                : "the broker has failed: " + (cause instanceof UncheckedIOException ? cause.getMessage() : cause);
        connections().forEach(connection -> connection.finish(reason));
        channels.stream()
                .filter(channel -> channel.pipeline().get(Connection.class) == null)
                .forEach(Channel::close);
        if (!channels.newCloseFuture()
                .awaitUninterruptibly(Math.max(0, deadline - System.nanoTime()), TimeUnit.NANOSECONDS)) {
            LOG.log(
                    System.Logger.Level.WARNING,
                    "stopping with {0} connections that have not read to the end; any events waiting for them are lost",
                    channels.size());
        }
        network.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
        inspector.close();
        hub.close();
        if (cause == null) {
            stopped.complete(null);
        } else {
            stopped.completeExceptionally(cause);
        }
    }

    private Stream<Connection> connections() {
        return channels.stream()
                .map(channel -> channel.pipeline().get(Connection.class))
                .filter(Objects::nonNull);
    }

    private void admit(Channel channel, Port port) {
        int limit = hub.limits.maxConnections();
        int beyond = channels.size() + 1 - limit;
        if (beyond > MAX_BEING_REFUSED) {
            channel.close();
            return;
        }
        channels.add(channel);
        Arrival arrival = new Arrival(channel, hub, System.nanoTime() + Limits.HANDSHAKE_TIMEOUT.toNanos(), "", null);
        if (beyond > 0) {
            arrival = arrival.refused(new SluiceException(
                    SluiceException.Code.LIMIT_REACHED,
                    true,
                    "the broker has reached its limit of " + limit + " connections (max-connections)"));
        }
        channel.pipeline().addLast(new ProtocolDetector(arrival, port, sessions, inspector));
    }

    private void listen(String host, Port port) throws IOException {
        InetSocketAddress address = new InetSocketAddress(host, port.number());
        String place = "cannot listen on " + Transport.format(host, port.number()) + ": ";
        if (address.isUnresolved()) {
            throw new IOException(place + "unknown host");
        }
        ChannelFuture bound = new ServerBootstrap()
                .group(network)
                .channel(Transport.serverSocketType())
                .option(ChannelOption.SO_REUSEADDR, true)
                .childOption(ChannelOption.WRITE_BUFFER_WATER_MARK, SOCKET_BACKLOG)
                .childOption(ChannelOption.RECVBUF_ALLOCATOR, hub.intake.readSizes())
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        admit(channel, port);
                    }
                })
                .bind(address)
                .awaitUninterruptibly();
        if (!bound.isSuccess()) {
            throw new IOException(place + Transport.describe(bound.cause()), bound.cause());
        }
        listeners.add(bound.channel());
        addresses.add(
                Transport.format(host, ((InetSocketAddress) bound.channel().localAddress()).getPort()));
    }
}

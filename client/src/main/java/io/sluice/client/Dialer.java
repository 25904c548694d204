package io.sluice.client;

import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.handler.ssl.SslContext;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Address;
import io.sluice.client.internal.ServerRace;
import io.sluice.client.internal.Servers;
import io.sluice.client.internal.Transport;
import io.sluice.client.internal.Welcome;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Runs one {@link ServerRace} on sockets, on the network thread. The losers have sent only HELLO, and a broker lets connections
 * share a producer id, so they do no harm.
 */
@SuppressWarnings("FutureReturnValueIgnored") // A channel that is being closed has nothing more to report.
final class Dialer {
    /** What a dialer needs and reports. It ends with one call of {@link #onWon} or {@link #onLost}, unless it is stopped. */
    interface Owner {
        void startLink(Channel channel, Link.Handshake handshake);

        void onWon(Address server);

        void onLost(SluiceException cause);
    }

    /** Java looks names up by blocking, and a dead server's name must not hold up the other attempts. */
    private static final Executor LOOKUPS =
            Executors.newCachedThreadPool(new DefaultThreadFactory("sluice-client-dns", true));

    private final EventLoop loop;
    private final @Nullable SslContext tls;
    private final Owner owner;
    private final ServerRace race;
    private final Map<Address, Channel> attempts = new HashMap<>();
    private @Nullable Future<?> timer;
    private boolean isOver;

    Dialer(Servers servers, @Nullable SslContext tls, EventLoop loop, Owner owner) {
        this.loop = loop;
        this.tls = tls;
        this.owner = owner;
        this.race = new ServerRace(servers, System.nanoTime());
    }

    /** For any thread. As {@link ServerRace#causes}. */
    SluiceException causes(SluiceException otherwise) {
        return race.causes(otherwise);
    }

    /** Starts the attempts that are due, and the others in their time. */
    void dial() {
        stopTimer();
        long now = System.nanoTime();
        for (Address server : race.takeDue(now)) {
            LOOKUPS.execute(() -> {
                InetSocketAddress resolved = new InetSocketAddress(server.host(), server.port());
                Transport.execute(loop, () -> connect(server, resolved));
            });
        }
        long wait = race.nanosUntilDue(now);
        timer = wait == Long.MAX_VALUE ? null : loop.schedule(this::dial, wait, TimeUnit.NANOSECONDS);
    }

    void stop() {
        isOver = true;
        stopTimer();
        List.copyOf(attempts.values()).forEach(Channel::close);
        attempts.clear();
    }

    private void connect(Address server, InetSocketAddress resolved) {
        if (isOver) {
            return;
        }
        if (resolved.isUnresolved()) {
            onFailure(server, new SluiceException(Code.DISCONNECTED, true, "unknown host"));
            return;
        }
        ChannelFuture connecting = new Bootstrap()
                .group(loop)
                .channel(Transport.socketType())
                .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, Link.HANDSHAKE_MILLIS)
                .option(ChannelOption.RECVBUF_ALLOCATOR, Transport.readSizes())
                .option(ChannelOption.AUTO_READ, false)
                .handler(new ChannelInboundHandlerAdapter())
                .connect(resolved);
        Attempt attempt = new Attempt(server, connecting.channel());
        attempts.put(server, connecting.channel());
        connecting.addListener(connected -> {
            if (connected.isSuccess()) {
                attempt.start();
            } else {
                attempt.onFailed(new SluiceException(Code.DISCONNECTED, true, Transport.describe(connected.cause())));
            }
        });
    }

    private void onFailure(Address server, SluiceException cause) {
        SluiceException loss = race.onFailure(server, cause, System.nanoTime());
        if (loss == null) {
            dial();
        } else {
            stop();
            owner.onLost(loss);
        }
    }

    private void stopTimer() {
        if (timer != null) {
            timer.cancel(false);
        }
    }

    /** It counts only while its channel is in {@link #attempts}. */
    private final class Attempt implements Link.Handshake {
        private final Address server;
        private final Channel channel;

        Attempt(Address server, Channel channel) {
            this.server = server;
            this.channel = channel;
        }

        void start() {
            if (tls != null) {
                channel.pipeline().addLast(tls.newHandler(channel.alloc(), server.host(), server.port()));
            }
            owner.startLink(channel, this);
        }

        @Override
        public boolean accepts(Welcome welcome) {
            if (!attempts.remove(server, channel)) {
                return false;
            }
            if (welcome.isRelayed() && !race.settlesForRelay(server, System.nanoTime())) {
                dial();
                return false;
            }
            stop();
            owner.onWon(server);
            return true;
        }

        @Override
        public void onFailed(SluiceException cause) {
            if (attempts.remove(server, channel) && !isOver) {
                onFailure(server, cause);
            }
        }
    }
}

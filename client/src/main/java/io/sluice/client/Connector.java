package io.sluice.client;

import static java.util.Objects.requireNonNull;

import io.netty.bootstrap.Bootstrap;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Transport;
import io.sluice.client.internal.Welcome;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Keeps a client connected: opens link after link, and restores the subscriptions on each. It runs on the network thread. */
@SuppressWarnings("FutureReturnValueIgnored") // Outcomes arrive through the link's callbacks.
final class Connector implements Link.Owner {
    private static final long FIRST_RETRY_MILLIS = 50;
    private static final long LAST_RETRY_MILLIS = 2000;

    final CompletableFuture<Void> firstWelcome = new CompletableFuture<>();
    final AtomicReference<@Nullable SluiceException> firstPublishFailure = new AtomicReference<>();
    final SubscriptionTable subscriptions = new SubscriptionTable();
    final EventLoopGroup network = Transport.newGroup("sluice-client-io", 1);
    final EventLoop loop = network.next();
    final SendQueue queue = new SendQueue(() -> onLink(Link::send));
    final HandlerThread handlers;

    private final Session.Settings settings;
    private volatile @Nullable Welcome limits;
    private volatile @Nullable Link ready;
    private int restoring;
    private long retryMillis = FIRST_RETRY_MILLIS;
    private boolean stopped;

    Connector(Session.Settings settings) {
        this.settings = settings;
        this.handlers = new HandlerThread(subscriptions, settings.listener(), () -> onLink(Link::adjustReading));
    }

    void start() {
        handlers.start();
        loop.execute(this::connect);
    }

    /** Those of the latest handshake. */
    Welcome limits() {
        return requireNonNull(limits);
    }

    boolean isConnected() {
        return ready != null;
    }

    /** For any thread. Fails whatever is unanswered, and ends both of the client's threads. */
    void stopSoon(SluiceException cause) {
        Transport.execute(loop, () -> stop(cause));
    }

    @Override
    public void onWelcome(Link link, Welcome welcome) {
        limits = welcome;
        ready = link;
        if (firstWelcome.complete(null)) {
            return;
        }
        List<Outgoing.Request> restored = new ArrayList<>();
        subscriptions.forEach(subscription -> {
            String filter = subscription.confirmedFilter;
            if (filter != null) {
                restored.add(new Outgoing.Request(subscription, filter, new CompletableFuture<>(), true));
            }
        });
        queue.addFirst(restored);
        restoring = restored.size();
        announceIfRestored();
    }

    @Override
    public void onAnswer(Outgoing.Request request, @Nullable SluiceException rejection) {
        Subscription subscription = request.subscription();
        if (rejection == null) {
            subscription.confirmedFilter = request.filter();
            request.answer().complete(null);
        } else {
            request.fail(rejection);
        }
        if (request.restores()) {
            if (rejection != null) {
                handlers.execute(() -> settings.listener().onError(rejection));
            }
            restoring--;
            announceIfRestored();
        }
    }

    @Override
    public void onPublishFailed(SluiceException cause) {
        firstPublishFailure.compareAndSet(null, cause);
    }

    @Override
    public void onEnd(SluiceException cause, List<Outgoing.Request> unanswered) {
        if (ready != null && !stopped) {
            handlers.execute(() -> settings.listener().onDisconnected(cause));
        }
        ready = null;
        if (stopped || !settings.reconnect() || !firstWelcome.isDone()) {
            unanswered.forEach(request -> request.fail(cause));
            stop(cause);
            return;
        }
        queue.dropRestoring();
        queue.addFirst(
                unanswered.stream().filter(request -> !request.restores()).toList());
        // At random, so that the clients of a restarted broker do not all come back at once.
        loop.schedule(
                this::connect,
                ThreadLocalRandom.current().nextLong(retryMillis / 2, retryMillis),
                TimeUnit.MILLISECONDS);
        retryMillis = Math.min(LAST_RETRY_MILLIS, retryMillis * 2);
    }

    private void connect() {
        if (stopped) {
            return;
        }
        new Bootstrap()
                .group(loop)
                .channel(Transport.socketType())
                .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, Link.HANDSHAKE_MILLIS)
                .option(ChannelOption.RECVBUF_ALLOCATOR, Transport.readSizes())
                .option(ChannelOption.AUTO_READ, false)
                .handler(new ChannelInboundHandlerAdapter())
                .connect(settings.host(), settings.port())
                .addListener((ChannelFutureListener) attempt -> {
                    if (attempt.isSuccess()) {
                        new Link(attempt.channel(), this, queue, handlers, settings.heartbeat()).start();
                    } else {
                        String cause = attempt.cause() instanceof UnknownHostException
                                ? "unknown host"
                                : Transport.describe(attempt.cause());
                        onEnd(new SluiceException(Code.DISCONNECTED, true, cause), List.of());
                    }
                });
    }

    private void announceIfRestored() {
        if (restoring == 0) {
            retryMillis = FIRST_RETRY_MILLIS;
            handlers.execute(settings.listener()::onReconnected);
        }
    }

    private void stop(SluiceException cause) {
        if (stopped) {
            return;
        }
        stopped = true;
        firstWelcome.completeExceptionally(cause);
        for (Outgoing unsent : queue.close(cause)) {
            if (unsent instanceof Outgoing.Batch batch && batch.hasUnawaited()) {
                onPublishFailed(cause);
            }
            unsent.fail(cause);
        }
        Link link = ready;
        if (link != null) {
            link.end(cause);
        }
        network.shutdownGracefully(0, 1, TimeUnit.SECONDS).addListener(ended -> handlers.finish());
    }

    private void onLink(Consumer<Link> action) {
        Transport.execute(loop, () -> {
            Link link = ready;
            if (link != null) {
                action.accept(link);
            }
        });
    }
}

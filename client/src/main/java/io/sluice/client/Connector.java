package io.sluice.client;

import static java.util.Objects.requireNonNull;

import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.sluice.client.SluiceException.Code;
import io.sluice.client.internal.Address;
import io.sluice.client.internal.EventLayout;
import io.sluice.client.internal.FrameReader;
import io.sluice.client.internal.Hello;
import io.sluice.client.internal.Servers;
import io.sluice.client.internal.Storage;
import io.sluice.client.internal.SubscribeFields;
import io.sluice.client.internal.Transport;
import io.sluice.client.internal.Welcome;
import io.sluice.client.internal.Wire;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Keeps a client connected: opens link after link, and restores the subscriptions on each. It runs on the network thread. */
@SuppressWarnings("FutureReturnValueIgnored") // Outcomes arrive through the link's callbacks.
final class Connector implements Link.Owner, Dialer.Owner {
    private static final long FIRST_RETRY_MILLIS = 50;
    private static final long LAST_RETRY_MILLIS = 2000;

    /** A cluster is soon back, and the pause adds to every failover. */
    private static final long LAST_LIST_RETRY_MILLIS = 500;

    final CompletableFuture<Void> firstWelcome = new CompletableFuture<>();
    final AtomicReference<@Nullable SluiceException> firstPublishFailure = new AtomicReference<>();
    final SubscriptionTable subscriptions = new SubscriptionTable();
    final EventLoopGroup network = Transport.newGroup("sluice-client-io", 1);
    final EventLoop loop = network.next();
    final SendQueue queue = new SendQueue(() -> onLink(Link::send));
    final Settlements settlements = new Settlements(() -> onLink(Link::send));
    final HandlerThread handlers;
    volatile boolean hasReplays;

    private final Session.Settings settings;
    private final Hello hello;
    private final EventLayout layout = new EventLayout();
    private volatile @Nullable Welcome limits;
    private volatile @Nullable Link ready;
    private volatile @Nullable Dialer dialer;
    private Servers servers;
    private int restoring;
    private long retryMillis = FIRST_RETRY_MILLIS;
    private boolean stopped;

    Connector(Session.Settings settings) {
        this.settings = settings;
        this.servers = settings.servers();
        this.hello = new Hello(
                (int) Math.min(settings.heartbeat().toMillis(), Integer.MAX_VALUE),
                settings.reconnect() ? UUID.randomUUID() : null,
                settings.whenSlow(),
                settings.credentials(),
                settings.reconnect(),
                true);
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

    /** For any thread. Why the first connection was not made, given what ended the wait for it. */
    SluiceException firstFailure(SluiceException cause) {
        Dialer first = dialer;
        return settings.servers().unreachable(first == null || firstWelcome.isDone() ? cause : first.causes(cause));
    }

    boolean isConnected() {
        return ready != null;
    }

    /** For any thread. Tells the listener, behind the messages received so far. */
    void report(Throwable error) {
        handlers.execute(() -> settings.listener().onError(error));
    }

    /** For any thread. Fails whatever is unanswered, and ends both of the client's threads. */
    void stopSoon(SluiceException cause) {
        Transport.execute(loop, () -> stop(cause));
    }

    @Override
    public void startLink(Channel channel, Link.Handshake handshake) {
        new Link(channel, handshake, this, queue, settlements, handlers).start(hello);
    }

    @Override
    public void onWon(Address server) {
        // When this connection ends, its server is the least likely to lead.
        servers = servers.after(server);
    }

    @Override
    public void onLost(SluiceException cause) {
        onEnd(cause, List.of());
    }

    @Override
    public void onWelcome(Link link, Welcome welcome) {
        limits = welcome;
        ready = link;
        if (firstWelcome.complete(null)) {
            return;
        }
        // The broker would not know what these are about. It delivers their events again.
        settlements.take();
        List<Outgoing.Change> restored = new ArrayList<>();
        subscriptions.all().forEach(subscription -> {
            String filter = subscription.confirmedFilter;
            if (filter != null) {
                restored.add(new Outgoing.Change(subscription, filter, new CompletableFuture<>(), true));
            }
        });
        queue.addFirst(restored);
        restoring = restored.size();
        announceIfRestored();
    }

    @Override
    public void onAnswer(Outgoing.Request request, @Nullable SluiceException rejection) {
        if (rejection == null) {
            if (request instanceof Outgoing.Change change) {
                change.subscription().confirmedFilter = change.filter();
            }
            request.answer().complete(null);
        } else {
            request.fail(rejection);
        }
        if (restores(request)) {
            if (rejection != null) {
                endWith(((Outgoing.Change) request).subscription(), rejection);
            }
            restoring--;
            announceIfRestored();
        }
    }

    @Override
    public void onPublishFailed(SluiceException cause) {
        firstPublishFailure.compareAndSet(null, cause);
    }

    /** Notes how far each replay has got. The handlers may be far behind when the next connection needs to know. */
    @Override
    public void onStored(FrameReader stored) {
        for (FrameReader frame = new FrameReader(stored.array()); hasReplays && frame.hasMore(); layout.read(frame)) {
            long offset = frame.varlong();
            int flags = frame.varint();
            boolean isMatched = frame.type() == Wire.MATCHED;
            for (int count = isMatched ? 1 : frame.varint(); count > 0; count--) {
                Subscription subscription = subscriptions.get(frame.varint());
                if (subscription != null
                        && subscription.storage instanceof Storage.Replay replay
                        && (flags & replay.flag()) != 0) {
                    subscription.storage = replay.after(offset, limits().epoch());
                }
            }
            for (int pairs = isMatched ? frame.varint() : 0; pairs > 0; pairs--) {
                frame.skipBytes();
                frame.skipBytes();
            }
        }
    }

    @Override
    public void onMissed(long events) {
        handlers.execute(
                events == 0
                        ? settings.listener()::onHistoryExpired
                        : () -> settings.listener().onMissed(events));
    }

    @Override
    public void onEnded(int id, SluiceException cause) {
        Subscription subscription = subscriptions.get(id);
        if (subscription != null) {
            subscription.confirmedFilter = null;
            subscription.silenced = true;
            endWith(subscription, cause);
        }
    }

    @Override
    public void onBounded(int id, long limit) {
        Subscription subscription = subscriptions.get(id);
        if (subscription != null) {
            subscription.end = new SubscribeFields.End(SubscribeFields.End.NOW, limit);
        }
    }

    @Override
    public void onCompleted(int id) {
        Subscription subscription = subscriptions.get(id);
        if (subscription != null) {
            subscription.confirmedFilter = null;
            handlers.execute(() -> {
                if (!handlers.dropsMessages() && subscription.endByItself()) {
                    subscriptions.remove(subscription);
                    subscription.completion.complete(null);
                }
            });
        }
    }

    @Override
    public void onEnd(SluiceException cause, List<Outgoing> unanswered) {
        if (ready != null && !stopped) {
            handlers.execute(() -> settings.listener().onDisconnected(cause));
        }
        ready = null;
        boolean isLockedOut = cause.code() == Code.UNAUTHENTICATED;
        if (isLockedOut && firstWelcome.isDone() && !stopped) {
            report(cause);
        }
        if (stopped || !settings.reconnect() || !firstWelcome.isDone() || isLockedOut) {
            unanswered.forEach(each -> fail(each, cause));
            stop(cause);
            return;
        }
        queue.dropRestoring();
        List<Outgoing> again = new ArrayList<>();
        for (Outgoing each : unanswered) {
            // The same events would only end the next connection too.
            if (each instanceof Outgoing.Batch && !cause.isRetryable()) {
                fail(each, cause);
            } else if (!restores(each)) {
                again.add(each);
            }
        }
        queue.addFirst(again);
        // At random, so that the clients of a restarted broker do not all come back at once.
        loop.schedule(
                this::connect,
                ThreadLocalRandom.current().nextLong(retryMillis / 2, retryMillis),
                TimeUnit.MILLISECONDS);
        retryMillis = Math.min(servers.isList() ? LAST_LIST_RETRY_MILLIS : LAST_RETRY_MILLIS, retryMillis * 2);
    }

    private void connect() {
        if (!stopped) {
            Dialer next = new Dialer(servers, settings.tls(), loop, this);
            dialer = next;
            next.dial();
        }
    }

    private void endWith(Subscription subscription, SluiceException cause) {
        handlers.execute(() -> subscription.completion.completeExceptionally(cause));
        report(cause);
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
        queue.close(cause).forEach(unsent -> fail(unsent, cause));
        Dialer last = dialer;
        if (last != null) {
            last.stop();
        }
        Link link = ready;
        if (link != null) {
            link.end(cause);
        }
        handlers.execute(() -> subscriptions.all().forEach(each -> each.completion.completeExceptionally(cause)));
        network.shutdownGracefully(0, 1, TimeUnit.SECONDS).addListener(ended -> handlers.finish());
    }

    private void fail(Outgoing outgoing, SluiceException cause) {
        if (outgoing instanceof Outgoing.Batch batch && batch.hasUnawaited()) {
            onPublishFailed(cause);
        }
        outgoing.fail(cause);
    }

    private static boolean restores(Outgoing outgoing) {
        return outgoing instanceof Outgoing.Change change && change.restores();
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

package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.delivery.Outbox;
import io.sluice.broker.internal.event.MatchList;
import io.sluice.broker.internal.routing.Subscriber;
import io.sluice.broker.internal.security.User;
import io.sluice.client.SluiceException;
import io.sluice.client.internal.Storage;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** One connection's subscription to a queue. Outside this package it is only a handle. */
public final class QueueConsumer {
    private static final int DURABLE_PREFETCH = 4096;
    private static final int GROUP_PREFETCH = 16;

    /** AMQP's link credit, as a total: it may be sent that many events since it attached. */
    record Grant(long limit, boolean drains) {}

    final Subscriber subscriber;
    final int id;
    final QueueOptions options;
    final MatchList.Detail detail;

    /** The events that it has not answered, oldest first. */
    final Set<InFlight> delivered = new LinkedHashSet<>(0);

    /** When it last settled its oldest in-flight event. The ack timeout of prefetched events starts here. */
    long progressAt;

    /** Its event that is on its last try. It gets only one at a time, so that a poison event takes no others with it. */
    @Nullable
    InFlight onLastTry;

    /** After it has let an event time out, it gets one at a time until it answers again. */
    boolean hasTimedOut;

    /** Null before it is attached, and after it is detached. The connection's thread reads it too. */
    volatile @Nullable QueueDispatcher dispatcher;

    /** The definition of its selector, or null if it takes every event. */
    @Nullable
    DurableQueue selector;

    /** The latest grant, until the store's thread takes it. */
    final AtomicReference<@Nullable Grant> grant = new AtomicReference<>();

    // How many events it has been sent, and may be.
    long sent;
    long limit;

    private final Storage.Queue queue;

    // Whether it has asked to be sent nothing for a while, and when that ends.
    private boolean isPaused;
    private long pausedUntil;

    QueueConsumer(Subscriber subscriber, int id, Storage.Queue queue, QueueOptions options, MatchList.Detail detail) {
        this.detail = detail;
        this.subscriber = subscriber;
        this.id = id;
        this.queue = queue;
        this.options = options;
        this.limit = options.isAmqp() ? 0 : Long.MAX_VALUE;
    }

    /** What it asked for. */
    public Storage.Queue queue() {
        return queue;
    }

    /** How much it is told of the filters that an event matched in a set. */
    public MatchList.Detail detail() {
        return detail;
    }

    /** For any thread. */
    public boolean isAttached() {
        return dispatcher != null;
    }

    User user() {
        return subscriber.user();
    }

    boolean hasRoom(Runnable whenRoom) {
        return subscriber.hasRoomForStored(whenRoom);
    }

    void stopWaiting(Runnable whenRoom) {
        subscriber.stopWaiting(whenRoom);
    }

    void end(SluiceException reason) {
        subscriber.send(new Outbox.Ended(id, reason));
    }

    /** Gives up the rest of its credit, and tells its connection. */
    void finishDraining() {
        limit = sent;
        subscriber.send(new Outbox.Completed(id));
    }

    /** A pause that ends later stays. */
    void pauseUntil(long nanoTime) {
        pausedUntil = isPaused && pausedUntil - nanoTime > 0 ? pausedUntil : nanoTime;
        isPaused = true;
    }

    void resume() {
        isPaused = false;
    }

    boolean isPaused(long now) {
        isPaused &= now - pausedUntil < 0;
        return isPaused;
    }

    /** How many more events it may be sent, if no consumer may have more than {@code maxPrefetch}. */
    int credit(int maxPrefetch, boolean isGroup) {
        int prefetch = queue.window() != 0 ? queue.window() : isGroup ? GROUP_PREFETCH : DURABLE_PREFETCH;
        return sent >= limit ? 0 : (hasTimedOut ? 1 : Math.min(prefetch, maxPrefetch)) - delivered.size();
    }
}

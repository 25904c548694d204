package io.sluice.broker.internal.hub;

import io.netty.channel.EventLoop;
import io.sluice.client.internal.Transport;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * What waits to be written to one connection, bounded in bytes. When it is full, the publishers that feed it are held
 * until it has drained by half, and a subscriber that takes too long over that is given up.
 */
public final class Outbox {
    /** A {@link Parcel}, or something of the protocol's own that must keep its place among parcels. */
    public interface Item {
        long bytes();
    }

    /** Called on the connection's thread. */
    public interface Owner {
        /** There are items to {@link #poll}. It is not called again until a poll has found none. */
        void onItems();

        /** The subscriber is too slow. The outbox has been closed. */
        void onTooSlow(String reason);
    }

    /** This many items can keep their whole batches alive. */
    private static final int UNDETACHED_ITEMS = 16;

    private static final long CHECK_MILLIS = 50;

    /** The parcel that the collector is filling. */
    @Nullable
    Parcel filling;

    private final EventLoop loop;
    private final Owner owner;
    private final Budget budget;
    private final long limit;
    private final SlowReaderRule rule;
    private final ArrayDeque<Item> items = new ArrayDeque<>();
    private final Set<Inbox> held = new HashSet<>();
    private long bytes;
    private boolean full;
    private boolean ownerAwake;
    private boolean watching;
    private boolean closed;

    public Outbox(Hub hub, EventLoop loop, Owner owner) {
        this.loop = loop;
        this.owner = owner;
        this.budget = hub.budget;
        this.limit = hub.limits().subscriberBufferBytes();
        this.rule = new SlowReaderRule(hub.limits());
    }

    /** For any thread. {@code source} is the inbox whose job gave rise to the item. */
    public synchronized void add(Item item, Inbox source) {
        if (closed) {
            return;
        }
        if (items.size() >= UNDETACHED_ITEMS && item instanceof Parcel parcel) {
            parcel.detachIfSparse();
        }
        items.add(item);
        bytes += item.bytes();
        budget.charge(item.bytes());
        if (!full && bytes > limit) {
            full = true;
            rule.startHolding(System.nanoTime());
        }
        if (full && held.add(source)) {
            source.hold();
        }
        if (!ownerAwake) {
            ownerAwake = true;
            Transport.execute(loop, owner::onItems);
        }
    }

    /** The next item, or null. */
    public synchronized @Nullable Item poll() {
        Item item = items.poll();
        ownerAwake = item != null;
        if (item != null) {
            bytes -= item.bytes();
            budget.charge(-item.bytes());
            rule.drained(item.bytes());
            if (full && bytes <= limit / 2) {
                releasePublishers();
            }
        }
        return item;
    }

    /** The owner calls this when it stops polling because its socket is full. */
    public synchronized void onBlocked() {
        if (!watching && !closed) {
            watching = true;
            Future<?> unused = loop.schedule(this::check, CHECK_MILLIS, TimeUnit.MILLISECONDS);
        }
    }

    /** Drops what waits, and whatever is added later. */
    public synchronized void close() {
        closed = true;
        items.clear();
        budget.charge(-bytes);
        bytes = 0;
        releasePublishers();
    }

    private void check() {
        String verdict;
        synchronized (this) {
            watching = false;
            long now = System.nanoTime();
            if (!full && bytes > 0 && budget.isExhausted()) {
                rule.held(now - TimeUnit.MILLISECONDS.toNanos(CHECK_MILLIS), now);
            }
            verdict = closed ? null : rule.judge(now, bytes, full || budget.isExhausted());
            if (verdict == null && ownerAwake) {
                onBlocked();
            }
        }
        if (verdict != null) {
            close();
            owner.onTooSlow(verdict);
        }
    }

    private void releasePublishers() {
        if (full) {
            full = false;
            rule.stopHolding(System.nanoTime());
            held.forEach(Inbox::release);
            held.clear();
        }
    }
}

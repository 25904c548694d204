package io.sluice.broker.internal.delivery;

import io.netty.channel.EventLoop;
import io.sluice.broker.internal.access.User;
import io.sluice.broker.internal.meter.Meters;
import io.sluice.client.SluiceException;
import io.sluice.client.internal.Transport;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * What waits to be written to one connection, bounded in bytes. When it is full, the publishers that feed it are held
 * until it has drained by half, and a subscriber that takes too long over that is given up; or, if the subscriber chose
 * so, events are shed. Events from the store are paced instead: they are read only while there is room for them.
 */
public final class Outbox {
    /** A {@link Parcel}, or something of the protocol's own that must keep its place among parcels. */
    public interface Item {
        long bytes();

        default boolean isPaced() {
            return false;
        }
    }

    /** Says how many events were shed here, or with 0 that a replay skipped expired history. */
    public record Missed(long events) implements Item {
        @Override
        public long bytes() {
            return 0;
        }
    }

    /** Says that the broker has ended one subscription. */
    public record Ended(int id, SluiceException reason) implements Item {
        @Override
        public long bytes() {
            return 0;
        }
    }

    /** A publisher that can be held. Any thread may call. */
    public interface Source {
        void hold();

        void release();
    }

    /** Called on the connection's thread. */
    public interface Owner {
        /** There are items to {@link #poll}. It is not called again until a poll has found none. */
        void onItems();

        /** The subscriber is too slow. The outbox has been closed. */
        void onTooSlow(String reason);
    }

    /** This many items can keep their whole batches alive, while the subscriber is taking what it is sent. */
    private static final int UNDETACHED_ITEMS = 16;

    private static final long PACED_BYTES = 128 << 10;
    private static final long CHECK_MILLIS = 50;

    /** The parcel that a {@link Routing} is filling. */
    @Nullable
    Parcel filling;

    /** The connection's protocol and address. */
    final String client;

    private final Meters meters;
    private final EventLoop loop;
    private final Owner owner;
    private final Budget budget;
    private final long limit;
    private final SlowReaderRule rule;
    private final ArrayDeque<Item> items = new ArrayDeque<>();
    private final Set<Source> held = new HashSet<>();
    private final Set<Runnable> awaitingRoom = new LinkedHashSet<>();
    private @Nullable Shedding shedding;
    private long missed;
    private volatile User reader = User.NOBODY;

    // What the budget is charged with: the items that are not paced, those that are, and what the socket has not taken.
    private long bytes;
    private long pacedBytes;
    private long unsentBytes;

    private boolean full;
    private boolean ownerAwake;
    private boolean watching;
    private boolean closed;

    public Outbox(String client, Budget budget, Limits limits, Meters meters, EventLoop loop, Owner owner) {
        this.client = client;
        this.meters = meters;
        this.loop = loop;
        this.owner = owner;
        this.budget = budget;
        this.limit = limits.subscriberBufferBytes();
        this.rule = new SlowReaderRule(limits);
    }

    /** Whose rights the events must be within. */
    public User reader() {
        return reader;
    }

    public void setReader(User user) {
        reader = user;
    }

    public synchronized void shedWhenFull(Shedding how) {
        shedding = how;
    }

    /** For any thread. {@code source} is whose job gave rise to the item. */
    public synchronized void add(Item item, Source source) {
        if ((unsentBytes > 0 || items.size() >= UNDETACHED_ITEMS) && item instanceof Parcel parcel) {
            parcel.detachIfSparse();
        }
        add(item);
        if (shedding != null && item instanceof Parcel) {
            shedIfFull();
            return;
        }
        if (!full && bytes > limit) {
            full = true;
            rule.startHolding(System.nanoTime());
        }
        if (full && held.add(source)) {
            source.hold();
        }
    }

    /** For an item that holds nobody up. */
    public synchronized void add(Item item) {
        if (closed) {
            countAsLost(item);
            return;
        }
        items.add(item);
        count(item, item.bytes());
        if (!ownerAwake) {
            ownerAwake = true;
            Transport.execute(loop, owner::onItems);
        }
    }

    /** Whether to read more from the store for this connection. If not, {@code whenRoom} runs once that may have changed. */
    public synchronized boolean hasRoomForPaced(Runnable whenRoom) {
        if (pacedBytes >= PACED_BYTES) {
            awaitingRoom.add(whenRoom);
            return false;
        }
        return !closed && budget.admits(whenRoom);
    }

    /** The next item, or null. */
    public synchronized @Nullable Item poll() {
        Item item = missed > 0 ? new Missed(missed) : items.poll();
        missed = 0;
        ownerAwake = item != null;
        if (item != null) {
            count(item, -item.bytes());
            rule.drained(item.bytes());
            countAsDelivered(item);
            if (full && bytes <= limit / 2) {
                releasePublishers();
            }
            if (pacedBytes < PACED_BYTES && !awaitingRoom.isEmpty()) {
                awaitingRoom.forEach(Runnable::run);
                awaitingRoom.clear();
            }
        }
        return item;
    }

    /** The first item of that kind, out of its turn, or null. */
    public synchronized <T extends Item> @Nullable T pollAhead(Class<T> kind) {
        T found = items.stream()
                .filter(kind::isInstance)
                .map(kind::cast)
                .findFirst()
                .orElse(null);
        ownerAwake = found != null;
        if (found != null) {
            items.remove(found);
            count(found, -found.bytes());
        }
        return found;
    }

    /**
     * After each write the owner says how much it has polled that a stalled subscriber has not taken, or 0.
     *
     * @param begun the parcel that it has polled and not finished, whose events may be moved
     */
    public synchronized void setUnsent(long unsent, @Nullable Parcel begun) {
        if (closed || (unsent == 0 && unsentBytes == 0)) {
            return;
        }
        if (unsent > 0) {
            releaseBatches(begun);
        }
        if (items.isEmpty()) {
            rule.drained(Math.max(0, unsentBytes - unsent));
        }
        budget.charge(unsent - unsentBytes);
        unsentBytes = unsent;
        watch();
    }

    /** Drops what waits, and whatever is added later. */
    public synchronized void close() {
        closed = true;
        items.forEach(this::countAsLost);
        items.clear();
        awaitingRoom.clear();
        budget.charge(-(bytes + pacedBytes + unsentBytes));
        bytes = 0;
        pacedBytes = 0;
        unsentBytes = 0;
        releasePublishers();
    }

    /** Or each stalled subscriber would keep batches of its own alive, beyond the budget. */
    private void releaseBatches(@Nullable Parcel begun) {
        if (begun != null) {
            begun.detachIfSparse();
        }
        Iterator<Item> oldest = items.iterator();
        for (int i = 0; i < UNDETACHED_ITEMS && oldest.hasNext(); i++) {
            if (oldest.next() instanceof Parcel parcel) {
                parcel.detachIfSparse();
            }
        }
    }

    private void count(Item item, long change) {
        if (item.isPaced()) {
            pacedBytes += change;
        } else {
            bytes += change;
        }
        budget.charge(change);
    }

    private void countAsDelivered(Item item) {
        if (item instanceof Parcel parcel) {
            meters.delivered.add(parcel.count());
            if (!parcel.isPaced()) {
                meters.deliveryLatency.recordSince(parcel.readNanos, parcel.count());
            }
        }
    }

    /** Stored events are still in their backlog. */
    private void countAsLost(Item item) {
        if (item instanceof Parcel parcel && !parcel.isPaced()) {
            meters.dropped.add("disconnected", parcel.count());
        }
    }

    /** While the broker is short of buffers, one whose socket is full sheds early, so as to hold nobody up. */
    private void shedIfFull() {
        long room = unsentBytes > 0 && budget.isHalfUsed() ? Math.min(limit, PACED_BYTES) : limit;
        if (shedding != null && bytes > room) {
            long shed = shedding.shed(items, room / 2);
            missed += shed;
            meters.dropped.add("shed", shed);
            long left = items.stream()
                    .filter(item -> !item.isPaced())
                    .mapToLong(Item::bytes)
                    .sum();
            budget.charge(left - bytes);
            bytes = left;
        }
    }

    private void watch() {
        if (!watching && !closed) {
            watching = true;
            Future<?> unused = loop.schedule(this::check, CHECK_MILLIS, TimeUnit.MILLISECONDS);
        }
    }

    private void check() {
        String verdict;
        synchronized (this) {
            watching = false;
            shedIfFull();
            long now = System.nanoTime();
            long backlog = bytes + pacedBytes + unsentBytes;
            if (!full && unsentBytes > 0 && budget.isExhausted()) {
                rule.held(now - TimeUnit.MILLISECONDS.toNanos(CHECK_MILLIS), now);
            }
            verdict = closed ? null : rule.judge(now, backlog, full || budget.isExhausted());
            if (verdict == null && backlog > 0) {
                watch();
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
            held.forEach(Source::release);
            held.clear();
        }
    }
}

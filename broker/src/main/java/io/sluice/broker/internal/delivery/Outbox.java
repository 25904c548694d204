package io.sluice.broker.internal.delivery;

import static java.util.Objects.requireNonNullElseGet;

import io.sluice.broker.internal.limits.Limits;
import io.sluice.broker.internal.limits.RateMeter;
import io.sluice.broker.internal.metrics.Meters;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.runtime.SerialExecutor;
import io.sluice.client.SluiceException;
import java.util.ArrayDeque;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * What waits to be written to one connection, bounded in bytes. For any thread.
 *
 * <p>When live events fill it, their publishers are held until it has drained by half, and a subscriber that takes too
 * long over that is disconnected. A subscriber can choose to lose events instead. Stored events never fill it, because
 * they are read from the store only while there is room.
 */
public final class Outbox {
    /** A {@link DeliveryBatch}, or a notice that must keep its place among them. */
    public interface Item {
        default long bytes() {
            return 0;
        }

        default boolean isFromStore() {
            return false;
        }

        default void chargeTo(OutboundMemory memory) {
            memory.charge(bytes());
        }

        default void releaseFrom(OutboundMemory memory) {
            memory.charge(-bytes());
        }
    }

    /** That many events were dropped here, because the subscriber was slow. */
    public record Dropped(long events) implements Item {}

    /** A replay does not go on from where its reader was. */
    public enum HistoryGap implements Item {
        /** Events expired before they were read. */
        EXPIRED,
        /** The store no longer has the reader's position, as after an older copy of it was restored. */
        REWOUND
    }

    /** The broker has ended one subscription. */
    public record Ended(int id, SluiceException reason) implements Item {}

    /** A replay that ends "now" will send only events below this offset. */
    public record Bounded(int id, long limit) implements Item {}

    /** A replay has reached the end that it was given, which ends its subscription. */
    public record Completed(int id) implements Item {}

    /** A publisher that can be held. Each hold is followed by one release, on any thread. */
    public interface Publisher {
        void hold();

        void release();
    }

    /** Is called on the connection's thread. */
    public interface Owner {
        /** There are items to read. It is not called again until a poll has found none. */
        void onOutput();

        /** The subscriber is too slow, and the outbox has been closed. */
        void onTooSlow(String reason);
    }

    /** While the subscriber keeps up, this many items may keep their whole shared batches alive. */
    private static final int UNCOMPACTED_ITEMS = 16;

    /** A deque never shrinks, so one that has been longer than this is replaced when it is empty. */
    private static final int LONG_QUEUE = 128;

    private static final long READ_AHEAD_BYTES = 128 << 10;
    private static final long CHECK_MILLIS = 50;

    private static final int CHUNK_BYTES = 64 << 10;
    private static final int SMALL_CHUNK_BYTES = 4 << 10;

    /** A connection that keeps up may hold this much for its subscriber without being charged for it. */
    private static final long UNCHARGED_BYTES = 2 << 10;

    private final OutboundMemory memory;
    private final Meters meters;
    private final Clock clock;
    private final SerialExecutor executor;
    private final Owner owner;
    private final long limit;
    private final SlowConsumerPolicy slowConsumer;
    private final RateMeter delivered;
    private ArrayDeque<Item> items = new ArrayDeque<>(0);
    private final Set<Publisher> held = new LinkedHashSet<>(0);
    private final Set<Runnable> awaitingRoom = new LinkedHashSet<>(0);
    private @Nullable OverflowPolicy overflow;

    /** By subscription. Null while none has one. Only the connection's thread uses this. */
    private @Nullable Int2ObjectHashMap<Reshaper> reshapers;

    /** The batch that was polled last. The connection may still be writing it. */
    private @Nullable DeliveryBatch writing;

    private boolean hasBeenLong;
    private long dropped;
    private long liveBytes;
    private long storedBytes;

    /** What the connection holds for the subscriber outside the outbox. */
    private long connectionBytes;

    /** While the subscriber is stalled, that and the batch being written. Otherwise 0. */
    private long stalledBytes;

    private long lingeringBytes;
    private boolean isFull;
    private boolean isOwnerAwake;
    private boolean isCheckDue;
    private boolean isClosed;

    public Outbox(
            OutboundMemory memory, Limits limits, Meters meters, Clock clock, SerialExecutor executor, Owner owner) {
        this.memory = memory;
        this.meters = meters;
        this.clock = clock;
        this.executor = executor;
        this.owner = owner;
        this.limit = limits.subscriberBufferBytes();
        this.slowConsumer = new SlowConsumerPolicy(limits);
        this.delivered = new RateMeter(clock.nanoTime());
    }

    /** Only for the connection's thread. Has the subscription's events reshaped as they are read or, with null, no longer. */
    public void reshape(int id, @Nullable Reshaper reshaper) {
        if (reshaper != null) {
            reshapers = requireNonNullElseGet(reshapers, Int2ObjectHashMap::new);
            reshapers.put(id, reshaper);
        } else if (reshapers != null) {
            reshapers.remove(id);
        }
    }

    /** Only for the connection's thread. */
    public boolean isReshaped(int id) {
        return reshaperOf(id) != null;
    }

    boolean hasReshapers() {
        return reshapers != null;
    }

    @Nullable
    Reshaper reshaperOf(int id) {
        return reshapers == null ? null : reshapers.get(id);
    }

    /** From now on a full outbox drops events, and holds no publisher. */
    public synchronized void dropWhenFull(OverflowPolicy policy) {
        overflow = policy;
    }

    /** Takes the item even if the outbox is full, and then holds the publisher that caused it. */
    public synchronized void add(Item item, Publisher publisher) {
        add(item);
        if (!isClosed && item instanceof DeliveryBatch batch) {
            if (stalledBytes > 0 || items.size() > UNCOMPACTED_ITEMS) {
                batch.compact(memory);
            }
            if (overflow != null) {
                dropIfFull();
                return;
            }
        }
        if (!isFull && liveBytes > limit) {
            isFull = true;
            slowConsumer.startHolding(clock.nanoTime());
        }
        if (isFull && held.add(publisher)) {
            publisher.hold();
        }
    }

    /** For an item that holds no publisher up. */
    public synchronized void add(Item item) {
        if (isClosed) {
            countAsLost(item);
            return;
        }
        items.add(item);
        hasBeenLong |= items.size() > LONG_QUEUE;
        item.chargeTo(memory);
        count(item, item.bytes());
        if (!isOwnerAwake) {
            isOwnerAwake = true;
            executor.execute(owner::onOutput);
        }
    }

    /** Whether to read more from the store for this connection. If not, {@code whenRoom} runs once that may have changed. */
    public synchronized boolean hasRoomForStored(Runnable whenRoom) {
        if (storedBytes >= READ_AHEAD_BYTES) {
            awaitingRoom.add(whenRoom);
            return false;
        }
        return !isClosed && memory.admits(whenRoom);
    }

    public synchronized void stopWaiting(Runnable whenRoom) {
        awaitingRoom.remove(whenRoom);
    }

    /** Takes the first notice of that kind out of its turn, or returns null. */
    public synchronized <T extends Item> @Nullable T pollAhead(Class<T> kind) {
        T found = items.stream()
                .filter(kind::isInstance)
                .map(kind::cast)
                .findFirst()
                .orElse(null);
        isOwnerAwake = found != null;
        if (found != null) {
            items.remove(found);
            count(found, -found.bytes());
            found.releaseFrom(memory);
        }
        return found;
    }

    /** Whether half of the memory of all outboxes is in use. Connections then keep as little output as they can. */
    public boolean isMemoryShort() {
        return memory.isHalfUsed();
    }

    /** Whether all publishers are held for lack of memory. */
    public boolean isMemoryExhausted() {
        return memory.isExhausted();
    }

    /** How much to encode at a time. A full socket leaves one chunk behind, and a fan-out can fill thousands at once. */
    public int chunkBytes() {
        return isMemoryShort() ? SMALL_CHUNK_BYTES : CHUNK_BYTES;
    }

    /**
     * The connection calls this after each write.
     *
     * @param isStalled whether the subscriber takes no more for now
     * @param heldBytes what the connection holds for it, such as encoded frames and records of unacknowledged ones
     */
    public synchronized void afterWrite(boolean isStalled, long heldBytes) {
        long connection = isStalled || heldBytes > UNCHARGED_BYTES ? heldBytes : 0;
        if (isClosed || (!isStalled && connection == 0 && backlogOutside() == 0)) {
            return;
        }
        if (isStalled) {
            compactOldest();
        }
        long before = backlogOutside();
        memory.charge(connection - connectionBytes);
        connectionBytes = connection;
        stalledBytes = isStalled ? connection + (writing == null ? 0 : writing.bytes()) : 0;
        if (items.isEmpty()) {
            slowConsumer.drained(Math.max(0, before - backlogOutside()));
        }
        scheduleCheck();
    }

    /** Counts what the socket of a closing connection has not taken, 0 once it has closed. Says whether that fits. */
    public synchronized boolean linger(long bytes) {
        long change = bytes - lingeringBytes;
        lingeringBytes = bytes;
        return memory.linger(change);
    }

    public synchronized boolean isClosed() {
        return isClosed;
    }

    /** The memory of all that waits for the subscriber. */
    public synchronized long bytes() {
        return liveBytes + storedBytes + backlogOutside();
    }

    /** The events that the connection has taken from here. */
    public RateMeter delivered() {
        return delivered;
    }

    /** Drops what waits, and whatever is added later. */
    public synchronized void close() {
        isClosed = true;
        for (Item item = items.poll(); item != null; item = items.poll()) {
            countAsLost(item);
            item.releaseFrom(memory);
        }
        finishWriting();
        awaitingRoom.clear();
        memory.charge(-connectionBytes);
        liveBytes = 0;
        storedBytes = 0;
        connectionBytes = 0;
        stalledBytes = 0;
        releasePublishers();
    }

    synchronized @Nullable Item poll() {
        finishWriting();
        Item item = dropped > 0 ? new Dropped(dropped) : items.poll();
        dropped = 0;
        isOwnerAwake = item != null;
        if (item == null) {
            items = hasBeenLong ? new ArrayDeque<>(0) : items;
            hasBeenLong = false;
            return null;
        }
        count(item, -item.bytes());
        slowConsumer.drained(item.bytes());
        if (item instanceof DeliveryBatch batch) {
            writing = batch;
            countAsDelivered(batch);
        } else {
            item.releaseFrom(memory);
        }
        if (liveBytes <= limit / 2) {
            releasePublishers();
        }
        if (storedBytes < READ_AHEAD_BYTES && !awaitingRoom.isEmpty()) {
            awaitingRoom.forEach(Runnable::run);
            awaitingRoom.clear();
        }
        return item;
    }

    /** Sending an event again for another subscription is progress, though the outbox does not shrink. */
    synchronized void onRepeated(long bytes) {
        slowConsumer.drained(bytes);
    }

    private long backlogOutside() {
        return Math.max(connectionBytes, stalledBytes);
    }

    private void finishWriting() {
        if (writing != null) {
            writing.releaseFrom(memory);
            writing = null;
        }
    }

    /** Compacts the batches that were added while the subscriber still kept up. */
    private void compactOldest() {
        if (writing != null) {
            writing.compact(memory);
        }
        Iterator<Item> oldest = items.iterator();
        for (int i = 0; i < UNCOMPACTED_ITEMS && oldest.hasNext(); i++) {
            if (oldest.next() instanceof DeliveryBatch batch) {
                batch.compact(memory);
            }
        }
    }

    private void count(Item item, long change) {
        if (item.isFromStore()) {
            storedBytes += change;
        } else {
            liveBytes += change;
        }
    }

    private void countAsDelivered(DeliveryBatch batch) {
        meters.delivered.add(batch.count());
        long now = clock.nanoTime();
        delivered.add(batch.count(), now);
        if (!batch.isFromStore()) {
            meters.deliveryLatency.record(now - batch.readNanos, batch.count());
        }
    }

    /** Stored events are not lost, since their queue still has them. */
    private void countAsLost(Item item) {
        if (item instanceof DeliveryBatch batch && !batch.isFromStore()) {
            meters.dropped.add("disconnected", batch.count());
        }
    }

    /** While the broker is short of memory, a stalled subscriber drops events early, so that it holds nobody up. */
    private void dropIfFull() {
        long room = stalledBytes > 0 && memory.isHalfUsed() ? Math.min(limit, READ_AHEAD_BYTES) : limit;
        if (overflow != null && liveBytes > room) {
            long count = overflow.makeRoom(items, room / 2, memory);
            dropped += count;
            meters.dropped.add("shed", count);
            liveBytes = items.stream()
                    .filter(item -> !item.isFromStore())
                    .mapToLong(Item::bytes)
                    .sum();
        }
    }

    private void scheduleCheck() {
        if (!isCheckDue && !isClosed) {
            isCheckDue = true;
            Future<?> unused = executor.schedule(this::checkSlowness, CHECK_MILLIS);
        }
    }

    private void checkSlowness() {
        String verdict;
        synchronized (this) {
            isCheckDue = false;
            dropIfFull();
            long now = clock.nanoTime();
            long backlog = bytes();
            if (!isFull && stalledBytes > 0 && memory.isExhausted()) {
                slowConsumer.held(now - TimeUnit.MILLISECONDS.toNanos(CHECK_MILLIS), now);
            }
            verdict = isClosed ? null : slowConsumer.judge(now, backlog, isFull || memory.isExhausted());
            if (verdict == null && backlog > 0) {
                scheduleCheck();
            }
        }
        if (verdict != null) {
            close();
            owner.onTooSlow(verdict);
        }
    }

    private void releasePublishers() {
        if (isFull) {
            isFull = false;
            slowConsumer.stopHolding(clock.nanoTime());
            held.forEach(Publisher::release);
            held.clear();
        }
    }
}

package io.sluice.broker.internal.routing;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The queue into the store's thread. Adding never waits: the scheduler keeps it short, by giving no turn to publishers
 * that use the store while it is full.
 *
 * <p>Entries from the pipeline get ascending tickets, and complete in that order. Whoever remembers a ticket can ask
 * whether that entry is still pending, and so whether later work must follow it here to keep its order.
 */
public final class CommitPath {
    /** Cost is counted in writes to the store. A full path is some tens of milliseconds of work. */
    static final int FULL_COST = 24_000;

    /** Events, or tasks. The ticket is 0 for a task that is in no order with the pipeline. */
    public record Entry(long ticket, int cost, @Nullable MatchedBatch events, List<StoreTask> tasks) {}

    private final AtomicLong cost = new AtomicLong();
    private List<Entry> entries = new ArrayList<>();
    private long lastTicket;
    private boolean isClosed;
    private volatile long completedTicket;

    /** For any thread. The caller must bound how many tasks it has waiting. */
    public synchronized void post(StoreTask task) {
        append(new Entry(0, 0, null, List.of(task)));
    }

    public synchronized boolean isEmpty() {
        return entries.isEmpty();
    }

    /** Takes all that waits. */
    public synchronized List<Entry> drain() {
        List<Entry> taken = entries;
        if (!taken.isEmpty()) {
            entries = new ArrayList<>();
        }
        return taken.isEmpty() ? List.of() : taken;
    }

    /** Waits for an entry, for about that long at most. Returns false once the path is closed and empty. */
    @SuppressWarnings("WaitNotInLoop") // Waking early costs only an idle cycle.
    public synchronized boolean await(long nanos) throws InterruptedException {
        if (entries.isEmpty() && !isClosed) {
            TimeUnit.NANOSECONDS.timedWait(this, nanos);
        }
        return !entries.isEmpty() || !isClosed;
    }

    /** Later entries are dropped. */
    public synchronized void close() {
        isClosed = true;
        notifyAll();
    }

    /** Returns the entry's ticket. */
    synchronized long add(int entryCost, @Nullable MatchedBatch events, List<StoreTask> tasks) {
        cost.addAndGet(entryCost);
        append(new Entry(++lastTicket, entryCost, events, tasks));
        return lastTicket;
    }

    void complete(Entry entry) {
        cost.addAndGet(-entry.cost());
        completedTicket = entry.ticket();
    }

    boolean isPending(long ticket) {
        return ticket > completedTicket;
    }

    long cost() {
        return cost.get();
    }

    private void append(Entry entry) {
        if (!isClosed) {
            entries.add(entry);
            notifyAll();
        }
    }
}

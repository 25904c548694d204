package io.sluice.broker.internal.queue;

import io.sluice.broker.internal.routing.CommitPath;
import io.sluice.broker.internal.routing.Subscriber;
import io.sluice.broker.internal.runtime.Clock;
import io.sluice.broker.internal.store.Database;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** Gives turns to the queues and replays that have stored events to send, in short rounds between commits. */
public final class DeliveryScheduler {
    static final int EVENTS_PER_TURN = 256;

    // A round is short, because publishers wait for their commit meanwhile.
    private static final long ROUND_NANOS = TimeUnit.MILLISECONDS.toNanos(2);
    private static final long ROUND_BYTES = 1 << 20;

    private static final long TIMER_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    interface Sender {
        /** Sends a little, and returns whether it wants another turn at once. */
        boolean send();
    }

    private final Database database;
    private final CommitPath commitPath;
    private final Clock clock;
    private final Set<Sender> ready = new LinkedHashSet<>();
    private final Set<QueueDispatcher> unwritten = new LinkedHashSet<>();
    private final Set<QueueDispatcher> timed = new LinkedHashSet<>();
    private final Set<Sender> polling = new LinkedHashSet<>();
    private final List<PendingSend> sends = new ArrayList<>();
    private long roundBytes;
    private long timersRanAt;

    public DeliveryScheduler(Database database, CommitPath commitPath, Clock clock) {
        this.database = database;
        this.commitPath = commitPath;
        this.clock = clock;
        this.timersRanAt = clock.nanoTime();
    }

    void wake(Sender sender) {
        ready.add(sender);
    }

    /** As {@link #wake}, at the next run of the timers. */
    void wakeLater(Sender sender) {
        polling.add(sender);
    }

    /** Whether a sender waits for the timers, and so for time to pass. */
    boolean isPolling() {
        return !polling.isEmpty();
    }

    /** As {@link #wake}, for any thread. */
    Runnable wakerOf(Sender sender) {
        return () -> commitPath.post(failure -> wake(sender));
    }

    /** Has the dispatcher's changes written with the next commit that the store takes. */
    void writeSoon(QueueDispatcher dispatcher) {
        unwritten.add(dispatcher);
    }

    /** Has {@link QueueDispatcher#runTimers} called until it has nothing left to time. */
    void runTimersOf(QueueDispatcher dispatcher) {
        timed.add(dispatcher);
    }

    PendingSend newSend(Subscriber subscriber, int id) {
        return new PendingSend(this, subscriber, id);
    }

    void onAdded(PendingSend send, boolean isFirst, int bytes) {
        if (isFirst) {
            sends.add(send);
        }
        roundBytes += bytes;
    }

    boolean isRoundFull() {
        return roundBytes >= ROUND_BYTES;
    }

    /** Adds consumers' acknowledgements and failures to the current transaction. */
    void writeChanges() {
        if (hasChangesToWrite()) {
            List<QueueDispatcher> writing = List.copyOf(unwritten);
            unwritten.clear();
            writing.forEach(QueueDispatcher::writeChanges);
            database.transaction().onFailure(() -> unwritten.addAll(writing));
        }
    }

    /** Runs one round, and returns whether there is more to do at once. */
    boolean runRound() {
        if (database.exists() && !database.isReadable()) {
            return false;
        }
        long start = clock.nanoTime();
        if (start - timersRanAt >= TIMER_NANOS) {
            timersRanAt = start;
            ready.addAll(polling);
            polling.clear();
            timed.removeIf(dispatcher -> !dispatcher.runTimers(start));
        }
        for (int turns = ready.size(); turns > 0; turns--) {
            Sender sender = ready.iterator().next();
            ready.remove(sender);
            if (sender.send()) {
                ready.add(sender);
            }
            if (isRoundFull() || clock.nanoTime() - start >= ROUND_NANOS) {
                break;
            }
        }
        // This commit holds the watermarks. If it is refused the events go out all the same, since a crash could then
        // only cost them their mark as redelivered.
        database.commit();
        sends.forEach(PendingSend::flush);
        sends.clear();
        roundBytes = 0;
        return !ready.isEmpty() || hasChangesToWrite();
    }

    private boolean hasChangesToWrite() {
        return !unwritten.isEmpty() && database.isWritable();
    }
}

package io.sluice.broker.internal.limits;

import static java.util.Objects.requireNonNull;

import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;

/** Bounds the memory of what all connections have read and the broker has not yet dealt with. For any thread. */
public final class InboundMemory {
    private static final long LEAST_BYTES = 4 << 20;

    private final long waitingLimit;
    private final long unfinishedLimit;
    private final AtomicLong waiting = new AtomicLong();
    private final Set<Runnable> awaitingRoom = new LinkedHashSet<>();

    /** The size of each connection's unfinished frame, oldest first, under the action that closes the connection. */
    private final Map<Runnable, Integer> unfinished = new LinkedHashMap<>();

    private long unfinishedBytes;

    public InboundMemory(Limits limits) {
        this.waitingLimit = Math.max(LEAST_BYTES, limits.totalBufferBytes() / 4);
        this.unfinishedLimit =
                Math.max(Math.max(LEAST_BYTES, limits.totalBufferBytes() / 2), 2L * limits.maxFrameBytes());
    }

    public long used() {
        return waiting.get();
    }

    /** Counts events and requests that wait to be routed. Negative once they have been. */
    public void charge(long bytes) {
        long after = waiting.addAndGet(bytes);
        if (after <= ceiling() && after - bytes > ceiling()) {
            List<Runnable> woken;
            synchronized (this) {
                woken = List.copyOf(awaitingRoom);
                awaitingRoom.clear();
            }
            woken.forEach(Runnable::run);
        }
    }

    /** While it is full, a connection that has something waiting reads no more. */
    public boolean isFull() {
        return waiting.get() > waitingLimit;
    }

    /**
     * Whether a connection may go on reading a large frame. Each connection can add one frame to a memory that is full,
     * so large ones stop at a ceiling. If the answer is no, {@code whenRoom} runs once it may be yes.
     */
    public boolean admitsLargeFrames(Runnable whenRoom) {
        if (waiting.get() <= ceiling()) {
            return true;
        }
        synchronized (this) {
            boolean admits = waiting.get() <= ceiling();
            if (!admits) {
                awaitingRoom.add(whenRoom);
            }
            return admits;
        }
    }

    /** Notes how much of a frame a connection holds. Beyond the limit, closes those that have held theirs longest. */
    public synchronized void setUnfinished(Runnable closeConnection, int bytes, boolean isNewFrame) {
        Integer before =
                isNewFrame || bytes == 0 ? unfinished.remove(closeConnection) : unfinished.get(closeConnection);
        unfinishedBytes += bytes - (before == null ? 0 : before);
        if (bytes > 0) {
            unfinished.put(closeConnection, bytes);
        }
        while (unfinishedBytes > unfinishedLimit) {
            Runnable oldest = unfinished.keySet().iterator().next();
            unfinishedBytes -= requireNonNull(unfinished.remove(oldest));
            oldest.run();
        }
    }

    private long ceiling() {
        return waitingLimit + waitingLimit / 2;
    }
}

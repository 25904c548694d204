package io.sluice.core.internal.util;

import java.util.ArrayDeque;
import java.util.Queue;

/**
 * Counts the bytes that several threads hold against one limit. A thread waits only while it holds nothing: one that
 * cannot grow gives all back, waits for the larger amount and starts again. So users cannot deadlock.
 */
public final class MemoryPool {
    private final long limitBytes;
    private final Queue<Thread> waiting = new ArrayDeque<>();
    private long usedBytes;

    public MemoryPool(long limitBytes) {
        this.limitBytes = limitBytes;
    }

    public long limit() {
        return limitBytes;
    }

    public synchronized long used() {
        return usedBytes;
    }

    /** Takes the bytes if they are free and nobody is waiting. */
    public synchronized boolean tryAcquire(long bytes) {
        if (!waiting.isEmpty() || bytes > limitBytes - usedBytes) {
            return false;
        }
        usedBytes += bytes;
        return true;
    }

    /** Waits, in order of arrival, for at most {@link #limit} bytes. The caller must hold none. */
    @SuppressWarnings("ReferenceEquality")
    public synchronized void acquire(long bytes) throws InterruptedException {
        if (bytes > limitBytes) {
            throw new IllegalArgumentException(bytes + " bytes are more than the pool's limit of " + limitBytes);
        }
        waiting.add(Thread.currentThread());
        try {
            while (waiting.peek() != Thread.currentThread() || bytes > limitBytes - usedBytes) {
                wait();
            }
            usedBytes += bytes;
        } finally {
            waiting.remove(Thread.currentThread());
            notifyAll();
        }
    }

    public synchronized void release(long bytes) {
        usedBytes -= bytes;
        notifyAll();
    }
}

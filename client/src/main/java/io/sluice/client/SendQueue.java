package io.sluice.client;

import io.sluice.client.internal.Wire;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** What callers have asked for and the network thread has not yet sent, in the order of the calls. Bounded in bytes. */
final class SendQueue {
    private static final int MAX_BYTES = 1 << 20;
    private static final int BATCH_BYTES = 64 << 10;

    private final ArrayDeque<Outgoing> items = new ArrayDeque<>();
    private final Runnable wakeSender;
    private long bytes;
    private volatile boolean full;
    private long nextSequence = 1;
    private int lastBatchBytes;
    private boolean senderAwake;
    private @Nullable SluiceException closedBy;

    /** That of the latest batch, since batches are settled in order. */
    private CompletableFuture<Void> allSettled = CompletableFuture.completedFuture(null);

    SendQueue(Runnable wakeSender) {
        this.wakeSender = wakeSender;
    }

    boolean isFull() {
        return full;
    }

    synchronized void awaitRoom(long nanos) throws InterruptedException, TimeoutException {
        long deadline = System.nanoTime() + nanos;
        while (full) {
            long left = deadline - System.nanoTime();
            if (left <= 0) {
                throw new TimeoutException();
            }
            TimeUnit.NANOSECONDS.timedWait(this, left);
        }
    }

    /** Adds the event to the last batch if that is still waiting, so batches grow only as far as the sender lags. */
    synchronized CompletableFuture<Void> add(Message message, int encodedLength, int maxFrameBytes, boolean awaited) {
        throwIfClosed();
        Outgoing.Batch batch;
        if (items.peekLast() instanceof Outgoing.Batch last
                && last.bytes() + encodedLength <= Math.min(BATCH_BYTES, maxFrameBytes)
                && last.answers.size() < Wire.MAX_EVENTS_PER_FRAME) {
            batch = last;
            bytes -= batch.bytes();
        } else {
            batch = new Outgoing.Batch(
                    nextSequence, Math.max(encodedLength + 32, Math.min(lastBatchBytes, BATCH_BYTES)));
            items.add(batch);
            allSettled = batch.settled;
        }
        nextSequence++;
        message.writeTo(batch.frame);
        bytes += batch.bytes();
        wake();
        return batch.addAnswer(awaited);
    }

    /** For a request or a step. */
    synchronized void add(Outgoing item) {
        throwIfClosed();
        items.add(item);
        bytes += item.bytes();
        wake();
    }

    /** Puts these ahead of everything that waits. */
    synchronized void addFirst(List<? extends Outgoing> first) {
        for (int i = first.size() - 1; i >= 0; i--) {
            items.addFirst(first.get(i));
            bytes += first.get(i).bytes();
        }
    }

    /** Drops the requests that were to restore subscriptions on a connection that has ended too. */
    synchronized void dropRestoring() {
        while (items.peek() instanceof Outgoing.Change change && change.restores()) {
            bytes -= items.remove().bytes();
        }
    }

    /** Null if nothing may be sent now. The sender is then woken by the next addition, unless it lacks credit. */
    synchronized @Nullable Outgoing poll(boolean hasCredit) {
        Outgoing next = items.peek();
        senderAwake = next != null;
        if (next == null || (next instanceof Outgoing.Batch && !hasCredit)) {
            return null;
        }
        items.remove();
        lastBatchBytes = next.bytes();
        bytes -= next.bytes();
        if (full && bytes < MAX_BYTES / 2) {
            full = false;
            notifyAll();
        }
        return next;
    }

    synchronized CompletableFuture<Void> allSettled() {
        return allSettled;
    }

    /** Refuses additions from now on, and returns what was never sent. */
    synchronized List<Outgoing> close(SluiceException cause) {
        closedBy = closedBy == null ? cause : closedBy;
        List<Outgoing> unsent = List.copyOf(items);
        items.clear();
        bytes = 0;
        full = false;
        notifyAll();
        return unsent;
    }

    private void throwIfClosed() {
        if (closedBy != null) {
            throw new SluiceException(closedBy.code(), closedBy.isRetryable(), String.valueOf(closedBy.getMessage()));
        }
    }

    private void wake() {
        if (bytes >= MAX_BYTES) {
            full = true;
        }
        if (!senderAwake) {
            senderAwake = true;
            wakeSender.run();
        }
    }
}

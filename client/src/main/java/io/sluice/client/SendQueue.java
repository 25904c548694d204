package io.sluice.client;

import io.sluice.client.internal.Wire;
import java.time.Duration;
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
    private long nextSequence = 1;
    private int lastBatchBytes;
    private boolean senderAwake;
    private @Nullable SluiceException closedBy;

    /** The answer to the latest event. Answers come in order, so once it is there, all are. */
    private CompletableFuture<Void> latestAnswer = CompletableFuture.completedFuture(null);

    SendQueue(Runnable wakeSender) {
        this.wakeSender = wakeSender;
    }

    synchronized void awaitRoom(Duration timeout) throws InterruptedException, TimeoutException {
        if (bytes < MAX_BYTES) {
            return;
        }
        long deadline = System.nanoTime() + timeout.toNanos();
        while (bytes >= MAX_BYTES) {
            long left = deadline - System.nanoTime();
            if (left <= 0) {
                throw new TimeoutException();
            }
            TimeUnit.NANOSECONDS.timedWait(this, left);
        }
    }

    /** Adds the event to the last batch if that is still waiting, so batches grow only as far as the sender lags. */
    synchronized CompletableFuture<Void> add(Message message, int encodedLength, int maxFrameBytes) {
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
        }
        nextSequence++;
        message.writeTo(batch.frame);
        bytes += batch.bytes();
        latestAnswer = new CompletableFuture<>();
        batch.answers.add(latestAnswer);
        wake();
        return latestAnswer;
    }

    synchronized void add(Outgoing.Request request) {
        throwIfClosed();
        items.add(request);
        bytes += request.bytes();
        wake();
    }

    /** Puts requests ahead of everything that waits. */
    synchronized void addFirst(List<Outgoing.Request> requests) {
        for (int i = requests.size() - 1; i >= 0; i--) {
            items.addFirst(requests.get(i));
            bytes += requests.get(i).bytes();
        }
    }

    /** Drops the requests that were to restore subscriptions on a connection that has ended too. */
    synchronized void dropRestoring() {
        while (items.peek() instanceof Outgoing.Request request && request.restores()) {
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
        if (bytes < MAX_BYTES / 2) {
            notifyAll();
        }
        return next;
    }

    synchronized CompletableFuture<Void> latestAnswer() {
        return latestAnswer;
    }

    /** Refuses additions from now on, and returns what was never sent. */
    synchronized List<Outgoing> close(SluiceException cause) {
        closedBy = closedBy == null ? cause : closedBy;
        List<Outgoing> unsent = List.copyOf(items);
        items.clear();
        bytes = 0;
        notifyAll();
        return unsent;
    }

    private void throwIfClosed() {
        if (closedBy != null) {
            throw new SluiceException(closedBy.code(), closedBy.isRetryable(), String.valueOf(closedBy.getMessage()));
        }
    }

    private void wake() {
        if (!senderAwake) {
            senderAwake = true;
            wakeSender.run();
        }
    }
}
